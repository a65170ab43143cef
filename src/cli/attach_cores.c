/* sonde attach --core: which file is which rank's. */
#include <elf.h>
#include <fcntl.h>

#include "base/file.h"
#include "cli/attach.h"
#include "node/find/find.h"
#include "node/target/core.h"

struct core_file {
    const char *path;
    bool is_good;
    struct stat status;
    struct task_place place;
};

struct core_set {
    VEC(struct core_file) files;
    const char *program; /* the user's, or NULL */
    char *name;          /* of the first good core's program */
    words command;       /* that core's */
};

static void core_set_guard(struct core_set *set)
{
    VEC_FREE(&set->files);
    free(set->name);
    words_deinit(&set->command);
}

static bool is_executable(const char *path)
{
    AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf64_Ehdr header;
    return fd >= 0 && pread(fd, &header, sizeof header, 0) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static bool sort_out(const words *paths, struct core_set *set, struct error *err)
{
    VEC_EACH(path, paths) {
        if (!is_executable(*path))
            VEC_PUSH(&set->files, (struct core_file){ .path = *path });
        else if (!set->program)
            set->program = *path;
        else
            return error_set(err, ERR_USAGE, "%s and %s are both programs; give one, and its core files",
                             set->program, *path);
    }
    return set->files.count ||
           error_set(err, ERR_USAGE, "%s is a program, not a core file; give its core files too",
                     set->program);
}

static bool read_core(struct core_set *set, struct core_file *file, struct error *err)
{
    AUTO(core_close) struct core *core = core_open(file->path, set->program, err);
    if (!core)
        return false;
    if (stat(file->path, &file->status) != 0)
        return error_from_errno(err, "cannot read %s", file->path);
    AUTO(words_deinit) words environment = { 0 };
    core_environment(core, &environment);
    file->place = task_place_of(environment.items, 0);
    /* Several serial programs are each rank 0 of 1, if a launcher started them. */
    if (file->place.size == 1)
        file->place = (struct task_place){ 0 };
    if (!set->name) {
        set->name = xstrdup(path_base(core_program(core)));
        core_arguments(core, &set->command);
    }
    return true;
}

static bool check_pair(const struct core_file *a, const struct core_file *b, struct error *err)
{
    if (a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino)
        return error_set(err, ERR_USAGE, "%s and %s are the same file; give each rank's core once", a->path,
                         b->path);
    if (a->place.is_launched && b->place.is_launched && a->place.rank == b->place.rank)
        return error_set(err, ERR_USAGE, "%s and %s are both cores of rank %u; leave one out", a->path,
                         b->path, a->place.rank);
    return true;
}

/* `core.*` easily takes in what an earlier run has left. */
static void warn_of_mixed_jobs(const struct core_set *set)
{
    const struct core_file *first = NULL;
    VEC_EACH(file, &set->files) {
        if (!file->place.is_launched)
            continue;
        first = first ? first : file;
        if (file->place.size != first->place.size || file->place.job_id != first->place.job_id) {
            say("warning: %s and %s seem to be from different jobs", first->path, file->path);
            return;
        }
    }
}

static bool check_pairs(const struct core_set *set, struct error *err)
{
    VEC_EACH(file, &set->files)
        for (const struct core_file *earlier = set->files.items; earlier < file; earlier++)
            if (file->is_good && earlier->is_good && !check_pair(earlier, file, err))
                return false;
    return true;
}

/* Gives the free numbers, in order, to the files that name no rank. Where none does, a bad file keeps its
 * number, so that the others' do not shift. Returns the job's size. */
static uint32_t number_files(struct core_set *set)
{
    AUTO(rankset_destroy) struct rankset *named = rankset_create();
    VEC_EACH(file, &set->files)
        if (file->place.is_launched)
            rankset_add(named, file->place.rank);
    bool is_any_named = rankset_count(named) > 0;
    uint32_t next = 0, size = 0;
    VEC_EACH(file, &set->files) {
        if (!file->place.is_launched && (file->is_good || !is_any_named)) {
            while (rankset_has(named, next))
                next++;
            file->place.rank = next++;
            if (is_any_named)
                say("warning: %s does not tell its rank, and is shown as rank %u", file->path,
                    file->place.rank);
        }
        size = (uint32_t)max_u64(size, max_u64(file->place.size, file->place.rank + 1));
    }
    return size;
}

static int report_on(struct options *options, struct core_set *set)
{
    uint32_t size = number_files(set);
    struct agent_start start = { 0 };
    VEC_EACH(file, &set->files)
        if (file->is_good)
            find_search_core(&start.search, file->place.rank, size, file->path, set->program);
    int status = debug_with_agents(options, &(struct agent_launch){ .program = set->name,
                                                                    .command = set->command.items,
                                                                    .is_cores = true,
                                                                    .starts = { &start, 1, 1 } });
    words_deinit(&start.search);
    return status;
}

int attach_to_cores(struct options *options)
{
    AUTO(core_set) struct core_set set = { .program = options->debug.program };
    struct error err;
    if (!sort_out(&options->debug.cores, &set, &err))
        return say_error(&err);
    size_t bad = 0;
    VEC_EACH(file, &set.files) {
        file->is_good = read_core(&set, file, &err);
        bad += !file->is_good;
        if (!file->is_good)
            say_error(&err);
    }
    if (bad == set.files.count)
        return EXIT_SONDE_ERROR;
    if (!check_pairs(&set, &err))
        return say_error(&err);
    warn_of_mixed_jobs(&set);

    /* A full disk leaves some cores short. The others are still worth their report. */
    if (bad)
        say("the report leaves out %zu of the %zu files", bad, set.files.count);
    int status = report_on(options, &set);
    return bad ? EXIT_SONDE_ERROR : status;
}

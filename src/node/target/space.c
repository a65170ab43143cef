#include "node/target/space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "base/file.h"
#include "node/target/proc.h"

enum {
    MOST_MAPS_BYTES = 256 << 20
};

static pid_t find_living_thread(pid_t pid)
{
    if (!proc_has_exited(pid))
        return pid;
    thread_ids tids = { 0 };
    proc_list_threads(pid, &tids);
    pid_t living = 0;
    VEC_EACH(tid, &tids)
        if (!living && !proc_has_exited(*tid))
            living = *tid;
    VEC_FREE(&tids);
    return living;
}

static char *skip_field(char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static void add_mapping(struct space *space, char *line, const char *program)
{
    char *permissions = skip_field(line), *offset = skip_field(permissions);
    char *inode = skip_field(skip_field(offset)), *path = skip_field(inode), *dash;
    if (*path != '/' && !text_equal(path, VDSO_PATH))
        return;
    struct mapping mapping = {
        .start = strtoull(line, &dash, 16),
        .offset = strtoull(offset, NULL, 16),
        .inode = strtoull(inode, NULL, 10),
        .path = path,
        .is_data = permissions[2] != 'x',
    };
    mapping.end = strtoull(dash + 1, NULL, 16);
    mapping_trim_path(path);
    mapping.is_program = text_equal(path, program);
    VEC_PUSH(&space->mappings, mapping);
}

bool space_init_process(struct space *space, pid_t pid, struct error *err)
{
    space->memory = -1;
    space->tid = find_living_thread(pid);
    if (!space->tid)
        return error_set(err, ERR_GONE, "process %d has exited", pid);

    AUTO(free) char *maps = xasprintf("/proc/%d/maps", space->tid);
    if (!file_read(maps, MOST_MAPS_BYTES, &space->maps, err))
        return false;
    AUTO(free) char *memory = xasprintf("/proc/%d/mem", space->tid);
    space->memory = open(memory, O_RDONLY | O_CLOEXEC);
    if (space->memory < 0)
        return error_from_errno(err, "cannot read the memory of process %d", pid);

    AUTO(free) char *link = xasprintf("/proc/%d/exe", space->tid);
    char program[PATH_MAX] = "";
    if (readlink(link, program, sizeof program - 1) > 0)
        mapping_trim_path(program);
    for (char *rest = space->maps.data; rest;)
        add_mapping(space, strsep(&rest, "\n"), program);
    return true;
}

void space_init_core(struct space *space, struct core *core)
{
    space->core = core;
    space->memory = -1;
    VEC_EACH(mapping, core_mappings(core))
        VEC_PUSH(&space->mappings, *mapping);
}

void space_deinit(struct space *space)
{
    close_guard(&space->memory);
    buffer_deinit(&space->maps);
    VEC_FREE(&space->mappings);
}

struct mapping *space_find(const struct space *space, uint64_t address)
{
    VEC_EACH(mapping, &space->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

bool space_read(const struct space *space, uint64_t address, void *to, size_t size)
{
    if (space->core)
        return core_read(space->core, address, to, size);
    return address <= INT64_MAX && pread(space->memory, to, size, (off_t)address) == (ssize_t)size;
}

bool space_read_word(struct space *space, uint64_t address, uint64_t *word)
{
    uint64_t within = address % SPACE_PAGE_BYTES, page = address - within;
    if (!space->has_page || space->page_address != page) {
        space->page_address = page;
        space->has_page = space_read(space, page, space->page, SPACE_PAGE_BYTES);
    }
    if (!space->has_page || within + sizeof *word > SPACE_PAGE_BYTES)
        return space_read(space, address, word, sizeof *word);
    memcpy(word, space->page + within, sizeof *word);
    return true;
}

void space_paths_of(const struct space *space, const char *path, words *paths)
{
    if (!space->core)
        words_addf(paths, *path == '/' ? "/proc/%d/root%s" : "/proc/%d/cwd/%s", space->tid, path);
    words_add(paths, path);
}

void space_paths_of_mapping(const struct space *space, const struct mapping *mapping, words *paths)
{
    if (text_equal(mapping->path, VDSO_PATH))
        return;
    if (!space->core && mapping->is_program)
        words_addf(paths, "/proc/%d/exe", space->tid);
    if (!space->core) /* only root may open these */
        words_addf(paths, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->tid, mapping->start,
                   mapping->end);
    space_paths_of(space, mapping->path, paths);
}

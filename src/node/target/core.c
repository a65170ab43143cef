#include <fcntl.h>

#include "base/file.h"
#include "node/target/arch.h"
#include "node/target/core_file.h"

enum {
    MOST_NOTE_BYTES = 1 << 30
};

static bool read_at(const struct core *core, uint64_t offset, void *to, size_t size)
{
    return offset <= INT64_MAX && pread(core->fd, to, size, (off_t)offset) == (ssize_t)size;
}

static bool say_damaged(const struct core *core, struct error *err)
{
    return error_set(err, ERR_FORMAT,
                     "the core file %s is cut short or damaged. Check 'ulimit -c' and the space on its disk",
                     core->path);
}

static bool read_header(const struct core *core, Elf64_Ehdr *header, struct error *err)
{
    *header = (Elf64_Ehdr){ 0 };
    ssize_t size = pread(core->fd, header, sizeof *header, 0);
    bool is_elf = memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
    if (size == 0 || (is_elf && size != sizeof *header))
        return say_damaged(core, err);
    if (!is_elf)
        return error_set(err, ERR_FORMAT, "%s is not a core file. If it is a compressed one, unpack it first",
                         core->path);
    if (header->e_ident[EI_DATA] == ELFDATA2LSB && header->e_type != ET_CORE)
        return error_set(err, ERR_FORMAT, "%s is not a core file, but a program or a library", core->path);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != MACHINE_ELF)
        return error_set(err, ERR_FORMAT, "%s is from another kind of processor. Read it on such a machine",
                         core->path);
    return true;
}

/* A count that is too large for the header is in the first section's. */
static uint64_t count_segments(const struct core *core, const Elf64_Ehdr *header)
{
    Elf64_Shdr first;
    return header->e_phnum == PN_XNUM && read_at(core, header->e_shoff, &first, sizeof first)
               ? first.sh_info
               : header->e_phnum;
}

static bool read_notes(struct core *core, const Elf64_Phdr *segment, uint64_t file_bytes)
{
    if (segment->p_filesz > min_u64(file_bytes, MOST_NOTE_BYTES))
        return false;
    AUTO(buffer_deinit) struct buffer notes = { 0 };
    buffer_resize(&notes, segment->p_filesz);
    return read_at(core, segment->p_offset, notes.data, notes.size) &&
           core_read_notes(core, buffer_span(&notes));
}

static bool read_segments(struct core *core, uint64_t file_bytes, struct error *err)
{
    Elf64_Ehdr header;
    if (!read_header(core, &header, err))
        return false;
    core->is_from_gdb = header.e_shnum > 1;
    for (uint64_t i = 0, count = count_segments(core, &header); i < count; i++) {
        Elf64_Phdr segment;
        if (!read_at(core, header.e_phoff + i * sizeof segment, &segment, sizeof segment) ||
            (segment.p_type == PT_NOTE && !read_notes(core, &segment, file_bytes)))
            return say_damaged(core, err);
        if (segment.p_type == PT_LOAD)
            VEC_PUSH(&core->memory, segment);
    }
    return core->threads.count || say_damaged(core, err);
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct thread_state *)a)->tid, ((const struct thread_state *)b)->tid);
}

static void order_threads(struct core *core)
{
    VEC_SORT(&core->threads, compare_threads);
    VEC_EACH(thread, &core->threads) {
        if (thread->tid != core->pid)
            continue;
        struct thread_state main_thread = *thread;
        memmove(core->threads.items + 1, core->threads.items,
                (size_t)(thread - core->threads.items) * sizeof *thread);
        core->threads.items[0] = main_thread;
    }
}

static const Elf64_Phdr *find_memory(const struct core *core, uint64_t address)
{
    VEC_EACH(segment, &core->memory)
        if (address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

static void add_vdso(struct core *core)
{
    uint64_t start = core_auxiliary(core, AT_SYSINFO_EHDR);
    const Elf64_Phdr *segment = find_memory(core, start);
    if (segment && core->mappings.count)
        VEC_PUSH(&core->mappings,
                 { .start = start, .end = segment->p_vaddr + segment->p_filesz, .path = VDSO_PATH });
}

static bool find_program(struct core *core, const char *given, struct error *err)
{
    const char *named = NULL;
    uint64_t entry = core_auxiliary(core, AT_ENTRY);
    VEC_EACH(mapping, &core->mappings)
        if (entry >= mapping->start && entry < mapping->end)
            named = mapping->path;
    if (!given && !named)
        return error_set(err, ERR_FORMAT, "%s does not say which program it is from. Name the program too",
                         core->path);

    const char *path = given ? given : named;
    core->program = realpath(path, NULL);
    if (!core->program || access(core->program, R_OK) != 0) {
        if (given)
            return error_from_errno(err, "cannot read the program %s", path);
        return error_set(err, ERR_GONE,
                         "%s is from %s, which is gone or cannot be read. Name the program too", core->path,
                         path);
    }
    VEC_EACH(mapping, &core->mappings) {
        mapping->is_program = named && text_equal(mapping->path, named);
        if (mapping->is_program)
            mapping->path = core->program;
    }
    return true;
}

struct core *core_open(const char *path, const char *program, struct error *err)
{
    AUTO(core_close) struct core *core = xcalloc(1, sizeof *core);
    core->path = xstrdup(path);
    core->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (core->fd < 0 || fstat(core->fd, &status) != 0) {
        error_from_errno(err, "cannot open the core file %s", path);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        error_set(err, ERR_FORMAT, "%s is not a core file, nor any regular file", path);
        return NULL;
    }
    if (!read_segments(core, (uint64_t)status.st_size, err))
        return NULL;
    order_threads(core);
    add_vdso(core);
    return find_program(core, program, err) ? TAKE(core) : NULL;
}

void core_close(struct core *core)
{
    if (!core)
        return;
    VEC_FREE(&core->mappings);
    words_deinit(&core->paths);
    VEC_FREE(&core->auxiliary);
    VEC_FREE(&core->threads);
    VEC_FREE(&core->memory);
    free(core->program);
    free(core->path);
    close_guard(&core->fd);
    free(core);
}

const char *core_path(const struct core *core)
{
    return core->path;
}

const char *core_program(const struct core *core)
{
    return core->program;
}

const thread_states *core_threads(const struct core *core)
{
    return &core->threads;
}

const mappings *core_mappings(const struct core *core)
{
    return &core->mappings;
}

pid_t core_pid(const struct core *core)
{
    return core->pid;
}

/* gdb also records the signals by which it stops a process. */
bool core_signal(const struct core *core, siginfo_t *info, pid_t *tid)
{
    int number = core->signal.si_signo;
    if (number <= 0 || (core->is_from_gdb && (number == SIGSTOP || number == SIGTRAP || number == SIGINT)))
        return false;
    *info = core->signal;
    *tid = core->first_tid;
    return true;
}

bool core_read(const struct core *core, uint64_t address, void *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        const Elf64_Phdr *segment = find_memory(core, address + done);
        if (!segment)
            return false;
        uint64_t within = address + done - segment->p_vaddr;
        size_t part = min_u64(size - done, segment->p_filesz - within);
        if (!read_at(core, segment->p_offset + within, (char *)to + done, part))
            return false;
        done += part;
    }
    return true;
}

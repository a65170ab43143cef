/* The notes of a core file: its threads, its signal and its files. */
#include <sys/procfs.h>

#include "node/target/arch.h"
#include "node/target/core_file.h"

static bool copy_from(struct cursor *note, void *to, size_t size)
{
    struct span bytes = cursor_take(note, size);
    memcpy(to, bytes.data, bytes.size);
    return !note->failed;
}

static void read_thread(struct core *core, struct cursor *note)
{
    struct elf_prstatus status;
    if (!copy_from(note, &status, sizeof status))
        return;
    if (!core->threads.count) {
        core->first_tid = status.pr_pid;
        core->signal.si_signo = status.pr_cursig;
    }
    struct thread_state *thread = VEC_PUSH(&core->threads, { .tid = status.pr_pid, .has_registers = true });
    arch_unpack_registers(&status.pr_reg, thread->registers);
}

static void read_process(struct core *core, struct cursor *note)
{
    struct elf_prpsinfo info;
    if (!copy_from(note, &info, sizeof info))
        return;
    core->pid = info.pr_pid;
    memcpy(core->command, info.pr_psargs, sizeof core->command - 1);
}

/* gdb writes one for each thread. */
static void read_signal(struct core *core, struct cursor *note)
{
    if (!core->has_signal_note && core->threads.count <= 1)
        core->has_signal_note = copy_from(note, &core->signal, sizeof core->signal);
}

static void read_auxiliary(struct core *core, struct cursor *note)
{
    Elf64_auxv_t entry;
    while (cursor_left(note) && copy_from(note, &entry, sizeof entry))
        VEC_PUSH(&core->auxiliary, entry);
}

/* A count, the size of a page, the ranges, and then their paths. */
static void read_files(struct core *core, struct cursor *note)
{
    uint64_t count = cursor_fixed(note, 8), page_bytes = cursor_fixed(note, 8);
    struct span table = cursor_take(note, min_u64(count, UINT32_MAX) * 3 * 8);
    for (struct cursor ranges = cursor_over(table.data, table.size); cursor_left(&ranges) && !note->failed;) {
        struct mapping mapping = { .start = cursor_fixed(&ranges, 8) };
        mapping.end = cursor_fixed(&ranges, 8);
        mapping.offset = cursor_fixed(&ranges, 8) * page_bytes;
        AUTO(free) char *path = xstrndup((const char *)note->at, cursor_left(note));
        cursor_take(note, strlen(path) + 1);
        mapping_trim_path(path);
        words_add(&core->paths, path);
        mapping.path = core->paths.items[core->paths.count - 1];
        VEC_PUSH(&core->mappings, mapping);
    }
}

static const struct {
    uint32_t type;
    void (*read)(struct core *core, struct cursor *note);
} readers[] = {
    { NT_PRSTATUS, read_thread }, { NT_PRPSINFO, read_process }, { NT_SIGINFO, read_signal },
    { NT_AUXV, read_auxiliary },  { NT_FILE, read_files },
};

static struct span take_padded(struct cursor *notes, uint64_t size)
{
    struct span bytes = cursor_take(notes, size);
    cursor_take(notes, min_u64(-size % 4, cursor_left(notes)));
    return bytes;
}

bool core_read_notes(struct core *core, struct span notes)
{
    struct cursor all = cursor_over(notes.data, notes.size);
    Elf64_Nhdr header;
    while (cursor_left(&all) && copy_from(&all, &header, sizeof header)) {
        struct span owner = take_padded(&all, header.n_namesz), bytes = take_padded(&all, header.n_descsz);
        if (owner.size != sizeof "CORE" || memcmp(owner.data, "CORE", owner.size) != 0)
            continue;
        struct cursor note = cursor_over(bytes.data, bytes.size);
        for (size_t i = 0; i < ARRAY_LEN(readers); i++)
            if (readers[i].type == header.n_type)
                readers[i].read(core, &note);
        if (note.failed)
            return false;
    }
    return !all.failed;
}

uint64_t core_auxiliary(const struct core *core, uint64_t type)
{
    VEC_EACH(entry, &core->auxiliary)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

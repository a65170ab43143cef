/* What is kept of a core file. */
#pragma once

#include <elf.h>

#include "node/target/core.h"

struct core {
    int fd;
    char *path, *program;
    VEC(Elf64_Phdr) memory;
    bool is_from_gdb;

    /* From the notes */
    pid_t pid;
    thread_states threads;
    pid_t first_tid; /* the thread that got the signal, if any did */
    siginfo_t signal;
    bool has_signal_note;
    char command[80 + 1]; /* the start of the command line */
    VEC(Elf64_auxv_t) auxiliary;
    words paths;
    mappings mappings;
};

/* Takes in a segment of notes. False if they are malformed. */
MUST_USE bool core_read_notes(struct core *core, struct span notes);

/* A value that the kernel gave the process at its start, or 0. */
uint64_t core_auxiliary(const struct core *core, uint64_t type);

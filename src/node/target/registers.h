/* A stopped thread, however it is held: by the tracer, by gdb, or in a core file. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

enum {
    /* On x86-64: the 16 general registers, and the pc as number 16. */
    REGISTER_COUNT = 17
};

struct thread_state {
    pid_t tid;
    bool has_registers;                 /* false for a thread that would not stop, as in a hung NFS call */
    uint64_t registers[REGISTER_COUNT]; /* by their DWARF numbers */
};

/* The main thread is first, unless it has exited. The rest are in order of their ids. */
typedef VEC(struct thread_state) thread_states;

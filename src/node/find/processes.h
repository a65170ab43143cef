/* This node's living processes, as /proc shows them at one moment. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

enum process_role {
    PROCESS_PROGRAM,
    PROCESS_WRAPPER,  /* runs a program for someone else: a shell, `time`, the shepherd */
    PROCESS_LAUNCHER, /* starts ranks: mpirun, srun, their daemons, and ssh */
    PROCESS_TOOL,     /* sonde's own; neither it nor its children are the user's program */
};

struct process {
    pid_t pid;
    uid_t owner;
    char *name; /* of its executable, with no folder */
    enum process_role role;
    bool is_fork; /* it has run no program since it was forked */
    uint64_t start_ticks, cpu_ticks;
    words command;
    words environment; /* as it was started with; empty if the caller may not read it */
    const struct process *parent, *first_child, *next_sibling; /* or NULL */
    pid_t parent_pid;
};

/* In rising order of id. */
typedef VEC(struct process) process_list;

void process_list_read(process_list *list);
void process_list_deinit(process_list *list);
DEFINE_AUTO_STRUCT(process_list_deinit, process_list)

/* NULL if there is none. */
const struct process *process_list_find(const process_list *list, pid_t pid);

/* Whether `process`, which may be NULL, is `top` or descends from it. */
bool process_is_within(const struct process *process, const struct process *top);

/* Whether it is the caller's own, or the caller is root. */
bool process_is_ours(const struct process *process);

/* Whether it has an MPI library loaded now. */
bool process_has_mpi(const struct process *process);

uint64_t process_age_ms(const struct process *process);

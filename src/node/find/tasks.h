/* Which of a node's processes are ranks, and of which jobs. A task is all that a launcher started for one
 * rank: the program, the scripts around it, and its children. */
#pragma once

#include "node/find/processes.h"
#include "node/task.h"

/* It borrows from the list of processes. */
struct live_task {
    const struct process *top; /* what the launcher started */
    const struct process *program;
    bool has_mpi;
    struct task_place place; /* its job_id is never 0 */
};

/* In rising order of job and rank, with no rank twice. */
typedef VEC(struct live_task) live_tasks;

/* Finds the caller's tasks. What a batch script runs with no launcher is a job of one rank. */
void live_tasks_find(const process_list *processes, live_tasks *tasks);

static inline void live_tasks_deinit(live_tasks *tasks)
{
    VEC_FREE(tasks);
}
DEFINE_AUTO_STRUCT(live_tasks_deinit, live_tasks)

/* The real program at or below `top`. NULL if there are only wrappers, or if it is a launcher's job that runs
 * there. */
const struct process *live_program_within(const struct process *top);

#include "node/find/tasks.h"

#include "base/hash.h"

struct candidates {
    const struct process *with_mpi, *without_mpi;
    bool has_launcher;
};

/* In `./app | tee log` the busier one is the program. */
static void keep_busier(const struct process **best, const struct process *process)
{
    if (!*best || process->cpu_ticks > (*best)->cpu_ticks)
        *best = process;
}

/* Below a program only one with MPI counts: the first may be a wrapper that has no known name. */
static void gather(const struct process *process, bool is_below_program, struct candidates *found)
{
    found->has_launcher = found->has_launcher || process->role == PROCESS_LAUNCHER;
    if (process->role == PROCESS_LAUNCHER || process->role == PROCESS_TOOL)
        return;
    if (process->role == PROCESS_PROGRAM && process_has_mpi(process)) {
        keep_busier(&found->with_mpi, process);
        return;
    }
    if (process->role == PROCESS_PROGRAM && !is_below_program)
        keep_busier(&found->without_mpi, process);
    for (const struct process *child = process->first_child; child; child = child->next_sibling)
        gather(child, is_below_program || process->role == PROCESS_PROGRAM, found);
}

const struct process *live_program_within(const struct process *top)
{
    struct candidates found = { 0 };
    gather(top, false, &found);
    return found.with_mpi || found.has_launcher ? found.with_mpi : found.without_mpi;
}

static bool is_batch_script(const struct process *process)
{
    return text_equal(process->parent->name, "slurmstepd") &&
           task_variable(process->environment.items, "SLURM_JOB_ID");
}

/* Whether its variables were set for it, and not inherited. A launcher need not have a known name. */
static bool has_own_place(const struct process *process)
{
    const struct process *parent = process->parent;
    struct task_place own = task_place_of(process->environment.items, 0);
    struct task_place above = task_place_of(parent->environment.items, 0);
    return own.is_launched && (parent->role == PROCESS_LAUNCHER || !above.is_launched ||
                               own.job_id != above.job_id || own.rank != above.rank);
}

static uint64_t identity_of(const struct process *process)
{
    return hash_number(hash_number(HASH_START, (uint64_t)process->pid), process->start_ticks);
}

static void add_task(const struct process *top, live_tasks *tasks)
{
    if (!top->parent || top->is_fork)
        return;
    bool is_launched = has_own_place(top);
    const struct process *program = is_launched || is_batch_script(top) ? live_program_within(top) : NULL;
    if (!program)
        return;
    struct task_place place = { .size = 1, .job_id = identity_of(top) };
    if (is_launched)
        place = task_place_of(top->environment.items, top->parent->pid);
    if (!place.job_id)
        place.job_id = identity_of(top->parent);
    VEC_PUSH(tasks, (struct live_task){ top, program, process_has_mpi(program), place });
}

/* An orphan of a rank looks like that rank. Of the two, the one with MPI comes first, or else the older. */
static int compare_tasks(const void *first, const void *second)
{
    const struct live_task *a = first, *b = second;
    if (a->place.job_id != b->place.job_id)
        return COMPARE(a->place.job_id, b->place.job_id);
    if (a->place.rank != b->place.rank)
        return COMPARE(a->place.rank, b->place.rank);
    if (a->has_mpi != b->has_mpi)
        return COMPARE(b->has_mpi, a->has_mpi);
    if (a->top->start_ticks != b->top->start_ticks)
        return COMPARE(a->top->start_ticks, b->top->start_ticks);
    return COMPARE(a->top->pid, b->top->pid);
}

void live_tasks_find(const process_list *processes, live_tasks *tasks)
{
    AUTO(live_tasks_deinit) live_tasks all = { 0 };
    VEC_EACH(process, processes)
        add_task(process, &all);
    VEC_SORT(&all, compare_tasks);
    const struct task_place *last = NULL;
    VEC_EACH(task, &all) {
        if (last && last->job_id == task->place.job_id && last->rank == task->place.rank)
            continue;
        last = &task->place;
        VEC_PUSH(tasks, *task);
    }
}

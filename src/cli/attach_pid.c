/* From a process to its job: which ranks are here, and how the launcher reached its other nodes. */
#include <pwd.h>
#include <unistd.h>

#include "cli/attach.h"
#include "node/find/ssh_line.h"

/* What the processes below the given one tell, besides what goes straight into the hunt. */
struct clues {
    bool has_launcher;
    VEC(pid_t) sruns; /* those that start ranks themselves, and not daemons */
    numbers slurm_jobs;
};

static void clues_guard(struct clues *clues)
{
    VEC_FREE(&clues->sruns);
    VEC_FREE(&clues->slurm_jobs);
}

static void note_ssh(const struct process *ssh, struct hunt *hunt)
{
    /* Options can run commands, so root takes none from another user. */
    bool takes_options = !hunt->ssh_options.count && ssh->owner == geteuid();
    const char *host = ssh_line_destination(&ssh->command, takes_options ? &hunt->ssh_options : NULL);
    if (host)
        hunt_add_ssh_route(hunt, host);
}

static void note_launcher(const struct process *launcher, struct hunt *hunt, struct clues *clues)
{
    bool is_ssh = text_equal(launcher->name, "ssh"), is_srun = text_equal(launcher->name, "srun");
    uint64_t contact = is_ssh || is_srun ? survey_contact(&launcher->command) : 0;
    clues->has_launcher = true;
    if (contact)
        numbers_add(&hunt->contacts, contact);
    if (contact && is_ssh)
        note_ssh(launcher, hunt);
    if (contact && is_srun && survey_slurm_job(launcher))
        numbers_add(&clues->slurm_jobs, survey_slurm_job(launcher));
    if (!contact && is_srun && !launcher->is_fork)
        VEC_PUSH(&clues->sruns, launcher->pid);
}

static void note_launchers(const struct process *process, struct hunt *hunt, struct clues *clues)
{
    if (process->role == PROCESS_LAUNCHER)
        note_launcher(process, hunt, clues);
    for (const struct process *child = process->first_child; child; child = child->next_sibling)
        note_launchers(child, hunt, clues);
}

/* The task that `process` is the program of, or a script of. NULL if there is none. */
static const struct live_task *task_of(const live_tasks *tasks, const struct process *process)
{
    VEC_EACH(task, tasks)
        if (process_is_within(process, task->top) && process_is_within(task->program, process))
            return task;
    return NULL;
}

/* One rank stands for its whole job, and for no other. */
static void note_rank(const struct live_task *task, struct hunt *hunt, struct clues *clues)
{
    for (const struct process *above = task->top->parent; above && above->role == PROCESS_LAUNCHER;
         above = above->parent)
        for (const struct process *child = above->first_child; child; child = child->next_sibling)
            if (text_equal(child->name, "ssh"))
                note_launcher(child, hunt, clues);
    numbers_add(&hunt->job_ids, task->place.job_id);
}

static void add_slurm_routes(struct hunt *hunt, struct clues *clues)
{
    struct error err;
    if (clues->sruns.count && !slurm_find_steps(clues->sruns.items, clues->sruns.count, &hunt->steps, &err))
        words_add(&hunt->troubles, err.text);
    VEC_EACH(step, &hunt->steps)
        numbers_add(&clues->slurm_jobs, step->job);
    AUTO(slurm_jobs_deinit) slurm_jobs jobs = { 0 };
    VEC_EACH(id, &clues->slurm_jobs)
        if (!slurm_find_job(*id, &jobs, &err))
            words_add(&hunt->troubles, err.text);
    hunt_add_slurm_routes(hunt, &jobs);
}

static void add_routes(const live_tasks *tasks, struct hunt *hunt, struct clues *clues)
{
    bool uses_ssh = hunt->routes.count > 0;
    struct survey *here = &VEC_PUSH(&hunt->routes, (struct route){ .kind = ROUTE_HERE })->survey;
    survey_add_tasks(here, tasks);
    VEC_EACH(part, &here->parts)
        if (!uses_ssh && part->slurm_job && part->ranks != part->size &&
            numbers_have(&hunt->job_ids, part->job_id))
            numbers_add(&clues->slurm_jobs, part->slurm_job);
    add_slurm_routes(hunt, clues);
}

static bool check_process(const struct process *process, pid_t pid, struct error *err)
{
    if (!process)
        return error_set(err, ERR_GONE,
                         "there is no process %d on this host; run sonde where the launcher runs, "
                         "or use --job",
                         pid);
    if (process_is_ours(process))
        return true;
    const struct passwd *user = getpwuid(process->owner);
    return error_set(err, ERR_USAGE, "process %d belongs to %s; attach to it as that user", pid,
                     user ? user->pw_name : "another user");
}

bool attach_read_pid(const process_list *processes, pid_t pid, struct hunt *hunt, const struct process **lone,
                     struct error *err)
{
    const struct process *given = process_list_find(processes, pid);
    if (!check_process(given, pid, err))
        return false;
    AUTO(live_tasks_deinit) live_tasks tasks = { 0 };
    AUTO(clues) struct clues clues = { 0 };
    live_tasks_find(processes, &tasks);
    const struct live_task *own = task_of(&tasks, given);
    if (own) {
        note_rank(own, hunt, &clues);
    } else {
        note_launchers(given, hunt, &clues);
        VEC_EACH(task, &tasks)
            if (process_is_within(task->top, given))
                numbers_add(&hunt->job_ids, task->place.job_id);
        VEC_EACH(word, &given->command)
            words_add(&hunt->command, *word);
    }
    if (hunt->job_ids.count || hunt->contacts.count || clues.sruns.count) {
        add_routes(&tasks, hunt, &clues);
        return true;
    }

    *lone = live_program_within(given);
    if (!*lone && (!clues.has_launcher || given->role == PROCESS_PROGRAM))
        *lone = given;
    return true;
}

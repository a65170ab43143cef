/* The parts of `sonde attach`. It first asks the nodes what runs on them, then chooses one job, and only then
 * starts agents, on the nodes that have its ranks. */
#pragma once

#include "cli/debug.h"
#include "launch/slurm.h"
#include "node/find/survey.h"

typedef VEC(uint64_t) numbers;

static inline bool numbers_have(const numbers *list, uint64_t number)
{
    VEC_EACH(item, list)
        if (*item == number)
            return true;
    return false;
}

static inline void numbers_add(numbers *list, uint64_t number)
{
    if (!numbers_have(list, number))
        VEC_PUSH(list, number);
}

/* A way to some nodes, and what runs there. */
struct route {
    enum {
        ROUTE_HERE,
        ROUTE_SLURM,
        ROUTE_SSH
    } kind;
    struct slurm_job job;
    char *host;
    struct survey survey;
};

/* The hunt for one job. */
struct hunt {
    char *subject; /* what the user named, like "job 12" */
    words command; /* the launcher's, or empty */

    /* A job is a candidate if any of these describes any part of it. */
    numbers job_ids, contacts;
    slurm_steps steps; /* SURVEY_NO_STEP is any */

    VEC(struct route) routes;
    words ssh_options;
    words troubles; /* why some nodes were not reached */
};

void hunt_deinit(struct hunt *hunt);
DEFINE_AUTO_STRUCT(hunt_deinit, struct hunt)

/* attach_pid.c */

/* Fills `hunt` with what this node's processes tell about the job of `pid`. If that is a lone process, sets
 * `*lone` to it instead. */
MUST_USE bool attach_read_pid(const process_list *processes, pid_t pid, struct hunt *hunt,
                              const struct process **lone, struct error *err);

/* attach_routes.c */

/* These add no route twice. */
void hunt_add_slurm_routes(struct hunt *hunt, const slurm_jobs *jobs);
void hunt_add_ssh_route(struct hunt *hunt, const char *host);
/* Asks the nodes of every route, and adds the routes that they tell of. */
MUST_USE bool hunt_survey(struct hunt *hunt, struct error *err);
/* Adds the starts that give one agent to each node with ranks of the job, and counts those ranks. */
uint64_t hunt_add_starts(const struct hunt *hunt, uint64_t job_id, struct agent_launch *launch);

/* attach_choice.c */

/* A part of the best candidate, which `hunt` owns. Tells the user if there were others. */
MUST_USE const struct job_part *hunt_choose(const struct hunt *hunt, bool is_quiet, struct error *err);

/* attach_cores.c */

int attach_to_cores(struct options *options);

/* The front end of `sonde debug` and `sonde attach`. */
#pragma once

#include "cli/cli.h"
#include "node/relay.h"

/* debug_plan.c */

/* Checks the debugging options, and gives the plan (node/plan.h) that they make. */
MUST_USE json_t *debug_plan(const struct options *options, enum debugging_form form, struct error *err);

/* debug_file.c */

/* Takes the options in a --session file. */
MUST_USE bool debug_read_session_file(struct options *options, const char *path, struct error *err);

/* debug.c */

/* Waits for the launcher as relay_wait does. Meanwhile it turns SIGUSR1 and SIGTERM into snapshots, and
 * writes the reports again whenever the session has news. */
void debug_wait_for_job(const struct ending *ending, struct relay *relay);

/* debug_agents.c: for what runs, or ran, without sonde */

/* One way to start agents. */
struct agent_start {
    words prefix;       /* such as "srun ..." or "ssh HOST"; empty for this node */
    bool needs_quoting; /* the prefix hands its words to a shell */
    words search;       /* for find_ranks */
};

struct agent_launch {
    const char *program;  /* for the default name */
    char *const *command; /* the job's, for the report; may be NULL */
    bool is_cores;
    VEC(struct agent_start) starts;
};

/* Starts the agents, waits for them, and reports. Gives the exit status. */
int debug_with_agents(struct options *options, const struct agent_launch *launch);

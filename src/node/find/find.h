/* Finds, on this node, the ranks of a job that was started without sonde. Only the caller's own processes
 * count, unless it is root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

struct found_rank {
    uint32_t rank;
    uint32_t size; /* 0 if the launcher does not say */
    pid_t pid;     /* of the real program, past any script */
    char *core;    /* its core file, or NULL for a living process */
    char *program; /* for a core: the executable, or NULL for the one that it names */
    words command;
};

typedef VEC(struct found_rank) found_ranks;

void found_ranks_deinit(found_ranks *ranks);
DEFINE_AUTO_STRUCT(found_ranks_deinit, found_ranks)

/* `search` is what `sonde attach` has given this node's agent. Adds the ranks in rising order. Finding none
 * is no failure. */
MUST_USE bool find_ranks(const words *search, found_ranks *ranks, struct error *err);

/* These add the words of a search. */

/* The ranks of the job with this id; see live_tasks_find. */
void find_search_job(words *search, uint64_t job_id);
/* One process, as a job of one rank. */
void find_search_process(words *search, pid_t pid);
/* One rank's core file. `program` may be NULL. */
void find_search_core(words *search, uint32_t rank, uint32_t size, const char *core, const char *program);

/* Asking Slurm about a running job, and reaching its nodes. No command is waited for without a limit. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* A job, or one component of a heterogeneous job. */
struct slurm_job {
    uint64_t id; /* its own plain number, also for a member of an array */
    uint64_t nodes;
    uint64_t leader, component; /* for a component, which squeue shows as LEADER+COMPONENT; else 0 */
};

typedef VEC(struct slurm_job) slurm_jobs;

static inline void slurm_jobs_deinit(slurm_jobs *jobs)
{
    VEC_FREE(jobs);
}
DEFINE_AUTO_STRUCT(slurm_jobs_deinit, slurm_jobs)

struct slurm_step {
    uint64_t job, step;
};

typedef VEC(struct slurm_step) slurm_steps;

/* Slurm's commands take options from the environment, where the job that the caller sits in has left its own.
 * This removes all but those variables that say how to reach Slurm. */
void slurm_forget_variables(void);

/* Adds the job whose id squeue shows as `name`, or all of its components. Fails unless that is one job, which
 * runs, and which the caller may enter. */
MUST_USE bool slurm_find_named_job(const char *name, slurm_jobs *jobs, struct error *err);
/* The same for the value of a SLURM_JOB_ID. */
MUST_USE bool slurm_find_job(uint64_t id, slurm_jobs *jobs, struct error *err);

/* Adds the steps that belong to the sruns with these `count` ids on this host. */
MUST_USE bool slurm_find_steps(const pid_t *sruns, size_t count, slurm_steps *steps, struct error *err);

/* Adds the words that run a command once on each of `nodes`, beside the job's own steps. With no `nodes`, on
 * all of the job's. */
void slurm_add_prefix(const struct slurm_job *job, const words *nodes, words *prefix);

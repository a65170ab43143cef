/* What runs on a node, in brief. `sonde attach` asks every node first, so that it can choose one job among
 * several before any process is touched. */
#pragma once

#include "node/find/tasks.h"

#define SURVEY_NO_STEP UINT64_MAX

/* One job's ranks on one node. */
struct job_part {
    uint64_t job_id;
    uint64_t contact;    /* of the daemon that started them, or 0 */
    uint64_t slurm_job;  /* or 0 */
    uint64_t slurm_step; /* or SURVEY_NO_STEP */
    uint64_t ranks;      /* on this node */
    uint64_t size;       /* 0 if the launcher does not say */
    uint64_t has_mpi;
    uint64_t age_ms;
    char host[256], slurm_node[256], program[256]; /* "-" for none */
};

/* A further host, which a launcher's daemon has reached by ssh. */
struct ssh_hop {
    uint64_t contact;
    char host[256];
};

struct survey {
    VEC(struct job_part) parts;
    VEC(struct ssh_hop) hops;
};

void survey_deinit(struct survey *survey);
DEFINE_AUTO_STRUCT(survey_deinit, struct survey)

void survey_add_tasks(struct survey *survey, const live_tasks *tasks);
void survey_add_hop(struct survey *survey, uint64_t contact, const char *host);

/* The text has short lines, which srun does not break when it joins several nodes' output. Lines that are
 * not a survey's, such as a login script's, are skipped. */
void survey_put(const struct survey *survey, struct buffer *text);
void survey_parse(struct survey *survey, const char *text);

/* A number for the launcher's own address, which its daemons have among their arguments, and so do the ssh or
 * srun that start them. 0 if `command` has none. */
uint64_t survey_contact(const words *command);

/* The Slurm job that `process` was started in, or 0. */
uint64_t survey_slurm_job(const struct process *process);

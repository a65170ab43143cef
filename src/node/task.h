/* What a launcher has told a process, through its environment, about its place in a job. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

struct task_place {
    bool is_launched;
    uint32_t rank;
    uint32_t size;   /* 0 if the launcher does not say */
    uint64_t job_id; /* the same in all of the job's tasks; 0 if the launcher gives nothing to make it from */
};

/* This process's own. */
struct task_place task_place_find(void);

/* That of any process, by its `environment`, which may be NULL. `starter` is the launcher's process that
 * started the task, or 0 if that is not known. */
struct task_place task_place_of(char *const environment[], pid_t starter);

/* Like getenv, in `environment`, which may be NULL. */
const char *task_variable(char *const environment[], const char *name);

/* Takes the launcher's variables out of this process's environment, so that no library takes it for
 * a rank. */
void task_forget_launcher(void);

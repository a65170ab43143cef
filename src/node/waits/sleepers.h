/* Whether any thread of a rank at MPI_THREAD_MULTIPLE could still call MPI. */
#pragma once

#include <sys/types.h>

#include "wire/region.h"

/* True if each thread is in an MPI call, is MPI's own, or sleeps until another thread of the process wakes
 * it. `mark` then changes if any of the sleepers runs. */
MUST_USE bool sleepers_are_all(const struct region *region, pid_t pid, uint64_t *mark);

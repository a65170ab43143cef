/* What the probe does in a job that is being debugged: it stops the rank where it is about to fail by a way
 * that raises no signal, so that the agent can look at it first. */
#pragma once

#include "probe/probe.h"

/* Around each outermost MPI call. `function` is an enum mpi_function_id. */
void debug_before_mpi(unsigned function, const word *args);
void debug_after_mpi(unsigned function, const word *args, int result);

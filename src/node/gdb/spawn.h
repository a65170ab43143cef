/* Starts gdb with nothing of the caller's that could disturb it, or that it could hold open. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* `socket` becomes its input and output. */
MUST_USE bool spawn_gdb(const char *program, int socket, pid_t *pid, struct error *err);

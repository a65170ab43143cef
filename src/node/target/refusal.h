/* Why the system will not let us trace a process. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Gives the cause and the remedy, after seizing thread `tid` of `pid` failed with errno `code`. Returns
 * false. */
bool refusal_explain(pid_t pid, pid_t tid, int code, struct error *err);

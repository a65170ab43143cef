/* How processes end, and what they do with signals. */
#pragma once

#include <sys/types.h>

#include "base/alloc.h"

/* The status as a shell gives it: 128 plus the signal for a process that was killed. */
int exit_code_of(int wait_status);

/* "SIGSEGV", or "signal 40". The caller owns it. */
NEVER_NULL char *signal_name(int number);

struct signal_action {
    bool is_caught, is_ignored;
};

/* Both are false if the process has gone. */
struct signal_action process_signal_action(pid_t pid, int number);

/* Whether it is in a job-control stop, with no tracer. */
bool process_is_suspended(pid_t pid);

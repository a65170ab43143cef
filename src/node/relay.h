/* Runs a child as if the caller were not between it and the world: each signal reaches it exactly once.
 *
 * A signal for the caller's pid alone must be passed on. One for the process group, as terminals and MPI
 * launchers send, or for every process of a job, as Slurm sends, has reached the child already, and a second
 * Ctrl-C or checkpoint signal does harm. Nothing in a signal says which kind it is. So a witness, a second
 * idle child, is asked whether it got the signal too. For single-threaded callers. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

struct relay {
    pid_t child, witness;
    int witness_socket;
    sigset_t callers_mask;
    struct sigaction callers_child_action;

    /* If set, sees each signal first, and gives true to keep it from the child. */
    bool (*intercept)(void *context, int number);
    void *context;

    int ending_signal; /* the last SIGINT, SIGTERM, SIGHUP or SIGQUIT that arrived; else 0 */
    int wait_status;   /* these two hold once the child has ended */
    struct rusage usage;
};

/* Like fork: true in both processes, with `child` 0 in the new one, whose signals are as the caller's were.
 * In the caller, signals stay blocked until relay_release. */
MUST_USE bool relay_fork(struct relay *relay, struct error *err);

/* Passes signals on until the child ends, which gives true, or the monotonic clock reaches `deadline_ns`.
 * A deadline of 0 is none. It also gives false after a signal that was intercepted. */
bool relay_wait(struct relay *relay, uint64_t deadline_ns);

/* Once the child has ended: forgets the signals that were meant for it, and lets new ones act. */
void relay_release(struct relay *relay);

/* Lets a blocked signal have its usual effect on this process. */
void relay_obey(int number);

/* Closes every descriptor from `first` up. */
void close_descriptors_from(int first);

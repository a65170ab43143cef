/* Who waits for whom, from the ranks' MPI states. Data in, data out.
 *
 * `states` is a list of groups (base/groups.h) whose values come from node/waits/waits.h. A rank with no
 * state, as one that is held by the debugger or has no probe, is taken to be able to do anything. One whose
 * value is {"exited": true} can do nothing more, but its counts are not known, so no wait for it is proved
 * endless. wait_state.h describes the values.
 *
 * Results are objects with some of these keys, which become those of an event:
 *
 *   "ranks"           a deadlock: those in its cycles. A stall: those that hold the others up
 *   "cycle"           a list of rank numbers: each waits for the next, and the last for the first. Empty if
 *                     the deadlock has no cycle, as when a rank waits for one that has finalised
 *   "blocked"         the other ranks that wait for those, directly or not
 *   "text"            one sentence with the verdict
 *   "waits"           a list, those of "ranks" first, equal ones merged, of
 *       "ranks", "call" ("MPI_Waitall"), "at" (a place), "is_polling",
 *       "waits_for" (ranks), "needs" ("all" or "any" of them),
 *       "text" ("MPI_Recv from 2, tag 7, on MPI_COMM_WORLD"),
 *       "operations": a list of "call" ("MPI_Irecv"), "at", "text", "communicator" (its name),
 *                     "peer" (a world rank, "any" or null) and "tag" (a number, "any" or null)
 *   "near_misses"     a list of "text" (a sentence), "ranks", and "at" (a list of places)
 *   "least_advanced"  a stall's: ranks */
#pragma once

#include "base/json.h"

/* NULL unless one snapshot shows ranks that can never go on. A second must confirm it. */
MUST_USE json_t *deadlock_find(const json_t *states, uint32_t size);

/* Like deadlock_find, but only of the ranks that have not moved between two snapshots. It is a proof if they
 * were taken at least DEADLOCK_CONFIRM_MS apart. */
MUST_USE json_t *deadlock_prove(const json_t *earlier, const json_t *later, uint32_t size);

enum {
    DEADLOCK_CONFIRM_MS = 2000
};

/* NULL unless, for `idle_ms`, no rank has made progress, or some have waited for ranks that have made none.
 */
MUST_USE json_t *stall_find(const json_t *states, uint32_t size, uint64_t idle_ms);

/* Only "waits", for any moment. */
NEVER_NULL json_t *waits_describe(const json_t *states, uint32_t size);

/* Members for the overlay's tests. Each speaks for one rank, and has an owner that obeys commands:
 *
 *   {"say": TEXT}           all answer TEXT
 *   {"say": TEXT, "mute": R}  all but rank R
 *   {"distinct": true}      each answers with a long text of its own
 *   {"count": N}            each answers, and gives the notices 0 to N-1, a millisecond apart
 *   {"leave": true}         each answers, gives the notice "bye", and leaves */
#pragma once

#include <sys/types.h>

#include "overlay/overlay.h"
#include "scratch.h"

#define TICKET "ticket"

enum {
    DEADLINE_MS = 30000
};

/* Call it first. It keeps the test's connections on loopback, in a network of its own where that is allowed.
 */
void crowd_confine(void);

/* A member in a thread of this process. */
struct actor;

struct actor *actor_start(const char *ticket_path, uint32_t rank);
/* Fails the test unless the member comes to that state. */
void actor_await(struct actor *actor, enum overlay_state state);
/* The member leaves. */
void actor_stop(struct actor *actor);

/* A member in a child process, which joins when told to. Fork before any thread starts. */
struct puppet {
    pid_t pid;
    int channel;
};

struct puppet puppet_fork(uint32_t rank);
/* The same for a root, with fan-out 2. */
struct puppet puppet_fork_root(void);
/* Returns once it has joined, or listens. */
void puppet_start(const struct puppet *puppet);
/* Returns once it has stopped. */
void puppet_suspend(const struct puppet *puppet);
void puppet_kill(const struct puppet *puppet);

struct overlay_root *root_start(unsigned fan_out);
/* Starts actors `first` to `end` - 1 one by one, so that they fill the tree level by level. */
void actors_join(struct actor **actors, uint32_t first, uint32_t end);
/* Skips NULLs. */
void actors_stop(struct actor **actors, uint32_t end);

void member_await(struct overlay_member *member, enum overlay_state state);

/* Asks `command`, which is JSON, and gives the answers like `0-3="yes" 4="no"`. The caller owns that. */
char *ask(struct overlay_root *root, const char *command, uint64_t timeout_ms, bool *all_answered);
void assert_answers(struct overlay_root *root, const char *command, uint64_t timeout_ms, const char *expected,
                    bool all_answer);
/* Takes notices until they add up to `expected`, which is written like answers. */
void await_notices(struct overlay_root *root, const char *expected);

/* A station's children: which ids lie below each, which owe an answer, and which are still there. */
#pragma once

#include "overlay/station.h"

/* Longer ones are cut to this, so that sums of times cannot overflow. */
#define MOST_TIMEOUT_MS ((uint64_t)1 << 40)

struct child {
    struct peer peer;
    uint64_t id, epoch;
    struct rankset *below; /* all that have ever attached through it, itself included */
    uint64_t heard_ms, asked_ms;
    bool owes_answer, has_closed;
};

struct children {
    struct station *station;
    VEC(struct child) list;
    uint64_t beat_ms;
    uint64_t probe_ms, probe_gap_ms;                 /* after some connection has closed */
    uint64_t hurry_ms, hurry_gap_ms, hurry_until_ms; /* while a command is under way */
};

void children_init(struct children *children, struct station *station);
/* Sends each a message of this kind, and forgets them all. */
void children_dismiss(struct children *children, const char *kind);

/* Notes that `message` came, and gives the child that sent it, or NULL. */
struct child *children_hear(struct children *children, const struct message *message);
/* For an "attach" message from a peer that is no child yet. */
void children_adopt(struct children *children, const struct message *attach);

/* Sends `body` towards the ids in its "to". */
void children_pass_down(struct children *children, const json_t *body);
/* The same for a command. Those that get it owe an answer. */
void children_ask(struct children *children, const json_t *command);
void children_forgive_answers(struct children *children);
bool children_owe_answers(const struct children *children);

/* Drops one child that has closed or fallen silent, and gives the "detach" message for it, or NULL. Call it
 * when the listener has no more messages, so that a child's last words come first. */
MUST_USE json_t *children_take_departure(struct children *children);
/* Sends the pings that are due. */
void children_beat(struct children *children);

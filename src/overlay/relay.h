/* A member's merging of answers and notices, its own and its children's, on their way up. */
#pragma once

#include "overlay/call.h"
#include "overlay/children.h"

/* Groups that wait to go up, with a set of ids. */
struct bundle {
    struct groups groups;
    struct rankset *ids;
    size_t bytes; /* of the messages that it was made from */
    uint64_t due_ms;
};

struct relay {
    struct station *station;
    struct children *children;
    const struct call *parent;

    struct bundle answers; /* the ids have answered */
    uint64_t number, hold_until_ms;
    bool owes_answer; /* to the parent */

    struct bundle notices; /* the ids are leaving */
    struct groups batches;
};

void relay_init(struct relay *relay, struct children *children, const struct call *parent);
/* Forgets all that waits. Its senders will send it again through their next parents. */
void relay_clear(struct relay *relay);

/* Passes a command down, and starts to gather its answers. */
void relay_command(struct relay *relay, const json_t *command);
/* `sender` is NULL for the member's own. */
void relay_answer(struct relay *relay, const json_t *answer, size_t size, struct child *sender);
void relay_notices(struct relay *relay, json_t *notices, size_t size);
/* Sends up all that waits, and then `body`, whose reference it takes. */
void relay_send_last(struct relay *relay, json_t *body);

/* Sends up what is complete, or has waited long enough. */
void relay_tend(struct relay *relay, bool awaits_own_answer);

/* A member's own notices, kept until the root has them. They go up in numbered batches, and the next batch
 * gathers until the receipt for the last has come. A zeroed one is empty. */
#pragma once

#include "overlay/relay.h"

struct outbox {
    words waiting;             /* each is {"groups": ...} */
    VEC(json_t *) unconfirmed; /* "notices" messages, oldest first */
    uint64_t last_number;
    bool has_said_goodbye;
};

void outbox_deinit(struct outbox *outbox);

/* Sends the next batch, if it is time. A member that is leaving sends all, and says so in the last. */
void outbox_send(struct outbox *outbox, struct relay *relay, uint32_t id, bool is_leaving);
/* Sends again all that the root may lack. */
void outbox_resend(const struct outbox *outbox, struct relay *relay);
void outbox_receipt(struct outbox *outbox, struct relay *relay, uint32_t id, const json_t *receipt);

/* The root knows that the member has left. */
static inline bool outbox_is_finished(const struct outbox *outbox)
{
    return outbox->has_said_goodbye && outbox->unconfirmed.count == 0;
}

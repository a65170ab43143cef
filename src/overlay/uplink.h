/* A member's way to the root: it waits for the ticket, asks the root for a parent, attaches to that one, and
 * starts over whenever the link fails. */
#pragma once

#include "overlay/call.h"

enum stage {
    STAGE_TICKET,         /* it looks for the ticket now and then */
    STAGE_PAUSED,         /* before it calls the root again */
    STAGE_CALLING_ROOT,   /* for a place */
    STAGE_QUEUED,         /* it has said hello */
    STAGE_CALLING_PARENT, /* the one that the root named */
    STAGE_ATTACHING,      /* it waits for the root's welcome */
    STAGE_ATTACHED,
    STAGE_PARTING, /* it is leaving and has no parent, so it talks to the root */
    STAGE_ENDED,
    STAGE_LOST,
};

struct uplink {
    struct station *station;
    char *ticket_path, *token;
    char *ranks; /* as text; the caller keeps it current */
    enum stage stage;
    struct error failure; /* once lost */

    struct call call;
    struct call former; /* kept open until the root knows, or its closing would be taken for a death */
    words root_endpoints;
    uint32_t id, parent, failed_parent;
    uint64_t epoch, parent_epoch;

    uint64_t due_ms;     /* of this stage */
    uint64_t give_up_ms; /* on the ticket, or on finding a parent */
    uint64_t hurry_ms;   /* when one that is leaving stops waiting for its parent */
    unsigned refusals, failed_attaches;
    bool is_leaving;
};

void uplink_init(struct uplink *uplink, struct station *station, const char *ticket_path,
                 uint64_t patience_ms);
/* Closes its sockets. */
void uplink_hang_up(struct uplink *uplink);
void uplink_deinit(struct uplink *uplink);

/* Handles what concerns the link itself, and gives the next other message from above. */
bool uplink_receive(struct uplink *uplink, struct message *message);
/* Takes the steps that are due. Call it when there are no more messages. */
void uplink_tend(struct uplink *uplink);

/* The root has heard the member through the parent of that epoch. */
void uplink_welcome(struct uplink *uplink, uint64_t epoch);
/* Gives up the parent, if there is one, and asks the root for another. */
void uplink_move(struct uplink *uplink);
void uplink_start_leaving(struct uplink *uplink);

static inline bool uplink_can_send(const struct uplink *uplink)
{
    return uplink->stage == STAGE_ATTACHED || uplink->stage == STAGE_PARTING;
}

/* The root's record of every member, and the shape of the tree.
 *
 * A member that loses its parent dismisses its children, so each comes back alone and is placed as a leaf.
 * No cycle can form, and the tree stays shallow. */
#pragma once

#include "overlay/overlay.h"
#include "overlay/station.h"

enum standing {
    STANDING_ADRIFT,   /* it should come for a parent */
    STANDING_QUEUED,   /* it has come, and waits for a free place */
    STANDING_PLACED,   /* it has been told its parent */
    STANDING_ATTACHED, /* it has been heard through that parent */
    STANDING_LOST,
    STANDING_LEFT,
};

struct entry {
    enum standing standing;
    uint32_t parent;
    unsigned depth, child_count;
    uint64_t epoch, last_batch;
    uint64_t since_ms;         /* in this standing */
    uint64_t lost_ms;          /* when it is given up, while adrift or placed */
    uint64_t doubted_until_ms; /* some member failed to attach to it */
    bool was_summoned;
    struct peer peer; /* while queued */
    json_t *contact;
    struct rankset *ranks;
};

struct summons {
    void *socket;
    uint32_t id;
    uint64_t until_ms;
};

struct roster {
    struct station *station;
    unsigned fan_out;
    VEC(struct entry) entries; /* by id */
    struct intern tokens;
    struct rankset *present, *queued; /* ids; a member is present until it is lost or has left */
    struct rankset *lost_ranks;       /* not yet told, or NULL; the caller takes it */
    VEC(struct summons) summonses;
    uint64_t sweep_ms;
    struct overlay_shape shape;
};

void roster_init(struct roster *roster, struct station *station, unsigned fan_out);
void roster_deinit(struct roster *roster);

/* NULL unless `id` is a member's. */
struct entry *roster_find(const struct roster *roster, uint64_t id);

/* For the messages of these names. */
void roster_hello(struct roster *roster, const struct message *hello);
/* False if that placement no longer holds. */
bool roster_attach(struct roster *roster, const json_t *attach);
void roster_ranks(struct roster *roster, const json_t *ranks);
void roster_detach(struct roster *roster, const json_t *detach);

void roster_leave(struct roster *roster, uint32_t id);

/* Places those that wait, summons those adrift, and gives up those that stay away. */
void roster_tend(struct roster *roster);

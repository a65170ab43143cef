/* A link to another station. It tries every address at once, and keeps the first that answers with the right
 * id. A zeroed one is closed. */
#pragma once

#include "overlay/station.h"

struct line {
    struct watched watched;
    char *endpoint;
    bool is_connected;
};

struct call {
    VEC(struct line) lines; /* only one, once answered */
    uint32_t id;
    bool is_answered, has_hung_up;
};

void call_start(struct call *call, struct station *station, uint32_t id, const words *endpoints);
void call_close(struct call *call);

/* Moves the call along, and gives the next message from a station that has answered. */
bool call_receive(struct call *call, struct message *message);
/* Takes the reference to `body`, which is dropped unless the call has been answered. */
void call_send(const struct call *call, json_t *body);

/* Every line has failed or closed, and all that came has been received. */
static inline bool call_has_failed(const struct call *call)
{
    return call->lines.count == 0;
}

/* Some kernel has accepted a connection, even if its process is not running. */
bool call_is_connected(const struct call *call);
void call_add_sockets(const struct call *call, sockets *list);

/* What both kinds of agent do to take in shepherds and probes, and to begin and end their spools. */
#pragma once

#include "node/recording.h"
#include "store/records.h"
#include "wire/handshake.h"
#include "wire/region.h"

/* An agent is started with its listening socket here. */
enum {
    INTAKE_LISTENER = STDIN_FILENO
};

struct letter {
    struct message head; /* of kind 0 if the sender has gone, or makes no sense */
    struct span rest;    /* a NUL follows it. It holds until the next intake_receive */
    int fd;              /* that came with it, which the caller owns; or -1 */
};

/* False if nothing has come yet. */
MUST_USE bool intake_receive(int socket, struct letter *letter);

/* A new connection from the same user, or -1 if none is waiting. */
int intake_accept(pid_t *peer);

/* Takes `fd`. NULL if it is no probe's region. */
MUST_USE struct region *intake_map_region(int fd);

void intake_allow_many_descriptors(void);

/* `form` is an enum debugging_form, or 0. */
void intake_put_node(struct buffer *records, const struct recording *recording, unsigned form);
void intake_put_node_state(struct buffer *records, bool is_closed);
void intake_put_task_end(struct buffer *records, uint32_t task, const struct message *end);

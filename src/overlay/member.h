/* A member's insides. member.c is the owner's side, and member_thread.c the thread's. */
#pragma once

#include "overlay/outbox.h"
#include "overlay/overlay.h"
#include "overlay/uplink.h"

struct posted_command {
    uint64_t number;
    char *text;
};

/* What the two threads share, under the lock. JSON crosses as text. */
struct member_desk {
    pthread_mutex_t lock;
    int ready_fd;
    enum overlay_state state;
    VEC(struct posted_command) commands;

    /* These wait for the thread to take them. */
    char *ranks;
    char *answer;  /* {"number", "groups"} */
    words notices; /* each is {"groups"} */
    bool is_leaving;
};

struct overlay_member {
    struct member_desk desk;

    /* The owner's */
    bool has_thread;
    uint64_t taken_number;

    /* The thread's, until the state is final */
    struct station station;
    struct uplink uplink;
    struct children children;
    struct relay relay;
    struct outbox outbox;
    uint64_t served_epoch;   /* the placement that the children and the relay belong to, or 0 */
    uint64_t command_number; /* the last that was posted */
    json_t *answer;          /* to that, once there is one */
    size_t answer_size;
    uint64_t ranks_due_ms, leave_by_ms;
};

/* The thread. It returns once the member has left, or its state is final. */
void *member_run(void *member);

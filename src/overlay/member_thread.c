#include <sys/eventfd.h>

#include "overlay/member.h"

enum {
    LEAVE_MS = 3000, /* a large job's members may all come to the root at once */
    LEAVE_WITHOUT_TICKET_MS = 1000,
};

static void post_state(struct overlay_member *member, enum overlay_state state)
{
    struct member_desk *desk = &member->desk;
    pthread_mutex_lock(&desk->lock);
    if (desk->state != state)
        eventfd_write(desk->ready_fd, 1);
    desk->state = state;
    pthread_mutex_unlock(&desk->lock);
}

static void post_command(struct overlay_member *member, const json_t *body)
{
    struct member_desk *desk = &member->desk;
    member->command_number = message_number(body, "number");
    json_decref(TAKE(member->answer));
    char *text = message_text(json_object_get(body, "command"));
    pthread_mutex_lock(&desk->lock);
    VEC_PUSH(&desk->commands, (struct posted_command){ member->command_number, text });
    eventfd_write(desk->ready_fd, 1);
    pthread_mutex_unlock(&desk->lock);
}

static void send_own_answer(struct overlay_member *member)
{
    if (member->answer && member->served_epoch)
        relay_answer(&member->relay, member->answer, member->answer_size, NULL);
}

static void send_ranks(struct overlay_member *member)
{
    const struct uplink *uplink = &member->uplink;
    member->ranks_due_ms = NEVER_MS;
    call_send(&uplink->call, json_pack("{s:s, s:I, s:I, s:s}", "is", "ranks", "id", (json_int_t)uplink->id,
                                       "epoch", (json_int_t)uplink->epoch, "ranks", uplink->ranks));
}

/* Acts on a parent that has been lost or found since the last call. */
static void follow_uplink(struct overlay_member *member)
{
    const struct uplink *uplink = &member->uplink;
    uint64_t epoch = uplink_can_send(uplink) ? uplink->epoch : 0;
    if (epoch == member->served_epoch || uplink->stage == STAGE_ENDED)
        return;
    member->served_epoch = epoch;
    children_dismiss(&member->children, "go");
    relay_clear(&member->relay);
    if (!epoch)
        return;
    post_state(member, OVERLAY_JOINED);
    if (uplink->is_leaving)
        send_own_answer(member);
    outbox_resend(&member->outbox, &member->relay);
}

static void on_command(struct overlay_member *member, const json_t *body)
{
    relay_command(&member->relay, body);
    if (!message_is_for(body, member->uplink.id))
        return;
    /* The root sends a command again to a member that has moved. */
    if (message_number(body, "number") > member->command_number)
        post_command(member, body);
    else
        send_own_answer(member);
}

static void receive_from_above(struct overlay_member *member)
{
    AUTO(message_deinit) struct message message = { 0 };
    while (uplink_receive(&member->uplink, &message)) {
        follow_uplink(member);
        if (message_is(message.body, "command")) {
            on_command(member, message.body);
            continue;
        }
        children_pass_down(&member->children, message.body);
        if (message_is(message.body, "receipt") && message_is_for(message.body, member->uplink.id))
            outbox_receipt(&member->outbox, &member->relay, member->uplink.id, message.body);
    }
    uplink_tend(&member->uplink);
    follow_uplink(member);
}

static void on_child_message(struct overlay_member *member, const struct message *message,
                             struct child *child)
{
    json_t *body = message->body;
    if (message_is(body, "answer"))
        relay_answer(&member->relay, body, message->size, child);
    else if (message_is(body, "notices"))
        relay_notices(&member->relay, body, message->size);
    else if (message_is(body, "detach"))
        relay_send_last(&member->relay, json_incref(body));
    else if (message_is(body, "attach") || message_is(body, "ranks"))
        call_send(&member->uplink.call, json_incref(body));
}

static void on_attach(struct overlay_member *member, const struct message *message)
{
    struct uplink *uplink = &member->uplink;
    /* The root's welcome may be slower than the first child that it sends here, which says as much. */
    uint64_t epoch = message_number(message->body, "parent_epoch");
    uplink_welcome(uplink, epoch);
    follow_uplink(member);
    if (uplink->stage == STAGE_ATTACHED && epoch == uplink->epoch) {
        children_adopt(&member->children, message);
        call_send(&uplink->call, json_incref(message->body));
    } else {
        message_send(member->station.listener.socket, &message->from, message_of_kind("go"));
    }
}

static void on_caller_message(struct overlay_member *member, const struct message *message)
{
    struct uplink *uplink = &member->uplink;
    const json_t *body = message->body;
    if (message_is(body, "knock")) {
        message_send(member->station.listener.socket, &message->from,
                     json_pack("{s:s, s:I}", "is", "here", "id", uplink->id ? (json_int_t)uplink->id : -1));
    } else if (message_is(body, "attach")) {
        on_attach(member, message);
    } else if (message_is(body, "summon") && message_number(body, "id") == uplink->id &&
               message_number(body, "epoch") == uplink->epoch) {
        uplink_move(uplink);
        follow_uplink(member);
    }
}

static void receive_from_below(struct overlay_member *member)
{
    AUTO(message_deinit) struct message message = { 0 };
    while (message_receive(member->station.listener.socket, &message)) {
        struct child *child = children_hear(&member->children, &message);
        if (child)
            on_child_message(member, &message, child);
        else
            on_caller_message(member, &message);
    }
    for (json_t *detach; (detach = children_take_departure(&member->children));)
        relay_send_last(&member->relay, detach);
    children_beat(&member->children);
}

static void take_answer(struct overlay_member *member, const char *text)
{
    AUTO(json_decref) json_t *answer = json_parse(span_of(text));
    if (!answer || message_number(answer, "number") != member->command_number)
        return;
    json_object_set_new(answer, "who", json_of_id(member->uplink.id));
    json_decref(member->answer);
    member->answer = TAKE(answer);
    member->answer_size = strlen(text);
    send_own_answer(member);
}

static void receive_from_owner(struct overlay_member *member)
{
    struct member_desk *desk = &member->desk;
    pthread_mutex_lock(&desk->lock);
    char *ranks = TAKE(desk->ranks);
    AUTO(free) char *answer = TAKE(desk->answer);
    AUTO(words_deinit) words notices = desk->notices;
    desk->notices = (words){ 0 };
    bool is_leaving = desk->is_leaving;
    pthread_mutex_unlock(&desk->lock);

    if (ranks) {
        free(member->uplink.ranks);
        member->uplink.ranks = ranks;
        member->ranks_due_ms = min_u64(member->ranks_due_ms, member->station.now_ms + LINGER_MS);
    }
    if (answer)
        take_answer(member, answer);
    VEC_EACH(text, &notices)
        words_add(&member->outbox.waiting, *text);
    if (is_leaving && !member->uplink.is_leaving) {
        bool has_ticket = member->uplink.stage != STAGE_TICKET;
        member->leave_by_ms =
            station_after(&member->station, has_ticket ? LEAVE_MS : LEAVE_WITHOUT_TICKET_MS);
        uplink_start_leaving(&member->uplink);
    }
}

static void send_up(struct overlay_member *member)
{
    const struct uplink *uplink = &member->uplink;
    if (!uplink_can_send(uplink))
        return;
    /* The ranks go before notices: whoever has heard a member expects its "lost" notice to be right. */
    if (member->ranks_due_ms != NEVER_MS &&
        (member->outbox.waiting.count > 0 || station_is_due(&member->station, member->ranks_due_ms)))
        send_ranks(member);
    outbox_send(&member->outbox, &member->relay, uplink->id, uplink->is_leaving);
    relay_tend(&member->relay, member->command_number == member->relay.number && !member->answer);
}

static bool is_over(struct overlay_member *member)
{
    const struct uplink *uplink = &member->uplink;
    bool is_unknown = uplink->id == 0 && uplink->stage < STAGE_QUEUED;
    if (uplink->is_leaving && is_unknown && member->outbox.waiting.count == 0)
        return true;
    return uplink->stage >= STAGE_ENDED || outbox_is_finished(&member->outbox) ||
           station_is_due(&member->station, member->leave_by_ms);
}

static void take_turn(struct overlay_member *member)
{
    sockets upward = { 0 };
    call_add_sockets(&member->uplink.call, &upward);
    station_wait(&member->station, &upward);
    VEC_FREE(&upward);

    receive_from_owner(member);
    receive_from_above(member);
    if (member->station.contact && member->uplink.stage < STAGE_ENDED)
        receive_from_below(member);
    send_up(member);
}

void *member_run(void *argument)
{
    struct overlay_member *member = argument;
    while (!is_over(member))
        take_turn(member);
    enum stage stage = member->uplink.stage;
    children_dismiss(&member->children, stage == STAGE_ENDED ? "end" : "go");
    relay_clear(&member->relay);
    if (stage >= STAGE_ENDED)
        post_state(member, stage == STAGE_ENDED ? OVERLAY_ENDED : OVERLAY_LOST);
    uplink_hang_up(&member->uplink);
    station_close(&member->station);
    return NULL;
}

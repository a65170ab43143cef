#include "overlay/call.h"

#include <zmq.h>

enum {
    /* ZeroMQ tells of a failure to connect by planning another try. */
    CLOSING_EVENTS = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED
};

static void close_line(struct line *line)
{
    watched_close(&line->watched);
    free(line->endpoint);
}

void call_start(struct call *call, struct station *station, uint32_t id, const words *endpoints)
{
    *call = (struct call){ .id = id };
    VEC_EACH(endpoint, endpoints) {
        struct line line = { .watched.socket = station_caller(station), .endpoint = xstrdup(*endpoint) };
        if (line.watched.socket &&
            station_watch(station, &line.watched, ZMQ_EVENT_CONNECTED | CLOSING_EVENTS) &&
            station_connect(line.watched.socket, *endpoint) &&
            message_send(line.watched.socket, NULL, message_of_kind("knock")))
            VEC_PUSH(&call->lines, line);
        else
            close_line(&line);
    }
}

void call_close(struct call *call)
{
    VEC_EACH(line, &call->lines)
        close_line(line);
    VEC_FREE(&call->lines);
    *call = (struct call){ 0 };
}

static void keep_only(struct call *call, size_t kept)
{
    for (size_t i = 0; i < call->lines.count; i++)
        if (i != kept)
            close_line(&call->lines.items[i]);
    call->lines.items[0] = call->lines.items[kept];
    call->lines.items[0].is_connected = true;
    call->lines.count = 1;
    call->is_answered = true;
}

static void look_for_answer(struct call *call)
{
    AUTO(message_deinit) struct message reply = { 0 };
    for (size_t i = call->lines.count; i-- > 0;) {
        struct line *line = &call->lines.items[i];
        int events = watched_take_events(&line->watched);
        line->is_connected |= (events & ZMQ_EVENT_CONNECTED) != 0;
        bool has_closed = events & CLOSING_EVENTS;
        bool has_replied = !has_closed && message_receive(line->watched.socket, &reply);
        if (has_replied && message_is(reply.body, "here") && json_integer_at(reply.body, "id") == call->id) {
            keep_only(call, i);
            return;
        }
        if (has_closed || has_replied) {
            close_line(line);
            *line = call->lines.items[--call->lines.count];
        }
    }
}

bool call_receive(struct call *call, struct message *message)
{
    if (!call->is_answered)
        look_for_answer(call);
    if (!call->is_answered)
        return false;
    const struct watched *watched = &call->lines.items[0].watched;
    /* Events first, so that nothing sent before the connection closed is missed. */
    call->has_hung_up |= (watched_take_events(watched) & CLOSING_EVENTS) != 0;
    if (message_receive(watched->socket, message))
        return true;
    if (call->has_hung_up)
        call_close(call);
    return false;
}

void call_send(const struct call *call, json_t *body)
{
    if (call->is_answered)
        message_send(call->lines.items[0].watched.socket, NULL, body);
    else
        json_decref(body);
}

bool call_is_connected(const struct call *call)
{
    VEC_EACH(line, &call->lines)
        if (line->is_connected)
            return true;
    return false;
}

void call_add_sockets(const struct call *call, sockets *list)
{
    VEC_EACH(line, &call->lines) {
        VEC_PUSH(list, line->watched.socket);
        VEC_PUSH(list, line->watched.events);
    }
}

#include "overlay/outbox.h"

void outbox_deinit(struct outbox *outbox)
{
    words_deinit(&outbox->waiting);
    VEC_EACH(batch, &outbox->unconfirmed)
        json_decref(*batch);
    VEC_FREE(&outbox->unconfirmed);
}

/* Merges as many waiting notices as fit in a message, and gives their size. */
static size_t take_waiting(struct outbox *outbox, struct groups *groups)
{
    words rest = { 0 };
    size_t size = 0;
    VEC_EACH(text, &outbox->waiting) {
        struct span bytes = span_of(*text);
        if (rest.count > 0 || (size > 0 && size + bytes.size > MOST_PAYLOAD_BYTES)) {
            words_add(&rest, *text);
            continue;
        }
        AUTO(json_decref) json_t *notices = json_parse(bytes);
        groups_add_json(groups, json_object_get(notices, "groups"));
        size += bytes.size;
    }
    words_deinit(&outbox->waiting);
    outbox->waiting = rest;
    return size;
}

static void send_batch(struct outbox *outbox, struct relay *relay, uint32_t id, bool is_leaving)
{
    AUTO(groups_deinit) struct groups groups = { 0 };
    size_t size = take_waiting(outbox, &groups);
    outbox->has_said_goodbye = is_leaving && outbox->waiting.count == 0;
    /* The root takes only one batch of a member from each message. */
    bool is_alone = outbox->unconfirmed.count > 0;
    json_t *batch =
        json_pack("{s:s, s:[{s:o, s:I}], s:o, s:o, s:b}", "is", "notices", "batches", "ranks", json_of_id(id),
                  "value", (json_int_t)++outbox->last_number, "groups", groups_to_json(&groups), "left",
                  outbox->has_said_goodbye ? json_of_id(id) : json_null(), "alone", is_alone);
    VEC_PUSH(&outbox->unconfirmed, batch);
    relay_notices(relay, batch, max_u64(size, 1));
}

void outbox_send(struct outbox *outbox, struct relay *relay, uint32_t id, bool is_leaving)
{
    while (is_leaving ? !outbox->has_said_goodbye
                      : outbox->waiting.count > 0 && outbox->unconfirmed.count == 0)
        send_batch(outbox, relay, id, is_leaving);
}

void outbox_resend(const struct outbox *outbox, struct relay *relay)
{
    VEC_EACH(batch, &outbox->unconfirmed) {
        json_object_set_new(*batch, "alone", json_true());
        relay_send_last(relay, json_incref(*batch));
    }
}

static void confirm_through(struct outbox *outbox, uint64_t number)
{
    size_t kept = min_u64(excess_u64(outbox->last_number, number), outbox->unconfirmed.count);
    size_t done = outbox->unconfirmed.count - kept;
    json_t **batches = outbox->unconfirmed.items;
    for (size_t i = 0; i < done; i++)
        json_decref(batches[i]);
    for (size_t i = 0; i < kept; i++)
        batches[i] = batches[done + i];
    outbox->unconfirmed.count = kept;
}

void outbox_receipt(struct outbox *outbox, struct relay *relay, uint32_t id, const json_t *receipt)
{
    JSON_EACH(batch, json_object_get(receipt, "batches")) {
        AUTO(rankset_destroy) struct rankset *ids = json_ranks_at(batch, "ranks");
        if (rankset_has(ids, id))
            confirm_through(outbox, message_number(batch, "value"));
    }
    if (json_is_true_at(receipt, "again"))
        outbox_resend(outbox, relay);
}

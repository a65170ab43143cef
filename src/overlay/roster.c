#include "overlay/roster.h"

#include <zmq.h>

#include "overlay/contact.h"

enum {
    LOST_MS = 9500, /* of silence in all */
    LEAST_GRACE_MS = 3000,
    DOUBT_MS = 10000,
    SETTLE_MS = 100, /* that newcomers wait for a place high in the tree, rather than take a deeper one */
    SWEEP_MS = 25,
    SUMMONS_MS = 500,
    MOST_SUMMONSES = 32,
};

void roster_init(struct roster *roster, struct station *station, unsigned fan_out)
{
    *roster = (struct roster){ .station = station,
                               .fan_out = fan_out,
                               .present = rankset_create(),
                               .queued = rankset_create(),
                               .sweep_ms = NEVER_MS };
    VEC_PUSH(&roster->entries, (struct entry){ .standing = STANDING_ATTACHED });
}

void roster_deinit(struct roster *roster)
{
    VEC_EACH(entry, &roster->entries) {
        json_decref(entry->contact);
        rankset_destroy(entry->ranks);
    }
    VEC_EACH(summons, &roster->summonses)
        zmq_close(summons->socket);
    VEC_FREE(&roster->entries);
    VEC_FREE(&roster->summonses);
    intern_deinit(&roster->tokens);
    rankset_destroy(roster->present);
    rankset_destroy(roster->queued);
    rankset_destroy(roster->lost_ranks);
}

struct entry *roster_find(const struct roster *roster, uint64_t id)
{
    return id != ROOT_ID && id < roster->entries.count ? &roster->entries.items[id] : NULL;
}

static uint32_t id_of(const struct roster *roster, const struct entry *entry)
{
    return (uint32_t)(entry - roster->entries.items);
}

/* The member that `body` is about, unless it has been placed again since. */
static struct entry *find_current(const struct roster *roster, const json_t *body)
{
    struct entry *entry = roster_find(roster, message_number(body, "id"));
    return entry && entry->epoch == message_number(body, "epoch") ? entry : NULL;
}

static bool is_in_tree(const struct entry *entry)
{
    return entry->standing == STANDING_PLACED || entry->standing == STANDING_ATTACHED;
}

static void set_membership(struct rankset *set, uint32_t id, bool is_in)
{
    if (is_in) {
        rankset_add(set, id);
    } else if (rankset_has(set, id)) {
        AUTO(rankset_destroy) struct rankset *one = rankset_create();
        rankset_add(one, id);
        rankset_remove_all(set, one);
    }
}

static void set_standing(struct roster *roster, struct entry *entry, enum standing standing)
{
    entry->standing = standing;
    entry->since_ms = roster->station->now_ms;
    set_membership(roster->present, id_of(roster, entry), standing < STANDING_LOST);
    set_membership(roster->queued, id_of(roster, entry), standing == STANDING_QUEUED);
}

static void sweep_by(struct roster *roster, uint64_t time_ms)
{
    roster->sweep_ms = min_u64(roster->sweep_ms, time_ms);
}

static void expect_within(struct roster *roster, struct entry *entry, uint64_t grace_ms)
{
    entry->lost_ms = roster->station->now_ms + grace_ms;
    sweep_by(roster, entry->lost_ms);
}

/* Takes a member and all below it out of the tree. */
static void set_adrift(struct roster *roster, struct entry *entry, uint64_t grace_ms)
{
    if (!is_in_tree(entry))
        return;
    roster->entries.items[entry->parent].child_count--;
    set_standing(roster, entry, STANDING_ADRIFT);
    entry->was_summoned = false;
    expect_within(roster, entry, grace_ms);
    sweep_by(roster, roster->station->now_ms + SWEEP_MS);
    for (size_t id = 1; entry->child_count > 0 && id < roster->entries.count; id++)
        if (roster->entries.items[id].parent == id_of(roster, entry))
            set_adrift(roster, &roster->entries.items[id], grace_ms);
}

static void give_up(struct roster *roster, struct entry *entry)
{
    set_adrift(roster, entry, SILENCE_MS);
    set_standing(roster, entry, STANDING_LOST);
    if (!roster->lost_ranks)
        roster->lost_ranks = rankset_create();
    rankset_add_all(roster->lost_ranks, entry->ranks);
}

static void take_ranks(struct entry *entry, const json_t *body)
{
    rankset_destroy(entry->ranks);
    entry->ranks = json_ranks_at(body, "ranks");
}

static void send_place(const struct roster *roster, const struct entry *entry)
{
    const struct entry *parent = &roster->entries.items[entry->parent];
    message_send(roster->station->listener.socket, &entry->peer,
                 json_pack("{s:s, s:I, s:I, s:I, s:I, s:O?}", "is", "place", "id",
                           (json_int_t)id_of(roster, entry), "epoch", (json_int_t)entry->epoch, "parent",
                           (json_int_t)entry->parent, "parent_epoch", (json_int_t)parent->epoch, "contact",
                           parent->contact));
}

void roster_hello(struct roster *roster, const struct message *hello)
{
    const char *token = json_text_at(hello->body, "token");
    if (!token)
        return;
    bool is_new;
    uint32_t id = 1 + intern_add(&roster->tokens, span_of(token), &is_new);
    if (is_new) {
        VEC_PUSH(&roster->entries, (struct entry){ 0 });
        roster->shape.members++;
    }
    struct entry *entry = &roster->entries.items[id];
    struct entry *failed = roster_find(roster, message_number(hello->body, "failed"));
    if (failed)
        failed->doubted_until_ms = roster->station->now_ms + DOUBT_MS;

    set_adrift(roster, entry, SILENCE_MS);
    entry->epoch++;
    entry->peer = hello->from;
    json_decref(entry->contact);
    entry->contact = json_incref(json_object_get(hello->body, "contact"));
    take_ranks(entry, hello->body);
    bool is_leaving = json_is_true_at(hello->body, "leaving");
    if (entry->standing != STANDING_LEFT) {
        set_standing(roster, entry, is_leaving ? STANDING_ADRIFT : STANDING_QUEUED);
        entry->was_summoned = true;
        expect_within(roster, entry, LOST_MS);
    }
    /* It needs only its id, to hand in its last notices. */
    if (is_leaving)
        send_place(roster, entry);
}

bool roster_attach(struct roster *roster, const json_t *attach)
{
    struct entry *entry = find_current(roster, attach);
    if (!entry || entry->standing != STANDING_PLACED)
        return false;
    set_standing(roster, entry, STANDING_ATTACHED);
    take_ranks(entry, attach);
    roster->shape.depth = (unsigned)max_u64(roster->shape.depth, entry->depth);
    roster->shape.most_children =
        (unsigned)max_u64(roster->shape.most_children, roster->entries.items[entry->parent].child_count);
    return true;
}

void roster_ranks(struct roster *roster, const json_t *ranks)
{
    struct entry *entry = find_current(roster, ranks);
    if (entry)
        take_ranks(entry, ranks);
}

void roster_detach(struct roster *roster, const json_t *detach)
{
    struct entry *entry = find_current(roster, detach);
    if (!entry || entry->standing >= STANDING_LOST)
        return;
    if (json_is_true_at(detach, "closed"))
        give_up(roster, entry);
    else
        set_adrift(roster, entry,
                   max_u64(excess_u64(LOST_MS, message_number(detach, "silent_ms")), LEAST_GRACE_MS));
}

void roster_leave(struct roster *roster, uint32_t id)
{
    struct entry *entry = roster_find(roster, id);
    if (!entry)
        return;
    set_adrift(roster, entry, SILENCE_MS);
    set_standing(roster, entry, STANDING_LEFT);
}

/* Lower is better. UINT64_MAX for one that can take no child. */
static uint64_t cost_as_parent(const struct roster *roster, const struct entry *entry)
{
    uint64_t now_ms = roster->station->now_ms;
    bool is_settling = entry->standing == STANDING_PLACED && now_ms < entry->since_ms + SETTLE_MS;
    if (entry->child_count >= roster->fan_out || (entry->standing != STANDING_ATTACHED && !is_settling))
        return UINT64_MAX;
    return (uint64_t)(now_ms < entry->doubted_until_ms) << 40 | (uint64_t)entry->depth << 1 | is_settling;
}

/* NULL if newcomers must wait. */
static struct entry *choose_parent(const struct roster *roster)
{
    struct entry *best = NULL;
    uint64_t least = UINT64_MAX;
    VEC_EACH(entry, &roster->entries) {
        uint64_t cost = cost_as_parent(roster, entry);
        if (cost < least) {
            least = cost;
            best = entry;
        }
    }
    if (!best || best->standing == STANDING_ATTACHED)
        return best;
    station_is_due(roster->station, best->since_ms + SETTLE_MS);
    return NULL;
}

static void place_queued(struct roster *roster)
{
    RANKSET_EACH(id, roster->queued) {
        struct entry *entry = &roster->entries.items[id], *parent = choose_parent(roster);
        if (!parent)
            return;
        parent->child_count++;
        entry->parent = id_of(roster, parent);
        entry->depth = parent->depth + 1;
        set_standing(roster, entry, STANDING_PLACED);
        expect_within(roster, entry, LOST_MS);
        send_place(roster, entry);
    }
}

/* A member below a stopped one would take seconds to notice by itself. */
static void summon(struct roster *roster, struct entry *entry)
{
    entry->was_summoned = true;
    void *socket = station_caller(roster->station);
    if (!socket)
        return;
    AUTO(words_deinit) words endpoints = { 0 };
    contact_endpoints(entry->contact, roster->station->contact, &endpoints);
    size_t count = 0;
    VEC_EACH(endpoint, &endpoints)
        count += station_connect(socket, *endpoint);
    /* The socket deals messages out in turn, so each address gets one. */
    for (size_t i = 0; i < count; i++)
        message_send(socket, NULL,
                     json_pack("{s:s, s:I, s:I}", "is", "summon", "id", (json_int_t)id_of(roster, entry),
                               "epoch", (json_int_t)entry->epoch));
    VEC_PUSH(&roster->summonses,
             (struct summons){ socket, id_of(roster, entry), roster->station->now_ms + SUMMONS_MS });
}

static void close_old_summonses(struct roster *roster)
{
    for (size_t i = roster->summonses.count; i-- > 0;) {
        struct summons *summons = &roster->summonses.items[i];
        if (roster->entries.items[summons->id].standing == STANDING_ADRIFT &&
            roster->station->now_ms < summons->until_ms)
            continue;
        zmq_close(summons->socket);
        *summons = roster->summonses.items[--roster->summonses.count];
    }
}

static void sweep(struct roster *roster)
{
    uint64_t now_ms = roster->station->now_ms;
    roster->sweep_ms = NEVER_MS;
    close_old_summonses(roster);
    VEC_EACH(entry, &roster->entries) {
        if (entry->standing != STANDING_ADRIFT && entry->standing != STANDING_PLACED)
            continue;
        if (now_ms >= entry->lost_ms) {
            give_up(roster, entry);
            continue;
        }
        sweep_by(roster, entry->lost_ms);
        if (entry->standing == STANDING_ADRIFT && !entry->was_summoned &&
            roster->summonses.count < MOST_SUMMONSES)
            summon(roster, entry);
    }
    if (roster->summonses.count > 0)
        sweep_by(roster, now_ms + SWEEP_MS);
}

void roster_tend(struct roster *roster)
{
    if (roster->station->now_ms >= roster->sweep_ms)
        sweep(roster);
    place_queued(roster);
    station_is_due(roster->station, roster->sweep_ms);
}

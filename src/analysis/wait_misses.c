/* Near misses: what would have ended a wait but for one detail. */
#include "analysis/wait_state.h"

enum {
    MOST_MISSES = 12,
    MOST_CANDIDATES = 256, /* for each operation, which keeps the search linear */
};

struct finder {
    const struct wait_state *state;
    json_t *misses;
    struct intern named; /* the leftovers and rounds that already have a sentence */
    uint32_t rank;
    const struct wait_operation *operation;
};

static bool is_first_mention(struct finder *f, const void *subject)
{
    bool is_new;
    intern_add_pair(&f->named, (uintptr_t)subject, 0, &is_new);
    return is_new && json_array_size(f->misses) < MOST_MISSES;
}

static const json_t *place_of(const struct finder *f, uint32_t rank, const struct wait_operation *operation)
{
    return wait_place(f->state, rank, json_object_get(operation->json, "at"));
}

static void add_miss(const struct finder *f, const struct buffer *text, uint32_t rank, const json_t *place,
                     uint32_t other_rank, const json_t *other_place)
{
    AUTO(rankset_destroy) struct rankset *ranks = rankset_create();
    rankset_add(ranks, rank);
    rankset_add(ranks, other_rank);
    json_array_append_new(f->misses,
                          json_pack("{s:o, s:o, s:[O*,O*]}", "text", json_of_text(buffer_text(text)), "ranks",
                                    json_of_ranks(ranks), "at", place, other_place));
}

static void consider_leftover(struct finder *f, const struct leftover *left)
{
    const struct wait_operation *receive = f->operation;
    bool other_tag = receive->tag != LEDGER_ANY && receive->tag != left->tag;
    bool other_comm = receive->comm != left->comm;
    bool other_source = receive->peer != LEDGER_ANY && (uint32_t)receive->peer != left->from;
    bool other_target = left->to != f->rank;
    if (left->is_mixed || other_tag + other_comm + other_source + other_target != 1 ||
        wait_takers(f->state, left) >= left->count || !is_first_mention(f, left))
        return;

    AUTO(buffer_deinit) struct buffer text = { 0 };
    buffer_printf(&text, "Rank %u sent rank %u a message with tag %d", left->from, left->to, left->tag);
    if (other_comm) {
        buffer_puts(&text, " on ");
        wait_put_comm(&text, f->state, left->comm);
    }
    wait_put_place(&text, other_comm ? ", at " : " at ", left->place, "");
    buffer_printf(&text, ", but rank %u waits for ", f->rank);
    if (other_tag)
        buffer_printf(&text, "tag %d", receive->tag);
    else if (other_source)
        buffer_printf(&text, "one from rank %d", receive->peer);
    else
        buffer_puts(&text, other_comm ? "one on " : "it");
    if (other_comm)
        wait_put_comm(&text, f->state, receive->comm);
    add_miss(f, &text, left->from, left->place, f->rank, place_of(f, f->rank, receive));
}

static void find_for_receive(struct finder *f)
{
    const struct wait_state *state = f->state;
    const struct leftover *leftovers = state->leftovers.items;
    uint32_t at = state->ranks[f->rank].first_in, peer = (uint32_t)f->operation->peer;
    for (int tries = MOST_CANDIDATES; tries && at != NO_INDEX; tries--, at = leftovers[at].next_in)
        consider_leftover(f, &leftovers[at]);
    at = peer < state->size ? state->ranks[peer].first_out : NO_INDEX;
    for (int tries = MOST_CANDIDATES; tries && at != NO_INDEX; tries--, at = leftovers[at].next_out)
        consider_leftover(f, &leftovers[at]);
}

static void put_entry(struct buffer *text, struct round_entry entry)
{
    buffer_printf(text, "%u called %s", entry.rank, entry.call);
    if (entry.root >= 0)
        buffer_printf(text, " with root %d", entry.root);
    wait_put_place(text, " at ", entry.place, "");
}

static void name_mismatch(const struct finder *f, const struct round *round)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    buffer_puts(&text, "Rank ");
    put_entry(&text, round->first);
    buffer_puts(&text, " where rank ");
    put_entry(&text, round->odd);
    buffer_puts(&text, ", on ");
    wait_put_comm(&text, f->state, f->operation->comm);
    add_miss(f, &text, round->first.rank, round->first.place, round->odd.rank, round->odd.place);
}

/* The absent rank may be in the same collective on another communicator. */
static void consider_absentee(struct finder *f, const struct round *round, uint32_t rank)
{
    VEC_EACH(call, &f->state->ranks[rank].calls) {
        const struct wait_operation *other = call->operations.count == 1 ? call->operations.items : NULL;
        if (!other || other->is_met || !json_text_at_is(other->json, "call", round->first.call) ||
            other->comm == f->operation->comm || !is_first_mention(f, wait_round(f->state, other)))
            continue;
        AUTO(buffer_deinit) struct buffer text = { 0 };
        buffer_printf(&text, "Rank %u called %s on ", f->rank, round->first.call);
        wait_put_comm(&text, f->state, f->operation->comm);
        buffer_printf(&text, ", but rank %u called it on ", rank);
        wait_put_comm(&text, f->state, other->comm);
        add_miss(f, &text, f->rank, place_of(f, f->rank, f->operation), rank, place_of(f, rank, other));
    }
}

static void find_for_collective(struct finder *f)
{
    const struct round *round = wait_round(f->state, f->operation);
    if (!round || !is_first_mention(f, round))
        return;
    if (round->odd.call)
        name_mismatch(f, round);
    else if (round->absent != NO_INDEX)
        consider_absentee(f, round, rankset_next(wait_party(f->state, round->absent), 0));
}

static void find_for_ranks(struct finder *f, const struct rankset *ranks)
{
    RANKSET_EACH(rank, ranks) {
        f->rank = rank;
        VEC_EACH(call, &f->state->ranks[rank].calls) {
            VEC_EACH(operation, &call->operations) {
                f->operation = operation;
                if (operation->is_met || json_array_size(f->misses) >= MOST_MISSES)
                    continue;
                if (operation->kind == LEDGER_RECEIVE)
                    find_for_receive(f);
                else if (operation->kind == LEDGER_COLLECTIVE)
                    find_for_collective(f);
            }
        }
    }
}

void wait_explain(const struct wait_state *state, const struct rankset *first, const struct rankset *rest,
                  json_t *result)
{
    json_t *waits = json_array();
    wait_list_calls(state, first, waits);
    wait_list_calls(state, rest, waits);
    json_object_set_new(result, "waits", waits);

    struct finder finder = { .state = state, .misses = json_array() };
    find_for_ranks(&finder, first);
    find_for_ranks(&finder, rest);
    json_object_set_new(result, "near_misses", finder.misses);
    intern_deinit(&finder.named);
}

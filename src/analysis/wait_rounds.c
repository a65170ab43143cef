/* Whom a collective waits for. Members make the collectives of a communicator in one order, so their counts
 * tell who has entered it. */
#include "analysis/wait_state.h"

/* Its `call` is NULL if the member has not entered it, or has left it too far behind. */
static struct round_entry entry_of(const struct wait_state *state, uint32_t rank, const json_t *view,
                                   uint64_t number)
{
    uint64_t back = (uint64_t)json_integer_at(view, "entered") - number;
    const json_t *row = json_array_get(json_object_get(view, "recent"), back);
    return (struct round_entry){ json_string_value(json_array_get(row, 0)), (int32_t)json_integer_in(row, 1),
                                 wait_place(state, rank, json_array_get(row, 2)), rank };
}

static bool is_like(struct round_entry a, struct round_entry b)
{
    return a.call && b.call && text_equal(a.call, b.call) && a.root == b.root;
}

static struct round survey(struct wait_state *state, uint32_t comm, uint64_t number, struct round_entry first)
{
    struct round round = { .first = first };
    struct rankset *absent = rankset_create(), *unfinished = rankset_create(), *strangers = rankset_create();
    AUTO(rankset_destroy) struct rankset *to_first = rankset_create(), *to_odd = rankset_create();
    const struct rankset *members = wait_party(state, state->comms.items[comm].members);
    RANKSET_EACH(rank, members) {
        const json_t *view = wait_view(state, rank, comm);
        if (!view) {
            rankset_add(strangers, rank);
            continue;
        }
        bool is_absent = (uint64_t)json_integer_at(view, "entered") < number;
        struct round_entry entry = entry_of(state, rank, view, number);
        bool is_odd = entry.call && !is_like(entry, first);
        if (is_odd && !round.odd.call)
            round.odd = entry;
        if (is_absent)
            rankset_add(absent, rank);
        if (is_absent || json_integer_at(view, "open"))
            rankset_add(unfinished, rank);
        if (is_absent || is_odd)
            rankset_add(to_first, rank);
        if (is_absent || is_like(entry, first))
            rankset_add(to_odd, rank);
    }
    round.absent = wait_add_party(state, absent, true);
    round.unfinished = wait_add_party(state, unfinished, false);
    round.strangers = wait_add_party(state, strangers, true);
    if (round.odd.call) {
        round.to_first = wait_add_party(state, TAKE(to_first), true);
        round.to_odd = wait_add_party(state, TAKE(to_odd), true);
    }
    return round;
}

const struct round *wait_round(const struct wait_state *state, const struct wait_operation *operation)
{
    uint64_t key[] = { operation->comm, (uint64_t)json_integer_at(operation->json, "number") };
    uint32_t index = intern_find(&state->round_keys, (struct span){ key, sizeof key });
    return index == INTERN_ABSENT ? NULL : &state->rounds.items[index];
}

void wait_match_collective(struct wait_state *state, uint32_t rank, struct wait_operation *operation)
{
    uint64_t number = (uint64_t)json_integer_at(operation->json, "number");
    struct round_entry own = { json_text_at(operation->json, "call"), operation->peer,
                               wait_place(state, rank, json_object_get(operation->json, "at")), rank };
    if (!own.call || !wait_view(state, rank, operation->comm))
        return;
    bool is_new;
    uint32_t index = intern_add_pair(&state->round_keys, operation->comm, number, &is_new);
    if (is_new)
        VEC_PUSH(&state->rounds, survey(state, operation->comm, number, own));
    const struct round *round = &state->rounds.items[index];

    if (round->odd.call) {
        /* The program is wrong, but some such run to their end. So nothing is sure while any member moves. */
        operation->shown = is_like(own, round->first) ? round->to_first : round->to_odd;
        operation->needed = state->comms.items[operation->comm].members;
        operation->hold = LEDGER_HOLD_MAYBE;
    } else if (round->absent == NO_INDEX) {
        operation->shown = round->strangers;
        operation->is_met = round->strangers == NO_INDEX;
    } else {
        /* One that need not synchronise may want only one member, or one that is to pass data on. */
        operation->shown = round->absent;
        if (operation->hold == LEDGER_HOLD_ALWAYS)
            operation->needed = round->absent;
        else if (round->strangers == NO_INDEX)
            operation->needed = round->unfinished;
    }
}

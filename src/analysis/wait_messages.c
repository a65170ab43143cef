/* Whether a send or a receive has found its match, from the counts at both ends. Doubt counts as a match. */
#include "analysis/wait_state.h"

enum tally_kind {
    RECEIVED,  /* by bucket */
    CHECKSUM,  /* the same */
    LEFT_OVER, /* by tag, for leftovers that have just one */
    MIXED,     /* by bucket, for the others */
    POSTED,    /* by tag */
};

struct tally_key {
    enum tally_kind kind;
    uint32_t comm, to;
    int32_t from, tag; /* LEDGER_ANY is for a sum of leftovers, or for a receive's wildcard */
};

static void add_to_tally(struct wait_state *state, struct tally_key key, uint64_t amount)
{
    bool is_new;
    uint32_t index = intern_add(&state->tally_keys, (struct span){ &key, sizeof key }, &is_new);
    if (is_new)
        VEC_PUSH(&state->tallies, 0);
    state->tallies.items[index] += amount;
}

static uint64_t tally(const struct wait_state *state, enum tally_kind kind, uint32_t comm, uint32_t to,
                      int32_t from, int32_t tag)
{
    struct tally_key key = { kind, comm, to, from, tag };
    uint32_t index = intern_find(&state->tally_keys, (struct span){ &key, sizeof key });
    return index == INTERN_ABSENT ? 0 : state->tallies.items[index];
}

struct row {
    int32_t peer, tag;
    uint64_t count;
    uint32_t checksum;
};

static struct row read_row(const json_t *json, size_t checksum_at)
{
    struct row row = { (int32_t)json_integer_in(json, 0), (int32_t)json_integer_in(json, 1),
                       (uint64_t)json_integer_in(json, 2), (uint32_t)json_integer_in(json, checksum_at) };
    if (json_array_size(json) <= checksum_at)
        row.checksum = (uint32_t)row.count * ledger_tag_mark(row.tag);
    return row;
}

static void count_receives(struct wait_state *state, uint32_t rank, uint32_t comm, const json_t *view)
{
    JSON_EACH(json, json_object_get(view, "received")) {
        struct row row = read_row(json, 3);
        int32_t bucket = ledger_tag_bucket(row.tag);
        add_to_tally(state, (struct tally_key){ RECEIVED, comm, rank, row.peer, bucket }, row.count);
        add_to_tally(state, (struct tally_key){ CHECKSUM, comm, rank, row.peer, bucket }, row.checksum);
    }
    JSON_EACH(json, json_object_get(view, "posted")) {
        struct row row = read_row(json, 3);
        add_to_tally(state, (struct tally_key){ POSTED, comm, rank, row.peer, row.tag }, row.count);
    }
}

static void add_leftover(struct wait_state *state, struct leftover left)
{
    int32_t tag = left.is_mixed ? ledger_tag_bucket(left.tag) : left.tag;
    const int32_t senders[] = { (int32_t)left.from, LEDGER_ANY };
    for (size_t i = 0; i < ARRAY_LEN(senders); i++) {
        struct tally_key key = { left.is_mixed ? MIXED : LEFT_OVER, left.comm, left.to, senders[i], tag };
        add_to_tally(state, key, left.count);
        add_to_tally(state, (struct tally_key){ LEFT_OVER, left.comm, left.to, senders[i], LEDGER_ANY },
                     left.count);
    }
    left.next_in = state->ranks[left.to].first_in;
    left.next_out = state->ranks[left.from].first_out;
    state->ranks[left.to].first_in = state->ranks[left.from].first_out = (uint32_t)state->leftovers.count;
    VEC_PUSH(&state->leftovers, left);
}

static bool knows_counts(const struct wait_state *state, uint32_t rank, uint32_t comm)
{
    return rank < state->size && state->ranks[rank].has_counts && wait_view(state, rank, comm);
}

static void count_sends(struct wait_state *state, uint32_t rank, uint32_t comm, const json_t *view)
{
    JSON_EACH(json, json_object_get(view, "sent")) {
        struct row row = read_row(json, 4);
        uint32_t to = (uint32_t)row.peer;
        int32_t bucket = ledger_tag_bucket(row.tag);
        uint64_t count = excess_u64(row.count, tally(state, RECEIVED, comm, to, (int32_t)rank, bucket));
        if (!count || !knows_counts(state, to, comm))
            continue;
        uint32_t checksum = row.checksum - (uint32_t)tally(state, CHECKSUM, comm, to, (int32_t)rank, bucket);
        add_leftover(state, (struct leftover){
                                .comm = comm,
                                .from = rank,
                                .to = to,
                                .tag = row.tag,
                                .is_mixed = checksum != (uint32_t)count * ledger_tag_mark(row.tag),
                                .count = count,
                                .place = wait_place(state, rank, json_array_get(json, 3)),
                            });
    }
}

void wait_count_messages(struct wait_state *state)
{
    VEC_EACH(view, &state->views)
        count_receives(state, view->rank, view->comm, view->json);
    VEC_EACH(view, &state->views)
        count_sends(state, view->rank, view->comm, view->json);
}

uint64_t wait_takers(const struct wait_state *state, const struct leftover *leftover)
{
    uint32_t comm = leftover->comm, to = leftover->to;
    return tally(state, POSTED, comm, to, (int32_t)leftover->from, leftover->tag) +
           tally(state, POSTED, comm, to, (int32_t)leftover->from, LEDGER_ANY) +
           tally(state, POSTED, comm, to, LEDGER_ANY, leftover->tag) +
           tally(state, POSTED, comm, to, LEDGER_ANY, LEDGER_ANY);
}

/* Like messages match in order. So of those left over, all but as many as have takers are the last ones sent.
 */
static bool send_is_met(const struct wait_state *state, uint32_t rank, const struct wait_operation *send,
                        uint64_t rivals)
{
    struct leftover like = { .comm = send->comm, .from = rank, .to = (uint32_t)send->peer, .tag = send->tag };
    uint64_t count = tally(state, LEFT_OVER, like.comm, like.to, (int32_t)rank, like.tag);
    return excess_u64(count, wait_takers(state, &like)) <= rivals;
}

static bool receive_is_met(const struct wait_state *state, uint32_t rank,
                           const struct wait_operation *receive, uint64_t rivals)
{
    uint64_t count = tally(state, LEFT_OVER, receive->comm, rank, receive->peer, receive->tag);
    if (receive->tag != LEDGER_ANY)
        count += tally(state, MIXED, receive->comm, rank, receive->peer, ledger_tag_bucket(receive->tag));
    return count > rivals;
}

void wait_match_message(const struct wait_state *state, uint32_t rank, struct wait_operation *operation)
{
    const struct wait_comm *comm = &state->comms.items[operation->comm];
    uint64_t rivals = (uint64_t)json_integer_at(operation->json, "rivals");
    bool is_known;
    if (operation->kind == LEDGER_RECEIVE && operation->peer == LEDGER_ANY) {
        operation->shown = comm->sides[rankset_has(wait_party(state, comm->sides[0]), rank)];
        is_known = !comm->has_strangers;
    } else if ((uint32_t)operation->peer < state->size) {
        operation->shown = (uint32_t)operation->peer;
        is_known = knows_counts(state, operation->shown, operation->comm);
    } else {
        return;
    }
    if (!is_known || !knows_counts(state, rank, operation->comm))
        return;
    operation->needed = operation->shown;
    operation->is_met =
        (operation->kind == LEDGER_SEND ? send_is_met : receive_is_met)(state, rank, operation, rivals);
}

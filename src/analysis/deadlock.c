/* The proof. Every rank that could move is released, then every rank whose wait those could end, and so on.
 * What is left can never go on. All doubt releases. */
#include "analysis/deadlock.h"

#include "analysis/wait_state.h"

/* The least hold that an operation must have to count in its call's wait, and whether all of those must end.
 * LEDGER_HOLD_NEVER if the call may return with no more help. */
struct demand {
    enum ledger_hold hold;
    bool needs_all;
};

/* A call that needs all its operations stays blocked if one of them surely does. Those that MPI may have
 * buffered can be over unseen, so they explain the wait only together, and only if nothing else can. */
static struct demand demand_of(const struct wait_call *call)
{
    size_t counts[LEDGER_HOLD_ALWAYS + 1] = { [LEDGER_HOLD_NEVER] =
                                                  json_is_true_at(call->json, "has_unknown") };
    VEC_EACH(operation, &call->operations)
        counts[operation->hold]++;
    if (call->is_polling || !call->operations.count)
        return (struct demand){ LEDGER_HOLD_NEVER, false };
    if (!call->needs_any && counts[LEDGER_HOLD_ALWAYS])
        return (struct demand){ LEDGER_HOLD_ALWAYS, true };
    bool may_return = counts[LEDGER_HOLD_NEVER] && (call->needs_any || !counts[LEDGER_HOLD_LIKELY]);
    return (struct demand){ may_return ? LEDGER_HOLD_NEVER : LEDGER_HOLD_MAYBE, false };
}

/* Fails if the rank may go on by itself. A rank goes on if any of its threads does. */
static bool link_calls(struct wait_graph *graph, uint32_t rank, const struct wait_rank *waiter)
{
    VEC_EACH(call, &waiter->calls) {
        struct demand demand = demand_of(call);
        if (demand.hold == LEDGER_HOLD_NEVER)
            return false;
        uint32_t node = wait_graph_add(graph, demand.needs_all);
        wait_graph_link(graph, rank, node);
        VEC_EACH(operation, &call->operations)
            if (operation->hold >= demand.hold)
                wait_graph_link(graph, node, operation->needed);
    }
    return waiter->calls.count;
}

/* `earlier` has each rank's "still" from before, unless it is NULL. */
static void build_proof(const struct wait_state *state, const int64_t *earlier, struct wait_graph *proof)
{
    AUTO(rankset_destroy) struct rankset *moving = rankset_create();
    wait_start_graph(state, proof);
    for (uint32_t rank = 0; rank < state->size; rank++) {
        const struct wait_rank *waiter = &state->ranks[rank];
        int64_t still = json_integer_at(waiter->json, "still");
        bool is_still = still && (!earlier || earlier[rank] == still);
        if (!is_still || (!waiter->is_finished && !link_calls(proof, rank, waiter)))
            rankset_add(moving, rank);
    }
    RANKSET_EACH(rank, moving) {
        wait_graph_release(proof, rank);
    }
}

/* Who waits for whom among the stuck ranks, as the user would put it. */
static void build_story(const struct wait_state *state, const struct wait_graph *proof,
                        const struct rankset *stuck, struct wait_graph *story)
{
    wait_start_graph(state, story);
    RANKSET_EACH(rank, stuck) {
        VEC_EACH(call, &state->ranks[rank].calls) {
            struct demand demand = demand_of(call);
            VEC_EACH(operation, &call->operations)
                if (operation->hold >= demand.hold && operation->shown != NO_INDEX &&
                    !wait_graph_is_released(proof, operation->needed))
                    wait_graph_link(story, rank, operation->shown);
        }
    }
    for (uint32_t rank = 0; rank < state->size; rank++)
        story->nodes.items[rank].is_released = !rankset_has(stuck, rank);
}

static const char *verb(const struct rankset *ranks, const char *singular, const char *plural)
{
    return rankset_count(ranks) == 1 ? singular : plural;
}

/* Gives the finished ranks that it has named. */
static struct rankset *put_dead_end(struct buffer *text, const struct wait_state *state,
                                    const struct rankset *ends)
{
    AUTO(rankset_destroy) struct rankset *awaited = rankset_create();
    struct rankset *finished = rankset_create();
    bool have_exited = true;
    wait_add_awaited(state, ends, awaited);
    RANKSET_EACH(rank, awaited) {
        if (state->ranks[rank].is_finished) {
            rankset_add(finished, rank);
            have_exited &= json_is_true_at(state->ranks[rank].json, "exited");
        }
    }
    wait_put_ranks(text, ends);
    buffer_puts(text, verb(ends, " waits", " wait"));
    wait_put_calls(text, state, " in ", ends);
    if (!rankset_count(finished)) {
        buffer_puts(text, " for what no rank can do");
        return finished;
    }
    buffer_puts(text, " for ");
    wait_put_ranks(text, finished);
    buffer_printf(text, ", which %s %s", verb(finished, "has", "have"),
                  have_exited ? "exited" : "called MPI_Finalize");
    return finished;
}

static json_t *verdict(const struct wait_state *state, const struct rankset *cyclic,
                       const struct rankset *ends, const struct rankset *blocked)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    AUTO(rankset_destroy) struct rankset *others = rankset_copy(blocked);
    uint64_t in_cycles = rankset_count(cyclic);
    buffer_puts(&text, in_cycles > 1 ? "Deadlock among " : "Deadlock: ");
    if (in_cycles) {
        wait_put_ranks(&text, cyclic);
        buffer_puts(&text, in_cycles == 1 ? " waits for itself" : "");
        wait_put_calls(&text, state, " in ", cyclic);
    }
    if (rankset_count(ends)) {
        buffer_puts(&text, in_cycles ? "; " : "");
        AUTO(rankset_destroy) struct rankset *named = put_dead_end(&text, state, ends);
        rankset_remove_all(others, named);
    }
    if (rankset_count(others)) {
        buffer_puts(&text, "; ");
        wait_put_ranks(&text, others);
        buffer_printf(&text, " %s for %s", verb(others, "waits", "wait"),
                      in_cycles + rankset_count(ends) == 1 ? "it" : "them");
        wait_put_calls(&text, state, " in ", others);
    }
    return json_of_text(buffer_text(&text));
}

static json_t *describe(const struct wait_state *state, const struct wait_graph *proof,
                        const struct rankset *stuck)
{
    AUTO(wait_graph_deinit) struct wait_graph story = { 0 };
    AUTO(rankset_destroy) struct rankset *cyclic = rankset_create(), *ends = rankset_create();
    build_story(state, proof, stuck, &story);
    wait_graph_find_cores(&story, cyclic, ends);

    AUTO(rankset_destroy) struct rankset *cores = rankset_create(), *blocked = rankset_create();
    for (uint32_t rank = 0; rank < state->size; rank++) {
        bool is_finalizing = state->ranks[rank].is_finished && state->ranks[rank].calls.count;
        if (rankset_has(cyclic, rank) || rankset_has(ends, rank))
            rankset_add(cores, rank);
        else if (is_finalizing || rankset_has(stuck, rank))
            rankset_add(blocked, rank);
    }
    json_t *cycle = rankset_count(cyclic) ? wait_graph_cycle(&story, rankset_next(cyclic, 0)) : json_array();
    json_t *result =
        json_pack("{s:o, s:o, s:o, s:o}", "ranks", json_of_ranks(cores), "cycle", cycle, "blocked",
                  json_of_ranks(blocked), "text", verdict(state, cyclic, ends, blocked));
    wait_explain(state, cores, blocked, result);
    return result;
}

static json_t *find(const json_t *states, uint32_t size, const int64_t *earlier)
{
    AUTO(wait_state_deinit) struct wait_state state;
    AUTO(wait_graph_deinit) struct wait_graph proof = { 0 };
    AUTO(rankset_destroy) struct rankset *stuck = rankset_create();
    wait_state_init(&state, states, size);
    build_proof(&state, earlier, &proof);
    for (uint32_t rank = 0; rank < size; rank++)
        if (!wait_graph_is_released(&proof, rank) && !state.ranks[rank].is_finished)
            rankset_add(stuck, rank);
    return rankset_count(stuck) ? describe(&state, &proof, stuck) : NULL;
}

json_t *deadlock_find(const json_t *states, uint32_t size)
{
    return find(states, size, NULL);
}

json_t *deadlock_prove(const json_t *earlier, const json_t *later, uint32_t size)
{
    AUTO(free) int64_t *still = xcalloc(size + 1ULL, sizeof *still);
    JSON_EACH(group, earlier) {
        AUTO(rankset_destroy) struct rankset *ranks = json_ranks_at(group, "ranks");
        for (uint32_t rank = rankset_next(ranks, 0); rank < size; rank = rankset_next(ranks, rank + 1))
            still[rank] = json_integer_at(json_object_get(group, "value"), "still");
    }
    return find(later, size, still);
}

json_t *waits_describe(const json_t *states, uint32_t size)
{
    AUTO(wait_state_deinit) struct wait_state state;
    AUTO(rankset_destroy) struct rankset *all = rankset_create();
    json_t *waits = json_array(), *result = json_pack("{s:o}", "waits", waits);
    if (!result)
        out_of_memory();
    wait_state_init(&state, states, size);
    if (size)
        rankset_add_range(all, 0, size - 1);
    wait_list_calls(&state, all, waits);
    return result;
}

/* Stalls: ranks that have long made no progress, though nothing proves that they never will. */
#include <inttypes.h>

#include "analysis/deadlock.h"
#include "analysis/wait_state.h"

struct stall {
    struct wait_state state;
    struct wait_graph graph;
    struct rankset *waiting; /* idle, in a wait that no busy rank is about to end */
    struct rankset *outside; /* idle, and in no wait */
    bool is_total;
};

static void stall_deinit(struct stall *stall)
{
    wait_state_deinit(&stall->state);
    wait_graph_deinit(&stall->graph);
    rankset_destroy(stall->waiting);
    rankset_destroy(stall->outside);
}
DEFINE_AUTO_STRUCT(stall_deinit, struct stall)

static bool has_exited(const struct wait_rank *rank)
{
    return json_is_true_at(rank->json, "exited");
}

static bool is_idle(const struct wait_rank *rank, uint64_t idle_ms)
{
    return has_exited(rank) || (rank->json && (uint64_t)json_integer_at(rank->json, "idle_ms") >= idle_ms);
}

static void link_calls(struct wait_graph *graph, uint32_t rank, const struct wait_rank *waiter)
{
    VEC_EACH(call, &waiter->calls) {
        uint32_t node = wait_graph_add(graph, !call->needs_any);
        wait_graph_link(graph, rank, node);
        if (call->awaited != NO_INDEX)
            wait_graph_link(graph, node, call->awaited);
        VEC_EACH(operation, &call->operations)
            if (operation->is_chosen && operation->shown != NO_INDEX)
                wait_graph_link(graph, operation->shown == rank ? rank : node, operation->shown);
    }
}

static void stall_init(struct stall *stall, const json_t *states, uint32_t size, uint64_t idle_ms)
{
    *stall = (struct stall){ .waiting = rankset_create(), .outside = rankset_create(), .is_total = true };
    wait_state_init(&stall->state, states, size);
    const struct wait_rank *ranks = stall->state.ranks;
    wait_start_graph(&stall->state, &stall->graph);
    for (uint32_t rank = 0; rank < size; rank++)
        link_calls(&stall->graph, rank, &ranks[rank]);
    for (uint32_t rank = 0; rank < size; rank++) {
        if (!is_idle(&ranks[rank], idle_ms)) {
            stall->is_total = false;
            wait_graph_release(&stall->graph, rank);
        }
    }
    for (uint32_t rank = 0; rank < size; rank++)
        if (!wait_graph_is_released(&stall->graph, rank))
            rankset_add(ranks[rank].calls.count ? stall->waiting : stall->outside, rank);
}

static uint64_t collectives_of(const struct wait_rank *rank)
{
    /* MPI_COMM_WORLD is the first. */
    return (uint64_t)json_integer_at(json_array_get(json_object_get(rank->json, "comms"), 0), "entered");
}

static int compare_advance(const struct wait_rank *a, const struct wait_rank *b)
{
    if (a->is_finished != b->is_finished)
        return COMPARE(a->is_finished, b->is_finished);
    if (collectives_of(a) != collectives_of(b))
        return COMPARE(collectives_of(a), collectives_of(b));
    return COMPARE(json_integer_at(a->json, "progress"), json_integer_at(b->json, "progress"));
}

static struct rankset *furthest_behind(const struct wait_state *state, const struct rankset *ranks)
{
    uint32_t last = rankset_next(ranks, 0);
    struct rankset *behind = rankset_create();
    RANKSET_EACH(rank, ranks) {
        if (compare_advance(&state->ranks[rank], &state->ranks[last]) < 0)
            last = rank;
    }
    RANKSET_EACH(rank, ranks) {
        if (compare_advance(&state->ranks[rank], &state->ranks[last]) == 0)
            rankset_add(behind, rank);
    }
    return behind;
}

/* When nobody is seen to wait for anybody: those that keep out of MPI, or else all that are left. */
static struct rankset *suspects(const struct stall *stall)
{
    struct rankset *ranks = rankset_create();
    RANKSET_EACH(rank, stall->outside) {
        if (!has_exited(&stall->state.ranks[rank]))
            rankset_add(ranks, rank);
    }
    if (!rankset_count(ranks))
        rankset_add_all(ranks, stall->waiting);
    return ranks;
}

static void put_whereabouts(struct buffer *text, const struct wait_state *state, const struct rankset *ranks)
{
    bool any_outside = false, all_exited = true, all_poll = true;
    RANKSET_EACH(number, ranks) {
        const struct wait_rank *rank = &state->ranks[number];
        any_outside |= !rank->calls.count;
        all_exited &= has_exited(rank);
        all_poll &= rank->calls.count && rank->calls.items->is_polling;
    }
    if (any_outside)
        buffer_puts(text, all_exited ? ", having exited" : ", outside MPI");
    wait_put_calls(text, state, any_outside ? " or in " : all_poll ? ", polling in " : ", in ", ranks);
}

static json_t *verdict(const struct stall *stall, const struct rankset *holders, const struct rankset *least,
                       const struct rankset *blocked)
{
    const struct wait_state *state = &stall->state;
    uint64_t idle_ms = UINT64_MAX;
    RANKSET_EACH(rank, rankset_count(blocked) ? blocked : holders) {
        idle_ms = min_u64(idle_ms, (uint64_t)json_integer_at(state->ranks[rank].json, "idle_ms"));
    }
    AUTO(buffer_deinit) struct buffer text = { 0 };
    buffer_printf(&text, "No progress in MPI for %" PRIu64 " s: ", idle_ms / 1000);
    wait_put_ranks(&text, least);
    buffer_puts(&text, rankset_count(least) == 1 ? " is least advanced" : " are least advanced");
    put_whereabouts(&text, state, least);

    AUTO(rankset_destroy) struct rankset *others = rankset_copy(stall->waiting);
    rankset_remove_all(others, least);
    if (rankset_count(others)) {
        buffer_puts(&text, "; ");
        wait_put_ranks(&text, others);
        buffer_puts(&text, rankset_count(others) == 1 ? " waits" : " wait");
        wait_put_calls(&text, state, " in ", others);
    }
    return json_of_text(buffer_text(&text));
}

json_t *stall_find(const json_t *states, uint32_t size, uint64_t idle_ms)
{
    AUTO(stall_deinit) struct stall stall;
    stall_init(&stall, states, size, idle_ms);
    AUTO(rankset_destroy) struct rankset *cyclic = rankset_create(), *ends = rankset_create();
    AUTO(rankset_destroy) struct rankset *holders = rankset_create();
    wait_graph_find_cores(&stall.graph, cyclic, ends);
    wait_add_awaited(&stall.state, stall.waiting, holders);
    rankset_keep_only(holders, ends);

    bool has_ends = rankset_count(holders);
    if (!has_ends)
        rankset_add_all(holders, cyclic);
    if (!rankset_count(holders) && stall.is_total) {
        rankset_destroy(holders);
        holders = suspects(&stall);
    }
    if (!rankset_count(holders))
        return NULL;

    AUTO(rankset_destroy)
    struct rankset *least = has_ends ? rankset_copy(holders) : furthest_behind(&stall.state, holders);
    AUTO(rankset_destroy) struct rankset *blocked = rankset_copy(stall.waiting);
    rankset_remove_all(blocked, holders);
    bool has_cycle = !has_ends && rankset_count(cyclic);
    json_t *cycle = has_cycle ? wait_graph_cycle(&stall.graph, rankset_next(cyclic, 0)) : json_array();
    json_t *result = json_pack("{s:o, s:o, s:o, s:o, s:o}", "ranks", json_of_ranks(holders), "least_advanced",
                               json_of_ranks(least), "cycle", cycle, "blocked", json_of_ranks(blocked),
                               "text", verdict(&stall, holders, least, blocked));
    wait_explain(&stall.state, holders, blocked, result);
    return result;
}

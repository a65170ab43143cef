#include "analysis/wait_graph.h"

typedef VEC(uint32_t) node_list;

#define EACH_EDGE(edge, graph, node, way)                                                                    \
    for (const struct wait_edge *(edge) = edge_at(graph, (graph)->nodes.items[node].first_##way); (edge);    \
         (edge) = edge_at(graph, (edge)->next_##way))

static const struct wait_edge *edge_at(const struct wait_graph *graph, uint32_t link)
{
    return link ? &graph->edges.items[link - 1] : NULL;
}

void wait_graph_deinit(struct wait_graph *graph)
{
    VEC_FREE(&graph->nodes);
    VEC_FREE(&graph->edges);
}

uint32_t wait_graph_add(struct wait_graph *graph, bool needs_all)
{
    VEC_PUSH(&graph->nodes, (struct wait_node){ .needs_all = needs_all });
    return (uint32_t)graph->nodes.count - 1;
}

void wait_graph_link(struct wait_graph *graph, uint32_t from, uint32_t to)
{
    struct wait_node *nodes = graph->nodes.items;
    VEC_PUSH(&graph->edges, (struct wait_edge){ from, to, nodes[from].first_out, nodes[to].first_in });
    nodes[from].first_out = nodes[to].first_in = (uint32_t)graph->edges.count;
    nodes[from].unreleased++;
}

void wait_graph_release(struct wait_graph *graph, uint32_t node)
{
    if (wait_graph_is_released(graph, node))
        return;
    node_list pending = { 0 };
    graph->nodes.items[node].is_released = true;
    VEC_PUSH(&pending, node);
    while (pending.count) {
        uint32_t released = pending.items[--pending.count];
        EACH_EDGE(edge, graph, released, in) {
            struct wait_node *waiter = &graph->nodes.items[edge->from];
            if (!waiter->is_released && (--waiter->unreleased == 0 || !waiter->needs_all)) {
                waiter->is_released = true;
                VEC_PUSH(&pending, edge->from);
            }
        }
    }
    VEC_FREE(&pending);
}

struct step {
    uint32_t node, link;
};

/* Lists the nodes in the order that a depth-first search leaves them. */
static void list_by_finish(const struct wait_graph *graph, node_list *order)
{
    AUTO(free) bool *is_seen = xcalloc(graph->nodes.count + 1, sizeof *is_seen);
    VEC(struct step) path = { 0 };
    for (uint32_t start = 0; start < graph->nodes.count; start++) {
        for (uint32_t next = start;;) {
            if (!is_seen[next] && !wait_graph_is_released(graph, next))
                VEC_PUSH(&path, (struct step){ next, graph->nodes.items[next].first_out });
            is_seen[next] = true;
            while (path.count && !path.items[path.count - 1].link)
                VEC_PUSH(order, path.items[--path.count].node);
            if (!path.count)
                break;
            const struct wait_edge *edge = edge_at(graph, path.items[path.count - 1].link);
            path.items[path.count - 1].link = edge->next_out;
            next = edge->to;
        }
    }
    VEC_FREE(&path);
}

/* Kosaraju's algorithm. Gives each unreleased node the number of its strongly connected component, from 1.
 * `members` lists them by that number, and edges lead only to the same or a higher one. */
static uint32_t *find_components(const struct wait_graph *graph, node_list *members)
{
    uint32_t *component = xcalloc(graph->nodes.count + 1, sizeof *component), count = 0;
    node_list order = { 0 };
    list_by_finish(graph, &order);
    for (size_t done = 0; order.count;) {
        uint32_t start = order.items[--order.count];
        if (component[start])
            continue;
        component[start] = ++count;
        for (VEC_PUSH(members, start); done < members->count; done++) {
            EACH_EDGE(edge, graph, members->items[done], in) {
                if (!component[edge->from] && !wait_graph_is_released(graph, edge->from)) {
                    component[edge->from] = count;
                    VEC_PUSH(members, edge->from);
                }
            }
        }
    }
    VEC_FREE(&order);
    return component;
}

static bool has_edge_to_itself(const struct wait_graph *graph, uint32_t node)
{
    EACH_EDGE(edge, graph, node, out) {
        if (edge->to == node)
            return true;
    }
    return false;
}

void wait_graph_find_cores(const struct wait_graph *graph, struct rankset *cyclic, struct rankset *ends)
{
    node_list members = { 0 };
    AUTO(free) uint32_t *component = find_components(graph, &members);
    AUTO(free) struct summary {
        uint32_t ranks;
        bool leads_to_rank;
    } *summaries = xcalloc(graph->nodes.count + 1, sizeof *summaries);
    while (members.count) {
        uint32_t node = members.items[--members.count];
        struct summary *own = &summaries[component[node]];
        own->ranks += node < graph->rank_count;
        EACH_EDGE(edge, graph, node, out) {
            const struct summary *next = &summaries[component[edge->to]];
            own->leads_to_rank |= next != own && (next->ranks || next->leads_to_rank);
        }
    }
    for (uint32_t rank = 0; rank < graph->rank_count; rank++) {
        if (!component[rank])
            continue;
        if (summaries[component[rank]].ranks > 1 || has_edge_to_itself(graph, rank))
            rankset_add(cyclic, rank);
        else if (!summaries[component[rank]].leads_to_rank)
            rankset_add(ends, rank);
    }
    VEC_FREE(&members);
}

/* Searches breadth first within a component, for `goal`, or if that is `start`, for any other rank. Gives
 * what it found. `parents` gets the way back, as nodes plus 1. */
static uint32_t search(const struct wait_graph *graph, const uint32_t *component, uint32_t start,
                       uint32_t goal, uint32_t *parents)
{
    node_list queue = { 0 };
    uint32_t found = start;
    parents[start] = start + 1;
    VEC_PUSH(&queue, start);
    for (size_t done = 0; done < queue.count && found == start; done++) {
        EACH_EDGE(edge, graph, queue.items[done], out) {
            if (parents[edge->to] || component[edge->to] != component[start])
                continue;
            parents[edge->to] = edge->from + 1;
            VEC_PUSH(&queue, edge->to);
            /* Edges come latest first, so the last one found is the lowest rank. */
            if (goal == start ? edge->to < graph->rank_count : edge->to == goal)
                found = edge->to;
        }
    }
    VEC_FREE(&queue);
    return found;
}

json_t *wait_graph_cycle(const struct wait_graph *graph, uint32_t rank)
{
    node_list members = { 0 }, back = { 0 };
    size_t count = graph->nodes.count;
    AUTO(free) uint32_t *component = find_components(graph, &members);
    AUTO(free) uint32_t *parents = xcalloc(2 * count, sizeof *parents);
    uint32_t second = search(graph, component, rank, rank, parents + count);
    search(graph, component, second, rank, parents);
    for (uint32_t node = rank; node != second;) {
        node = parents[node] - 1;
        if (node < graph->rank_count)
            VEC_PUSH(&back, node);
    }
    json_t *cycle = json_pack("[i]", (int)rank);
    if (!cycle)
        out_of_memory();
    while (back.count)
        json_array_append_new(cycle, json_integer(back.items[--back.count]));
    VEC_FREE(&members);
    VEC_FREE(&back);
    return cycle;
}

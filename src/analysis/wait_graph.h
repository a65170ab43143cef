/* A graph of what waits for what. A node needs all or any of the nodes that its edges lead to. The first
 * nodes are the ranks, and the rest stand for sets of them, so that many can wait for many with few edges. A
 * zeroed graph is empty. Everything takes linear time and no recursion. */
#pragma once

#include "base/json.h"

struct wait_node {
    uint32_t first_out, first_in; /* an edge's index plus 1, or 0 */
    uint32_t unreleased;          /* edges out */
    bool needs_all, is_released;
};

struct wait_edge {
    uint32_t from, to, next_out, next_in;
};

struct wait_graph {
    uint32_t rank_count;
    VEC(struct wait_node) nodes;
    VEC(struct wait_edge) edges;
};

void wait_graph_deinit(struct wait_graph *graph);
DEFINE_AUTO_STRUCT(wait_graph_deinit, struct wait_graph)

uint32_t wait_graph_add(struct wait_graph *graph, bool needs_all);
/* Not after a release. */
void wait_graph_link(struct wait_graph *graph, uint32_t from, uint32_t to);

/* Says that a node can go on, and with it all that then have what they need. */
void wait_graph_release(struct wait_graph *graph, uint32_t node);

static inline bool wait_graph_is_released(const struct wait_graph *graph, uint32_t node)
{
    return graph->nodes.items[node].is_released;
}

/* These two ignore released nodes. */

/* Adds the ranks that are in cycles to `cyclic`, and the others that wait for no rank to `ends`. A rank that
 * is among those that it waits for makes no cycle by that, but one with an edge to itself does. */
void wait_graph_find_cores(const struct wait_graph *graph, struct rankset *cyclic, struct rankset *ends);
/* A list of ranks from `rank`, which is in a cycle, round to it. */
NEVER_NULL json_t *wait_graph_cycle(const struct wait_graph *graph, uint32_t rank);

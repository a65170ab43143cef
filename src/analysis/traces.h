/* The hits of each tracepoint and watchpoint, by visit, with each expression's numbers as a series. */
#pragma once

#include "analysis/spread.h"

enum {
    TRACE_MOST_LINES = 6
};

struct trace_sample {
    int64_t visit;
    double least, most;               /* over the ranks; NaN if none has a number */
    double of_rank[TRACE_MOST_LINES]; /* for each of the trace's ranks, if it has so few; else NaN */
    bool has_nan;
};

struct trace_column {
    const char *name;
    VEC(struct trace_sample) samples; /* by visit; only those with a number or a NaN */
};

struct trace_hit {
    const json_t *event;
    int64_t visit;
    bool has_odd, has_nan;
    bool is_shown;
};

struct trace {
    const json_t *first; /* in time */
    struct rankset *ranks;
    VEC(struct trace_hit) hits; /* by visit */
    VEC(struct trace_column) columns;
    const json_t *first_nan; /* in time, or NULL */
};

typedef VEC(struct trace) traces;

/* `events` must outlive `list`, which starts zeroed. About `most_shown` hits of each trace are marked as
 * shown: the first, the last, and the first few with a NaN or an odd rank. */
void traces_read(const json_t *events, size_t most_shown, traces *list);
void traces_deinit(traces *list);
DEFINE_AUTO_STRUCT(traces_deinit, traces)

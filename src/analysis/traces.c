#include "analysis/traces.h"

#include <math.h>

#include "analysis/debrief.h"
#include "base/intern.h"

enum {
    MOST_NOTABLE = 3
};

void traces_deinit(traces *list)
{
    VEC_EACH(trace, list) {
        VEC_EACH(column, &trace->columns)
            VEC_FREE(&column->samples);
        VEC_FREE(&trace->columns);
        VEC_FREE(&trace->hits);
        rankset_destroy(trace->ranks);
    }
    VEC_FREE(list);
}

static double number_on(const struct variable *variable, uint32_t rank)
{
    VEC_EACH(variant, &variable->variants)
        if (variant->is_number && rankset_has(variant->ranks, rank))
            return variant->number;
    return NAN;
}

static void add_sample(struct trace_column *column, const struct trace *trace, int64_t visit,
                       const struct variable *variable)
{
    bool has_nan = rankset_count(variable->nan) > 0;
    if (!variable->least && !has_nan)
        return;
    /* Ranks that came by different callers have one visit in several events. */
    if (!column->samples.count || column->samples.items[column->samples.count - 1].visit != visit) {
        struct trace_sample *added = VEC_PUSH(&column->samples, (struct trace_sample){ .visit = visit });
        added->least = added->most = NAN;
        for (size_t i = 0; i < TRACE_MOST_LINES; i++)
            added->of_rank[i] = NAN;
    }
    struct trace_sample *sample = &column->samples.items[column->samples.count - 1];
    sample->has_nan |= has_nan;
    if (!variable->least)
        return;
    sample->least = fmin(sample->least, variable->least->number);
    sample->most = fmax(sample->most, variable->most->number);
    if (rankset_count(trace->ranks) > TRACE_MOST_LINES)
        return;
    double *number = sample->of_rank;
    RANKSET_EACH(rank, trace->ranks) {
        *number = fmax(*number, number_on(variable, rank));
        number++;
    }
}

static void read_hit(struct trace *trace, struct intern *names, struct trace_hit *hit)
{
    AUTO(variables_deinit) variables list = { 0 };
    variables_read(json_object_get(hit->event, "values"), &list);
    VEC_EACH(variable, &list) {
        bool is_new;
        uint32_t column = intern_add(names, span_of(variable->name), &is_new);
        if (is_new)
            VEC_PUSH(&trace->columns, (struct trace_column){ .name = variable->name });
        add_sample(&trace->columns.items[column], trace, hit->visit, variable);
        hit->has_odd |= rankset_count(variable->odd) > 0;
        hit->has_nan |= rankset_count(variable->nan) > 0;
    }
    if (hit->has_nan && (!trace->first_nan ||
                         json_number_at(hit->event, "seconds") < json_number_at(trace->first_nan, "seconds")))
        trace->first_nan = hit->event;
}

/* The hit before a notable one shows what changed. */
static void choose_hits(struct trace *trace, size_t most)
{
    size_t count = trace->hits.count, odd = 0, nan = 0;
    for (size_t i = 0; i < count; i++) {
        struct trace_hit *hit = &trace->hits.items[i];
        bool is_notable = hit->has_nan ? nan++ < MOST_NOTABLE : hit->has_odd && odd++ < MOST_NOTABLE;
        hit->is_shown = is_notable || i < most - most / 2 || count - i <= most / 2;
        if (is_notable && i)
            hit[-1].is_shown = true;
    }
}

static int compare_visits(const void *left, const void *right)
{
    const struct trace_hit *a = left, *b = right;
    if (a->visit != b->visit)
        return COMPARE(a->visit, b->visit);
    return COMPARE(json_number_at(a->event, "seconds"), json_number_at(b->event, "seconds"));
}

static int compare_points(const void *a, const void *b)
{
    return COMPARE(json_integer_at(((const struct trace *)a)->first, "point"),
                   json_integer_at(((const struct trace *)b)->first, "point"));
}

void traces_read(const json_t *events, size_t most_shown, traces *list)
{
    AUTO(intern_deinit) struct intern points = { 0 };
    JSON_EACH(event, events) {
        if (!event_is_traced(event))
            continue;
        bool is_new;
        uint32_t index = intern_add_pair(&points, (uint64_t)json_integer_at(event, "point"),
                                         json_text_at_is(event, "kind", "watchpoint"), &is_new);
        if (is_new)
            VEC_PUSH(list, (struct trace){ .first = event, .ranks = rankset_create() });
        AUTO(rankset_destroy) struct rankset *ranks = json_ranks_at(event, "ranks");
        rankset_add_all(list->items[index].ranks, ranks);
        VEC_PUSH(&list->items[index].hits,
                 (struct trace_hit){ .event = event, .visit = json_integer_at(event, "visit") });
    }
    VEC_SORT(list, compare_points);
    VEC_EACH(trace, list) {
        AUTO(intern_deinit) struct intern names = { 0 };
        VEC_SORT(&trace->hits, compare_visits);
        VEC_EACH(hit, &trace->hits)
            read_hit(trace, &names, hit);
        choose_hits(trace, most_shown);
    }
}

#include "merge/events.h"

#include "base/clock.h"
#include "base/groups.h"

enum {
    BLOCK_BYTES = 4 * 1024 * 1024
};

struct held_event {
    uint64_t realtime_ns;
    size_t arrival;
    uint32_t shape;       /* INTERN_ABSENT unless it is joined from pieces */
    struct buffer pieces; /* spans of JSON: the whole event, or the pieces without their shape */
};

static const char *const own_keys[] = { "ranks", "visit", "values" };

void events_deinit(struct events *events)
{
    VEC_EACH(held, &events->list)
        buffer_deinit(&held->pieces);
    VEC_FREE(&events->list);
    VEC_FREE(&events->by_visit);
    intern_deinit(&events->shapes);
    json_decref(events->shape_values);
    intern_deinit(&events->visits);
}

static struct held_event *hold(struct events *events, uint64_t realtime_ns, uint32_t shape)
{
    return VEC_PUSH(&events->list, (struct held_event){ realtime_ns, events->list.count, shape, { 0 } });
}

/* Moves the keys that differ between a point's hits out of `event`. */
static json_t *take_own_keys(json_t *event)
{
    json_t *own = json_object();
    for (size_t i = 0; i < ARRAY_LEN(own_keys); i++) {
        json_object_set(own, own_keys[i], json_object_get(event, own_keys[i]));
        json_object_del(event, own_keys[i]);
    }
    return own;
}

static void add_piece(struct events *events, uint64_t realtime_ns, json_t *event)
{
    AUTO(json_decref) json_t *piece = take_own_keys(event);
    AUTO(buffer_deinit) struct buffer text = { 0 };
    bool is_new;
    json_put(&text, event);
    uint32_t shape = intern_add(&events->shapes, buffer_span(&text), &is_new);
    if (!events->shape_values)
        events->shape_values = json_array();
    if (is_new)
        json_array_append(events->shape_values, event);

    uint32_t visit =
        intern_add_pair(&events->visits, shape, (uint64_t)json_integer_at(piece, "visit"), &is_new);
    if (is_new)
        VEC_PUSH(&events->by_visit, hold(events, realtime_ns, shape)->arrival);
    struct held_event *held = &events->list.items[events->by_visit.items[visit]];
    held->realtime_ns = min_u64(held->realtime_ns, realtime_ns);
    buffer_resize(&text, 0);
    json_put(&text, piece);
    buffer_put_span(&held->pieces, buffer_span(&text));
}

void events_add(struct events *events, uint64_t realtime_ns, struct span json)
{
    AUTO(json_decref) json_t *event = json_parse(json);
    const char *kind = json_text_at(event, "kind");
    if (!kind) {
        events->malformed_count++;
        return;
    }
    events->last_ns = max_u64(events->last_ns, realtime_ns);
    events->has_failure |= text_equal(kind, "signal") || text_equal(kind, "abort");
    events->has_ended_job |= json_is_true_at(event, "ended_job");
    if (text_equal(kind, "tracepoint") || text_equal(kind, "watchpoint"))
        add_piece(events, realtime_ns, event);
    else
        buffer_put_span(&hold(events, realtime_ns, INTERN_ABSENT)->pieces, json);
}

/* `names` numbers the values' names, so that the joined list can keep the order of the user's expressions. */
static void group_values(const json_t *piece, struct groups *values, struct intern *names)
{
    JSON_EACH(value, json_object_get(piece, "values"))
    {
        if (!json_is_object(value))
            continue;
        AUTO(rankset_destroy)
        struct rankset *ranks = json_ranks_at(json_object_get(value, "ranks") ? value : piece, "ranks");
        json_object_del(value, "ranks");
        intern_add(names, span_of(json_text_at(value, "name")), NULL);
        groups_add_ranks(values, ranks, json_incref(value));
    }
}

static json_t *list_values(struct groups *values, const struct intern *names)
{
    AUTO(json_decref) json_t *by_name = json_array();
    for (size_t i = 0; i < intern_count(names); i++)
        json_array_append_new(by_name, json_array());
    groups_sort(values);
    VEC_EACH(group, &values->list) {
        json_t *value = json_copy(group->value);
        json_object_set_new(value, "ranks", json_of_ranks(group->ranks));
        json_array_append_new(
            json_array_get(by_name, intern_find(names, span_of(json_text_at(value, "name")))), value);
    }
    json_t *list = json_array();
    JSON_EACH(named, by_name)
    json_array_extend(list, named);
    return list;
}

static json_t *join(const struct held_event *held)
{
    AUTO(rankset_destroy) struct rankset *ranks = rankset_create();
    AUTO(groups_deinit) struct groups values = { 0 };
    AUTO(intern_deinit) struct intern names = { 0 };
    json_t *event = json_object();
    for (struct cursor c = cursor_over(held->pieces.data, held->pieces.size); cursor_left(&c);) {
        AUTO(json_decref) json_t *piece = json_parse(cursor_span(&c));
        AUTO(rankset_destroy) struct rankset *own = json_ranks_at(piece, "ranks");
        rankset_add_all(ranks, own);
        group_values(piece, &values, &names);
        json_object_set_new(event, "visit", json_integer(json_integer_at(piece, "visit")));
    }
    json_object_set_new(event, "ranks", json_of_ranks(ranks));
    json_object_set_new(event, "values", list_values(&values, &names));
    return event;
}

/* `firsts` has, for each shape, 1 more than the index of the first event that was stored with it. */
static json_t *event_to_store(const struct events *events, size_t index, size_t *firsts)
{
    const struct held_event *held = &events->list.items[index];
    if (held->shape == INTERN_ABSENT) {
        struct cursor c = cursor_over(held->pieces.data, held->pieces.size);
        return json_parse(cursor_span(&c));
    }
    json_t *event = join(held);
    if (firsts[held->shape]) {
        json_object_set_new(event, "like", json_integer((json_int_t)firsts[held->shape] - 1));
    } else {
        json_object_update_missing(event, json_array_get(events->shape_values, held->shape));
        firsts[held->shape] = index + 1;
    }
    return event;
}

static int compare_times(const void *left, const void *right)
{
    const struct held_event *a = left, *b = right;
    return a->realtime_ns != b->realtime_ns ? COMPARE(a->realtime_ns, b->realtime_ns)
                                            : COMPARE(a->arrival, b->arrival);
}

bool events_store(struct events *events, struct run *run, struct error *err)
{
    AUTO(free) size_t *firsts = xcalloc(intern_count(&events->shapes), sizeof *firsts);
    AUTO(buffer_deinit) struct buffer lines = { 0 };
    VEC_SORT(&events->list, compare_times);
    for (size_t i = 0; i < events->list.count; i++) {
        AUTO(json_decref) json_t *event = event_to_store(events, i, firsts);
        uint64_t us = excess_u64(events->list.items[i].realtime_ns, run_job(run)->started_ns) / NS_PER_US;
        json_object_set_new(event, "seconds", json_real((double)us / 1e6));
        json_put(&lines, event);
        buffer_puts(&lines, "\n");
        if (lines.size < BLOCK_BYTES && i + 1 < events->list.count)
            continue;
        if (!run_add_events(run, buffer_span(&lines), err))
            return false;
        buffer_resize(&lines, 0);
    }
    return true;
}

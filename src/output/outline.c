#include "output/outline.h"

#include "base/intern.h"

enum {
    LAST_SHOWN = 3,
    LARGEST_TOP = 100000000 /* so that a multiple of it does not overflow */
};

/* Events of one kind and cause, or of one breakpoint. */
struct sort {
    const json_t *example;
    size_t count, seen, left_out;
};

typedef VEC(struct sort) sorts;

static struct sort *sort_of(sorts *all, struct intern *keys, const json_t *event)
{
    bool is_new;
    AUTO(free)
    char *key = xasprintf("%s %lld", wording_kind(event), (long long)json_integer_at(event, "point"));
    uint32_t index = intern_add(keys, span_of(key), &is_new);
    return is_new ? VEC_PUSH(all, (struct sort){ .example = event }) : &all->items[index];
}

static void count_left_out(struct outline *outline, const struct sort *sort)
{
    const char *label = json_text_at(sort->example, "label");
    if (sort->left_out)
        words_addf(&outline->events_left_out, "%s%s%s: %s of %s are left out; --top N shows more.",
                   wording_kind(sort->example), label ? " " : "", label ? label : "",
                   phrase_count(sort->left_out).text, phrase_plural(sort->count, "event").text);
}

static void choose_events(struct outline *outline)
{
    const struct debrief *debrief = outline->debrief;
    sorts all = { 0 };
    AUTO(intern_deinit) struct intern keys = { 0 };
    JSON_EACH(event, debrief->events)
        if (!event_is_traced(event))
            sort_of(&all, &keys, event)->count++;
    if (debrief->verdict)
        VEC_PUSH(&outline->events, debrief->verdict);
    JSON_EACH(event, debrief->events) {
        if (event_is_traced(event))
            continue;
        struct sort *sort = sort_of(&all, &keys, event);
        bool is_shown = outline_shows(sort->seen++, sort->count, outline->most_rows);
        if (event != debrief->verdict && is_shown)
            VEC_PUSH(&outline->events, event);
        sort->left_out += event != debrief->verdict && !is_shown;
    }
    VEC_EACH(sort, &all)
        count_left_out(outline, sort);
    VEC_FREE(&all);
}

static void choose_output(struct outline *outline)
{
    const struct debrief *debrief = outline->debrief;
    AUTO(rankset_destroy) struct rankset *own = outline_own_ranks(debrief->verdict), *rest = rankset_create();
    for (int wants_own = 1; wants_own >= 0; wants_own--) {
        VEC_EACH(printed, &debrief->output) {
            if (ranks_overlap(printed->ranks, own) != wants_own)
                continue;
            if (outline->output.count < 2 * outline->most_rows)
                VEC_PUSH(&outline->output, printed);
            else
                rankset_add_all(rest, printed->ranks);
        }
    }
    if (rankset_count(rest))
        outline->output_left_out =
            xasprintf("Output of %s is left out; --ranks or --top N shows it.", wording_ranks(rest).text);
}

bool outline_init(struct outline *outline, const struct debrief *debrief, size_t most_rows, struct error *err)
{
    outline->debrief = debrief;
    outline->most_rows = min_u64(most_rows, LARGEST_TOP);
    outline->sources.run = debrief->run;
    choose_events(outline);
    choose_output(outline);
    traces_read(debrief->events, 2 * outline->most_rows, &outline->traces);
    return sources_read_all(&outline->sources, err);
}

void outline_deinit(struct outline *outline)
{
    VEC_FREE(&outline->events);
    words_deinit(&outline->events_left_out);
    traces_deinit(&outline->traces);
    VEC_FREE(&outline->output);
    free(outline->output_left_out);
    sources_deinit(&outline->sources);
}

struct excerpt outline_excerpt(const struct outline *outline, const json_t *place, uint32_t reach)
{
    return sources_excerpt(&outline->sources, json_text_at(place, "file"),
                           (uint64_t)json_integer_at(place, "line"), reach);
}

struct rankset *outline_own_ranks(const json_t *event)
{
    bool is_plain = json_text_at_is(event, "kind", "snapshot") && !json_text_at_is(event, "cause", "stall");
    return json_ranks_at(is_plain ? NULL : event, "ranks");
}

static size_t last_shown(size_t most)
{
    return min_u64(LAST_SHOWN, most / 2);
}

bool outline_shows(size_t index, size_t count, size_t most)
{
    return index < most - last_shown(most) || count - index <= last_shown(most);
}

size_t outline_gap(size_t index, size_t count, size_t most)
{
    return index == most - last_shown(most) ? excess_u64(count, most) : 0;
}

bool outline_next_line(struct span *text, struct span *line)
{
    if (!text->size)
        return false;
    const char *start = text->data, *newline = memchr(start, '\n', text->size);
    size_t length = newline ? (size_t)(newline - start) : text->size, taken = length + (newline != NULL);
    *line = (struct span){ start, length - (length && start[length - 1] == '\r') };
    *text = (struct span){ start + taken, text->size - taken };
    return true;
}

size_t outline_count_lines(struct span text)
{
    size_t count = 0;
    for (struct span line; outline_next_line(&text, &line);)
        count++;
    return count;
}

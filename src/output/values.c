#include "output/values.h"

#include <inttypes.h>

enum {
    MOST_HIT_ROWS = 4,
    EXAMPLES = 2
};

static const char *mark_of(const struct variant *variant)
{
    return variant->has_nan ? "NaN" : variant->is_odd ? "odd" : "";
}

static struct value_cell cell_of_variant(const struct variant *variant)
{
    char *text =
        variant->before ? xasprintf("%s -> %s", variant->before, variant->text) : xstrdup(variant->text);
    return (struct value_cell){ text, mark_of(variant), !variant->is_missing };
}

/* Six digits are enough for a range of fractions, if they tell its ends apart. */
static char *range_of(const struct variant *least, const struct variant *most, const char *besides)
{
    struct phrase from = phrase_format("%.6g", least->number), to = phrase_format("%.6g", most->number);
    if (least->number == most->number)
        return xasprintf("%s%s", least->text, besides);
    bool may_round = !text_equal(from.text, to.text);
    return xasprintf("%s to %s%s", may_round && strchr(least->text, '.') ? from.text : least->text,
                     may_round && strchr(most->text, '.') ? to.text : most->text, besides);
}

struct value_cell value_cell_of(const struct variable *variable, const struct rankset *ranks)
{
    const struct variant *any = NULL, *least = NULL, *most = NULL;
    size_t count = 0, numbers = 0, missing = 0;
    bool has_nan = false, are_all_odd = true;
    for (size_t i = 0; variable && i < variable->variants.count; i++) {
        const struct variant *variant = &variable->variants.items[i];
        if (!ranks_overlap(variant->ranks, ranks))
            continue;
        any = variant;
        count++;
        missing += variant->is_missing;
        has_nan |= variant->has_nan;
        are_all_odd &= variant->is_odd;
        if (!variant->is_number)
            continue;
        numbers++;
        least = least && least->number <= variant->number ? least : variant;
        most = most && most->number >= variant->number ? most : variant;
    }
    if (count <= 1)
        return any ? cell_of_variant(any) : (struct value_cell){ xstrdup(""), "", false };

    struct value_cell cell = { .mark = has_nan ? "NaN" : are_all_odd ? "odd" : "" };
    const char *besides = has_nan                     ? ", or NaN"
                          : numbers + missing < count ? ", or infinite"
                          : missing                   ? ", or unknown"
                                                      : "";
    if (variable->is_rank)
        cell.text = xstrdup("equals the rank");
    else if (least && variable->least)
        cell.text = range_of(least, most, besides);
    else
        cell.text = xasprintf("%s different values", phrase_count(count).text);
    return cell;
}

void value_rows_deinit(value_rows *rows)
{
    VEC_EACH(row, rows) {
        rankset_destroy(row->ranks);
        free(row->cell.text);
    }
    VEC_FREE(rows);
}

/* Moves the variant's ranks from `rest` to a row of their own. */
static bool take_row(value_rows *rows, struct rankset *rest, const struct variant *variant)
{
    if (!ranks_overlap(variant->ranks, rest))
        return false;
    VEC_PUSH(rows, (struct value_row){ rankset_copy(variant->ranks), cell_of_variant(variant) });
    rankset_remove_all(rest, variant->ranks);
    return true;
}

void value_rows_of(const struct variable *variable, const struct rankset *own, size_t most, value_rows *rows)
{
    struct rankset *rest = rankset_copy(variable->ranks);
    bool are_few = variable->variants.count <= most && !variable->is_rank;
    bool are_own_few = rankset_count(own) <= EXAMPLES && !variable->is_rank;
    size_t marked = 0;
    VEC_EACH(variant, &variable->variants)
        if (are_few || (are_own_few && ranks_overlap(variant->ranks, own)) ||
            (*mark_of(variant) && marked++ < most))
            take_row(rows, rest, variant);
    /* A range stands for numbers, but other values need examples. */
    for (size_t i = 0; !variable->least && i < variable->variants.count && rows->count < EXAMPLES; i++)
        take_row(rows, rest, &variable->variants.items[i]);
    if (rankset_count(rest))
        VEC_PUSH(rows, (struct value_row){ rest, value_cell_of(variable, rest) });
    else
        rankset_destroy(rest);
}

static void clear_sets(struct hit_rows *rows)
{
    VEC_EACH(ranks, &rows->ranks)
        rankset_destroy(*ranks);
    VEC_FREE(&rows->ranks);
}

void hit_rows_deinit(struct hit_rows *rows)
{
    clear_sets(rows);
    variables_deinit(&rows->values);
}

/* Splits each set that has ranks both in and out of `by`. */
static void split_sets(struct hit_rows *rows, const struct rankset *by)
{
    for (size_t i = 0, count = rows->ranks.count; i < count; i++) {
        AUTO(rankset_destroy) struct rankset *inside = rankset_copy(rows->ranks.items[i]);
        rankset_keep_only(inside, by);
        if (!rankset_count(inside) || rankset_count(inside) == rankset_count(rows->ranks.items[i]))
            continue;
        rankset_remove_all(rows->ranks.items[i], inside);
        VEC_PUSH(&rows->ranks, TAKE(inside));
    }
}

static int compare_sets(const void *a, const void *b)
{
    return COMPARE(rankset_next(*(struct rankset *const *)a, 0),
                   rankset_next(*(struct rankset *const *)b, 0));
}

void hit_rows_of(const json_t *event, struct hit_rows *rows)
{
    variables_read(json_object_get(event, "values"), &rows->values);
    VEC_PUSH(&rows->ranks, json_ranks_at(event, "ranks"));
    VEC_EACH(variable, &rows->values)
        for (size_t i = 0; i < variable->variants.count && rows->ranks.count <= MOST_HIT_ROWS; i++)
            split_sets(rows, variable->variants.items[i].ranks);
    if (rows->ranks.count > MOST_HIT_ROWS) {
        clear_sets(rows);
        VEC_PUSH(&rows->ranks, json_ranks_at(event, "ranks"));
        for (size_t i = 0; i < rows->values.count && rows->ranks.count < MOST_HIT_ROWS; i++) {
            split_sets(rows, rows->values.items[i].nan);
            split_sets(rows, rows->values.items[i].odd);
        }
    }
    VEC_SORT(&rows->ranks, compare_sets);
}

struct value_cell hit_rows_cell(const struct hit_rows *rows, size_t row, const char *name)
{
    VEC_EACH(variable, &rows->values)
        if (text_equal(variable->name, name))
            return value_cell_of(variable, rows->ranks.items[row]);
    return value_cell_of(NULL, NULL);
}

char *trace_title(const struct trace *trace)
{
    const char *label = json_text_at(trace->first, "label");
    return xasprintf("%s%s%s", wording_kind(trace->first), label ? " " : "", label ? label : "");
}

static void put_first_nan(struct buffer *text, const json_t *event)
{
    AUTO(variables_deinit) variables list = { 0 };
    variables_read(json_object_get(event, "values"), &list);
    VEC_EACH(variable, &list) {
        if (!rankset_count(variable->nan))
            continue;
        buffer_printf(text, " The first NaN is in %s, at visit %" PRId64 ", on %s.", variable->name,
                      json_integer_at(event, "visit"), wording_ranks(variable->nan).text);
        return;
    }
}

char *trace_describe(const struct trace *trace)
{
    struct buffer text = { 0 };
    size_t visits = 0;
    VEC_EACH(hit, &trace->hits)
        visits += hit == trace->hits.items || hit->visit != hit[-1].visit;
    bool is_watch = json_text_at_is(trace->first, "kind", "watchpoint");
    buffer_printf(&text, "%s on %s", phrase_plural(visits, is_watch ? "change" : "visit").text,
                  wording_ranks(trace->ranks).text);
    if (!is_watch && wording_place_of(trace->first)) {
        AUTO(free) char *place = wording_place(wording_place_of(trace->first));
        buffer_printf(&text, ", in %s", place);
    }
    buffer_puts(&text, ".");
    if (trace->first_nan)
        put_first_nan(&text, trace->first_nan);
    return buffer_take(&text);
}

static bool is_expression(const struct variable *variable)
{
    return variable->kind && text_equal(variable->kind, "expression");
}

static bool are_together(const struct variable *a, const struct variable *b)
{
    return is_expression(a) == is_expression(b) &&
           text_equal(a->function ? a->function : "", b->function ? b->function : "");
}

size_t variables_group_end(const variables *list, size_t from)
{
    size_t end = from;
    while (end < list->count && are_together(&list->items[from], &list->items[end]))
        end++;
    return end;
}

/* Moves `first`, and the variables that belong with it, from `unsorted` to `list`. */
static void move_group(variables *unsorted, struct variable first, variables *list)
{
    size_t kept = 0;
    VEC_EACH(variable, unsorted) {
        if (are_together(variable, &first))
            VEC_PUSH(list, *variable);
        else
            unsorted->items[kept++] = *variable;
    }
    unsorted->count = kept;
}

void variables_by_function(const json_t *values, const struct rankset *own, variables *list)
{
    variables unsorted = { 0 };
    variables_read(values, &unsorted);
    while (unsorted.count) {
        size_t first = 0;
        while (first < unsorted.count && !ranks_overlap(unsorted.items[first].ranks, own))
            first++;
        move_group(&unsorted, unsorted.items[first % unsorted.count], list);
    }
    VEC_FREE(&unsorted);
}

struct phrase variables_title(const variables *list, size_t from, const json_t *frame)
{
    const struct variable *first = &list->items[from];
    const char *function = first->function ? first->function : json_text_at(frame, "function");
    return phrase_format("%s%s%s", is_expression(first) ? "Expressions" : "Arguments and locals",
                         function ? " in " : "", function ? phrase_name(function).text : "");
}

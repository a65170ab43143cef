/* Variables and traces as rows of words, for the text and the HTML report alike. */
#pragma once

#include "analysis/traces.h"
#include "output/wording.h"

/* What some ranks have in a variable. */
struct value_cell {
    char *text;       /* the value, or "1 to 9", or "12 different values" */
    const char *mark; /* "NaN", "odd" or "" */
    bool is_plain;    /* the text is the program's value, and not sonde's words */
};

/* `variable` may be NULL. The caller owns the text. */
struct value_cell value_cell_of(const struct variable *variable, const struct rankset *ranks);

struct value_row {
    struct rankset *ranks;
    struct value_cell cell;
};

typedef VEC(struct value_row) value_rows;

void value_rows_deinit(value_rows *rows);
DEFINE_AUTO_STRUCT(value_rows_deinit, value_rows)

/* A row for each value, if there are at most `most`. Otherwise rows for those of the `own` ranks and the odd
 * ones, and one for the rest. */
void value_rows_of(const struct variable *variable, const struct rankset *own, size_t most, value_rows *rows);

/* A hit's ranks, in a few sets that are each worth a row of its trace's table. */
struct hit_rows {
    variables values;
    VEC(struct rankset *) ranks;
};

void hit_rows_deinit(struct hit_rows *rows);
DEFINE_AUTO_STRUCT(hit_rows_deinit, struct hit_rows)

void hit_rows_of(const json_t *event, struct hit_rows *rows);
struct value_cell hit_rows_cell(const struct hit_rows *rows, size_t row, const char *name);

/* "Tracepoint heat.c:42,i". The caller owns these. */
NEVER_NULL char *trace_title(const struct trace *trace);
/* Sentences on where it is, how often it was hit, and its first NaN. */
NEVER_NULL char *trace_describe(const struct trace *trace);

/* Reads an event's values, with each function's together, and the function of the `own` ranks first. */
void variables_by_function(const json_t *values, const struct rankset *own, variables *list);
/* Where the function's variables that start at `from` end. */
size_t variables_group_end(const variables *list, size_t from);
/* "Arguments and locals in relax". `frame` names the function where the values do not, and may be NULL. */
struct phrase variables_title(const variables *list, size_t from, const json_t *frame);

/* How each variable's value is spread across ranks, and which ranks stand out.
 *
 * Ranks are odd if they are few (one, or up to a tenth) and either differ where all the rest agree, or lie
 * far from the rest's numbers, or alone have a NaN, an infinity or a null pointer. A number that follows from
 * the rank has no odd ranks. Addresses differ between processes and mean nothing, so values that differ only
 * in them count as one. */
#pragma once

#include "base/json.h"

/* One distinct value. */
struct variant {
    char *text;         /* with "0x..." for addresses that differ among its ranks */
    const char *before; /* a watchpoint's old value, or NULL */
    struct rankset *ranks;
    uint64_t rank_count;
    double number;
    bool is_number; /* and finite */
    bool is_missing, is_null, is_infinite, has_nan, is_odd;
};

/* Its strings, all but `name` NULL if unknown, point into the JSON that it was made from. */
struct variable {
    const char *name, *function, *type, *kind;
    VEC(struct variant) variants; /* by lowest rank; never empty */
    struct rankset *ranks, *odd, *nan;
    size_t distinct;                    /* missing values aside */
    const struct variant *least, *most; /* NULL unless it is numeric */
    bool is_rank;                       /* on each of several ranks it equals the rank */
};

typedef VEC(struct variable) variables;

void variables_deinit(variables *list);
DEFINE_AUTO_STRUCT(variables_deinit, variables)

/* From an event's "values", in the order first seen. `list` starts zeroed. */
void variables_read(const json_t *values, variables *list);

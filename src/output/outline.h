/* What a debugging run's text or HTML report shows, and in which order. A run can have thousands of events
 * and of outputs, so only some are shown, and the rest are counted. */
#pragma once

#include "analysis/traces.h"
#include "output/source.h"
#include "output/wording.h"

struct outline {
    const struct debrief *debrief;
    size_t most_rows;           /* --top, to which every limit is proportional */
    VEC(const json_t *) events; /* the verdict, and then by time; no tracepoint or watchpoint */
    words events_left_out;      /* sentences */
    traces traces;
    VEC(const struct printed *) output; /* the verdict's ranks first */
    char *output_left_out;              /* a sentence, or NULL */
    struct sources sources;
};

/* Shows about `most_rows` events of each sort and outputs, and twice as many hits. `outline` starts zeroed;
 * release it even on failure. Fails if a block of the run is damaged. */
MUST_USE bool outline_init(struct outline *outline, const struct debrief *debrief, size_t most_rows,
                           struct error *err);
void outline_deinit(struct outline *outline);
DEFINE_AUTO_STRUCT(outline_deinit, struct outline)

/* The lines within `reach` of a place, which may be NULL. */
struct excerpt outline_excerpt(const struct outline *outline, const json_t *place, uint32_t reach);

/* The ranks that an event is about, which are none for a plain snapshot. The caller owns the result. */
NEVER_NULL struct rankset *outline_own_ranks(const json_t *event);

/* Whether to show an item of a list that is cut to about `most`: the first do, and the last few. */
bool outline_shows(size_t index, size_t count, size_t most);
/* How many items are left out from `index` on, if it is the first of them; else 0. */
size_t outline_gap(size_t index, size_t count, size_t most);

/* The next line of `text`, without its ending. False at the end. */
MUST_USE bool outline_next_line(struct span *text, struct span *line);
size_t outline_count_lines(struct span text);

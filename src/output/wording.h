/* The words that a debugging run's text and HTML reports share. They hold the user's text as it is, so each
 * form must still make them safe. The caller owns every string that is not const. */
#pragma once

#include "analysis/debrief.h"
#include "output/phrases.h"

/* One sentence, with no full stop, on how the job went. */
NEVER_NULL char *wording_verdict(const struct debrief *debrief);
/* The same for an event. */
NEVER_NULL char *wording_event(const json_t *event);
/* "Crash", "Deadlock", "Snapshot". */
const char *wording_kind(const json_t *event);
/* "4 ranks on 1 node, 2.31 s, exit status 139" */
NEVER_NULL char *wording_run(const struct debrief *debrief);
/* Adds sentences on what else the event knows: its detail, host, and ranks that are missing from it. */
void wording_facts(const struct debrief *debrief, const json_t *event, words *facts);

/* "rank 3" or "ranks 0-3,8", cut if long. */
struct phrase wording_ranks(const struct rankset *ranks);
struct phrase wording_ranks_at(const json_t *object, const char *key);
/* The same without the noun. */
struct phrase wording_bare_ranks(const struct rankset *ranks);

/* A frame's or a place's function, or what stands for it. */
struct phrase wording_function(const json_t *frame);
/* "solver.c:42", or else its binary, or empty. */
struct phrase wording_line(const json_t *frame);
/* "relax at solver.c:42" */
NEVER_NULL char *wording_place(const json_t *place);

/* The event's place in the user's code, or NULL. */
const json_t *wording_place_of(const json_t *event);

const char *wording_stream(uint32_t stream);

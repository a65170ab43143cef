/* Numbers and names as a reader wants them. */
#pragma once

#include "analysis/outlier.h"
#include "analysis/trust.h"

/* Returned by value, so that a call can stand in an argument list: phrase_count(n).text. */
struct phrase {
    char text[160];
};

/* Cut if it is too long. */
PRINTF_LIKE(1) struct phrase phrase_format(const char *format, ...);

struct phrase phrase_count(uint64_t count);                    /* 12,345 */
struct phrase phrase_bytes(uint64_t bytes);                    /* 1.20 MB */
struct phrase phrase_seconds(double seconds);                  /* 340 ms */
struct phrase phrase_percent(double share);                    /* 12.3% */
struct phrase phrase_plural(uint64_t count, const char *noun); /* 2 ranks */

/* Local time, as ctime writes it. */
struct phrase phrase_date(uint64_t realtime_ns);

/* Without its parameters, and with long template arguments cut. */
struct phrase phrase_name(const char *function);
struct phrase phrase_function(const struct run *run, uint32_t function);
/* solver.c:42, or empty if there is no line. */
struct phrase phrase_line(const struct run *run, uint32_t file, uint32_t line);

extern const char *const activity_labels[ACTIVITY_COUNT];

/* Appends a sentence, with no newline. */
void put_outlier(struct buffer *out, const struct profile *profile, const struct outlier *outlier);

/* Appends text from the user's program or files, with tabs as spaces. Bytes that are not UTF-8 become '?',
 * and so do control characters, which could take over a terminal. */
void put_printable(struct buffer *out, struct span text);

/* Appends `text`, printable, in lines of at most about 100 columns. The first starts with `lead`, and the
 * others with as many spaces. */
void put_paragraph(struct buffer *out, const char *lead, const char *text);

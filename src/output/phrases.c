#include "output/phrases.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

enum {
    PARAGRAPH_COLUMNS = 100,
    LONG_NAME = 60,
    LONGEST_NAME = 72,
    TAB_COLUMNS = 4
};

const char *const activity_labels[ACTIVITY_COUNT] = { "Compute", "MPI", "I/O", "Sleep" };

struct phrase phrase_format(const char *format, ...)
{
    struct phrase result;
    va_list args;
    va_start(args, format);
    vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

struct phrase phrase_count(uint64_t count)
{
    return count < 1000 ? phrase_format("%" PRIu64, count)
                        : phrase_format("%s,%03u", phrase_count(count / 1000).text, (unsigned)(count % 1000));
}

static struct phrase three_figures(double value, const char *unit)
{
    return phrase_format("%.*f %s", (value < 9.995) + (value < 99.95), value, unit);
}

struct phrase phrase_bytes(uint64_t bytes)
{
    static const char *const units[] = { "kB", "MB", "GB", "TB", "PB", "EB" };
    if (bytes < 1000)
        return phrase_format("%" PRIu64 " B", bytes);
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1000;
    return three_figures(value, units[unit]);
}

struct phrase phrase_seconds(double seconds)
{
    if (seconds <= 0)
        return phrase_format("0");
    if (seconds < 0.9995e-3)
        return three_figures(seconds * 1e6, "us");
    return seconds < 0.9995 ? three_figures(seconds * 1e3, "ms") : three_figures(seconds, "s");
}

struct phrase phrase_percent(double share)
{
    return phrase_format("%.1f%%", 100 * share);
}

struct phrase phrase_plural(uint64_t count, const char *noun)
{
    return phrase_format("%s %s%s", phrase_count(count).text, noun,
                         count == 1                  ? ""
                         : text_ends_with(noun, "s") ? "es"
                                                     : "s");
}

struct phrase phrase_date(uint64_t realtime_ns)
{
    struct phrase when = { "" };
    struct tm local;
    time_t seconds = (time_t)(realtime_ns / NS_PER_S);
    if (localtime_r(&seconds, &local))
        strftime(when.text, sizeof when.text, "%a %b %e %H:%M:%S %Y", &local);
    return when;
}

/* The length of the group in brackets that starts `text`, or 0 if it is never closed. */
static size_t group_length(const char *text, char closing)
{
    int depth = 0;
    for (size_t i = 0; text[i]; i++) {
        depth += (text[i] == text[0]) - (text[i] == closing);
        if (depth == 0)
            return i + 1;
    }
    return 0;
}

/* Drops a function's parameters, and the return type that a template's name starts with. With `is_terse`,
 * also its template arguments. Brackets that are part of a name stay. */
static char *shorten(const char *name, bool is_terse)
{
    struct buffer result = { 0 };
    bool may_be_return_type = strchr(name, '<') && strchr(name, '(');
    while (*name) {
        const char *before = buffer_text(&result), *last_scope = strrchr(before, ':');
        bool in_operator = text_starts_with(last_scope ? last_scope + 1 : before, "operator");
        bool is_operators_own = text_ends_with(before, "operator") || text_ends_with(before, "operator<");
        const char *closing = is_operators_own ? NULL : strchr("()<>{}[]", *name);
        size_t length = closing && strchr("(<{[", *name) ? group_length(name, closing[1]) : 0;

        if (length && *name == '(' && !text_starts_with(name, "(anonymous namespace)")) {
            name += length + (text_starts_with(name + length, " const") ? strlen(" const") : 0);
            may_be_return_type = false;
            continue;
        }
        if (length && *name == '<' && is_terse)
            buffer_puts(&result, "<...>");
        else if (*name == ' ' && may_be_return_type && !in_operator)
            buffer_resize(&result, 0);
        else
            buffer_append(&result, name, length ? length : 1);
        name += length ? length : 1;
    }
    return buffer_take(&result);
}

struct phrase phrase_name(const char *function)
{
    AUTO(free) char *bare = shorten(function, false);
    AUTO(free) char *name = shorten(function, strlen(bare) > LONG_NAME);
    /* The end of a name says the most. */
    size_t excess = excess_u64(strlen(name), LONGEST_NAME);
    return phrase_format("%s%s", excess ? "..." : "", name + excess);
}

struct phrase phrase_function(const struct run *run, uint32_t function)
{
    const struct run_function *row = &run->functions.items[function];
    return row->has_symbol ? phrase_name(row->name) : phrase_format("%s", row->name);
}

struct phrase phrase_line(const struct run *run, uint32_t file, uint32_t line)
{
    if (file == RUN_NONE || !line)
        return (struct phrase){ "" };
    return phrase_format("%.120s:%u", path_base(run->files.items[file].path), line);
}

void put_outlier(struct buffer *out, const struct profile *profile, const struct outlier *outlier)
{
    static const char *const verbs[ACTIVITY_COUNT][2] = {
        [ACTIVITY_COMPUTE] = { "computes", "compute" },
        [ACTIVITY_IO] = { "does I/O", "do I/O" },
        [ACTIVITY_SLEEP] = { "sleeps", "sleep" },
    };
    uint64_t count = rankset_count(outlier->ranks);
    AUTO(free) char *ranks = rankset_describe(outlier->ranks);
    buffer_printf(out, "R%s %s %s for %s%s, against %s for the other%s", ranks + 1,
                  count == 1 ? "is the outlier: it" : "are the outliers: they",
                  verbs[outlier->activity][count > 1], phrase_seconds(outlier->seconds).text,
                  count == 1 ? "" : " each", phrase_seconds(outlier->others_seconds).text,
                  profile->rank_count - count == 1 ? " rank" : "s on average");
    if (outlier->line) {
        const struct run_frame *at = &outlier->line->at;
        buffer_printf(out, ". The largest difference is in %s at %s",
                      phrase_function(profile->run, at->function).text,
                      phrase_line(profile->run, at->file, at->line).text);
    } else if (outlier->function) {
        buffer_printf(out, ". The largest difference is in %s",
                      phrase_function(profile->run, outlier->function->function).text);
    }
    buffer_puts(out, ".");
}

/* For a whole character. U+0080 to U+009F are controls too. */
static bool is_control(const uint8_t *character)
{
    return character[0] < ' ' || character[0] == 0x7f || (character[0] == 0xc2 && character[1] < 0xa0);
}

void put_printable(struct buffer *out, struct span text)
{
    for (size_t at = 0, column = 0; at < text.size; column++) {
        const uint8_t *next = (const uint8_t *)text.data + at;
        size_t length = character_length((struct span){ next, text.size - at });
        if (*next == '\t') {
            size_t spaces = TAB_COLUMNS - column % TAB_COLUMNS;
            buffer_printf(out, "%*s", (int)spaces, "");
            column += spaces - 1;
        } else if (!length || is_control(next)) {
            buffer_puts(out, "?");
        } else {
            buffer_append(out, next, length);
        }
        at += length ? length : 1;
    }
}

void put_paragraph(struct buffer *out, const char *lead, const char *text)
{
    size_t indent = strlen(lead), column = indent;
    buffer_puts(out, lead);
    while (*text) {
        size_t length = strcspn(text, " ");
        if (column > indent && column + 1 + length > PARAGRAPH_COLUMNS) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            buffer_puts(out, " ");
            column++;
        }
        put_printable(out, (struct span){ text, length });
        column += length;
        text += length + strspn(text + length, " ");
    }
    buffer_puts(out, "\n");
}

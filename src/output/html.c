#include "output/html.h"

#include <stdarg.h>

void html_put(struct buffer *out, struct span text)
{
    AUTO(buffer_deinit) struct buffer printable = { 0 };
    put_printable(&printable, text);
    for (const char *at = buffer_text(&printable); *at;) {
        size_t plain = strcspn(at, "&<>\"'");
        buffer_append(out, at, plain);
        at += plain;
        if (*at)
            buffer_printf(out, "&#%d;", *at++);
    }
}

void html_printf(struct buffer *out, const char *markup, ...)
{
    va_list args;
    va_start(args, markup);
    for (const char *slot; (slot = strstr(markup, "%s")); markup = slot + 2) {
        buffer_append(out, markup, (size_t)(slot - markup));
        html_put(out, span_of(va_arg(args, const char *)));
    }
    va_end(args);
    buffer_puts(out, markup);
}

void html_put_lines(struct buffer *out, struct span text)
{
    buffer_puts(out, "<pre>\n");
    for (struct span line; outline_next_line(&text, &line);) {
        html_put(out, line);
        buffer_puts(out, "\n");
    }
    buffer_puts(out, "</pre>\n");
}

void html_put_value(struct buffer *out, struct value_cell cell)
{
    html_printf(out, cell.is_plain ? "<code>%s</code>" : "<code class=\"about\">%s</code>", cell.text);
    if (*cell.mark)
        html_printf(out, " <mark class=\"%s\">%s</mark>", cell.mark, cell.mark);
}

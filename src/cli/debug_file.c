/* A session file: debugging options, one on each line, with or without their dashes. */
#include <ctype.h>
#include <iconv.h>

#include "base/file.h"
#include "cli/debug.h"

enum {
    MOST_BYTES = 64 * 1024
};

/* What word processors and web pages put in the place of plain characters. */
static const char *const lookalikes[][2] = {
    { "\r\n", "\n" },   { "\r", "\n" },    { "\ufeff", "" },   { "\u200b", "" },
    { "\u00a0", " " },  { "\u2018", "'" }, { "\u2019", "'" },  { "\u201c", "\"" },
    { "\u201d", "\"" }, { "\u2013", "-" }, { "\u2014", "--" },
};

/* Windows saves text so. */
static void convert_utf16(struct buffer *text)
{
    if (!text_starts_with(buffer_text(text), "\xff\xfe") && !text_starts_with(buffer_text(text), "\xfe\xff"))
        return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return;
    size_t in_left = text->size, size = 2 * text->size, out_left = size;
    AUTO(free) char *converted = xcalloc(size, 1);
    char *in = text->data, *out = converted;
    if (iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1) {
        buffer_resize(text, 0);
        buffer_append(text, converted, size - out_left);
    }
    iconv_close(converter);
}

static char *plain_copy(const char *text)
{
    struct buffer plain = { 0 };
    while (*text) {
        size_t i = 0;
        while (i < ARRAY_LEN(lookalikes) && !text_starts_with(text, lookalikes[i][0]))
            i++;
        if (i < ARRAY_LEN(lookalikes)) {
            buffer_puts(&plain, lookalikes[i][1]);
            text += strlen(lookalikes[i][0]);
        } else {
            buffer_append(&plain, text++, 1);
        }
    }
    return buffer_take(&plain);
}

/* Without the quotes that a shell would have needed around all of it. */
static char *unquoted(char *value)
{
    size_t length = strlen(value);
    while (length && isspace((unsigned char)value[length - 1]))
        value[--length] = '\0';
    if (length < 2 || !strchr("'\"", *value) || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool take_line(struct options *options, char *line, struct error *err)
{
    char *comment = strchr(line, '#');
    if (comment && (comment == line || isspace((unsigned char)comment[-1])))
        *comment = '\0';
    line += strspn(line, " \t");
    if (!*line)
        return true;
    char *name = line + strspn(line, "-"), *end = name + strcspn(name, " \t=:");
    for (char *c = name; c < end; c++)
        *c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
    char *value = end + strspn(end, " \t");
    value += (*value == '=' || (*value == ':' && value == end));
    value = unquoted(value + strspn(value, " \t"));

    /* The options point into these words for as long as sonde runs. */
    static words kept;
    words_addf(&kept, "--%.*s%s%s", (int)(end - name), name, *value ? "=" : "", value);
    char *word = kept.items[kept.count - 1];
    if (text_starts_with(word, "--session=") || name == end)
        return error_set(err, ERR_USAGE, "each line must start with an option other than 'session'");
    return options_parse(options, FOR_DEBUGGING | FOR_WATCHING, (char *[]){ word, NULL }, err);
}

bool debug_read_session_file(struct options *options, const char *path, struct error *err)
{
    AUTO(buffer_deinit) struct buffer bytes = { 0 };
    if (!file_read(path, MOST_BYTES, &bytes, err))
        return error_wrap(err, "--session");
    convert_utf16(&bytes);
    const char *text = buffer_text(&bytes);
    if (strlen(text) != bytes.size || text_starts_with(text, "<?xml"))
        return error_set(err, ERR_USAGE,
                         "%s is not one of sonde's session files, which are text with lines like 'break-at "
                         "solver.c:42'; Forge's own cannot be read",
                         path);

    AUTO(free) char *plain = plain_copy(text);
    char *rest = plain;
    for (unsigned number = 1; rest; number++)
        if (!take_line(options, strsep(&rest, "\n"), err))
            return error_wrap(err, "%s:%u", path, number);
    return true;
}

#include "node/gdb/mi.h"

#include <ctype.h>

enum {
    MOST_NESTING = 64,
    MOST_REPEATS = 8,
};

static int peek(const struct cursor *in)
{
    return in->at < in->end ? *in->at : -1;
}

static bool take(struct cursor *in, char wanted)
{
    if (peek(in) != wanted)
        return false;
    in->at++;
    return true;
}

static char read_escape(struct cursor *in)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    unsigned code = 0, digits = 0;
    for (; digits < 3 && peek(in) >= '0' && peek(in) <= '7'; digits++)
        code = code * 8 + (unsigned)(*in->at++ - '0');
    if (digits > 0)
        return (char)code;
    char letter = (char)*in->at++;
    const char *known = memchr(letters, letter, sizeof letters - 1);
    if (known)
        return meanings[known - letters];
    return letter;
}

static json_t *read_string(struct cursor *in)
{
    if (!take(in, '"'))
        return NULL;
    AUTO(buffer_deinit) struct buffer text = { 0 };
    while (!take(in, '"')) {
        if (in->at == in->end)
            return NULL;
        char byte = (char)*in->at++;
        if (byte == '\\' && in->at < in->end)
            byte = read_escape(in);
        if (byte)
            buffer_append(&text, &byte, 1);
    }
    return json_of_span(buffer_span(&text));
}

static char *read_name(struct cursor *in)
{
    const uint8_t *start = in->at;
    while (isalnum(peek(in)) || peek(in) == '-' || peek(in) == '_')
        in->at++;
    return text_of_span((struct span){ start, (size_t)(in->at - start) });
}

static void add_member(json_t *tuple, const char *name, json_t *value)
{
    AUTO(buffer_deinit) struct buffer key = { 0 };
    buffer_puts(&key, name);
    for (int i = 0; i < MOST_REPEATS && json_object_get(tuple, key.data); i++)
        buffer_puts(&key, "+");
    json_object_set(tuple, key.data, value);
}

static json_t *read_value(struct cursor *in, int depth);

/* gdb breaks its own grammar by leaving some members of tuples unnamed. These are dropped. */
static bool read_members(struct cursor *in, json_t *into, int depth)
{
    do {
        AUTO(free) char *name = read_name(in);
        if (*name && !take(in, '='))
            return false;
        AUTO(json_decref) json_t *value = read_value(in, depth + 1);
        if (!value)
            return false;
        if (json_is_array(into))
            json_array_append(into, value);
        else if (*name)
            add_member(into, name, value);
    } while (take(in, ','));
    return true;
}

static json_t *read_value(struct cursor *in, int depth)
{
    bool is_list = take(in, '[');
    if (!is_list && !take(in, '{'))
        return read_string(in);
    char end = is_list ? ']' : '}';
    AUTO(json_decref) json_t *value = is_list ? json_array() : json_object();
    if (take(in, end) || (depth < MOST_NESTING && read_members(in, value, depth) && take(in, end)))
        return TAKE(value);
    return NULL;
}

static json_t *read_results(struct cursor *in)
{
    AUTO(free) char *class = read_name(in);
    AUTO(json_decref) json_t *results = json_object();
    if (!*class || (take(in, ',') && !read_members(in, results, 0)))
        return NULL;
    json_object_set_new(results, "class", json_of_text(class));
    return TAKE(results);
}

bool mi_parse(struct span line, struct mi_record *record)
{
    struct cursor in = cursor_over(line.data, line.size);
    uint64_t token = 0;
    while (isdigit(peek(&in)))
        token = token * 10 + (uint64_t)(*in.at++ - '0');
    if (peek(&in) <= 0 || !strchr("^*=~&@", peek(&in)))
        return false;
    char sign = (char)*in.at++;
    AUTO(json_decref) json_t *data = strchr("~&@", sign) ? read_string(&in) : read_results(&in);
    take(&in, '\r');
    if (!data || in.at != in.end)
        return false;
    *record = (struct mi_record){ .sign = sign, .token = token, .data = TAKE(data) };
    return true;
}

char *mi_quote(const char *text)
{
    struct buffer quoted = { 0 };
    buffer_puts(&quoted, "\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_puts(&quoted, "\\");
        /* Not as escapes, since gdb hands some parameters on to its line-based console. */
        buffer_append(&quoted, iscntrl((unsigned char)*text) ? " " : text, 1);
    }
    buffer_puts(&quoted, "\"");
    return buffer_take(&quoted);
}

const char *mi_text_at(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? text : "";
}

uint64_t mi_number_at(const json_t *object, const char *key)
{
    const char *text = mi_text_at(object, key);
    return strtoull(text, NULL, text_starts_with(text, "0x") ? 16 : 10);
}

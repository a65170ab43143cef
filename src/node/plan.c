#include "node/plan.h"

#include <ctype.h>

char *plan_encode(const json_t *plan)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    struct buffer word = { 0 };
    json_put(&text, plan);
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        buffer_printf(&word, c < 0x80 && (isalnum(c) || strchr("_./-", c)) ? "%c" : "+%02x", c);
    }
    return buffer_take(&word);
}

json_t *plan_decode(const char *word)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    for (; *word; word++) {
        char c = *word;
        if (c == '+' && word[1] && word[2]) {
            c = (char)strtol((char[]){ word[1], word[2], '\0' }, NULL, 16);
            word += 2;
        }
        buffer_append(&text, &c, 1);
    }
    return json_parse(buffer_span(&text));
}

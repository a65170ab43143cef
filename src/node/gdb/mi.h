/* The syntax of gdb's machine interface. */
#pragma once

#include "base/json.h"

struct mi_record {
    char sign;      /* '^' answers a command; '*' and '=' notify; '~', '&' and '@' are text */
    uint64_t token; /* 0 if there is none */
    /* Text, or an object of the results with the record's own name as "class". Tuples are objects, and lists
     * are arrays without their members' names. A name that is repeated gets a '+' each time. The caller owns
     * it. */
    json_t *data;
};

/* Reads one line, without its end. False for the prompt, and for anything malformed. */
MUST_USE bool mi_parse(struct span line, struct mi_record *record);

/* Any text as one parameter of a command, on one line. The caller owns it. */
NEVER_NULL char *mi_quote(const char *text);

/* The decimal or hexadecimal number that starts the text at `key`, or 0. */
uint64_t mi_number_at(const json_t *object, const char *key);
/* "" for a key that is missing. */
const char *mi_text_at(const json_t *object, const char *key);

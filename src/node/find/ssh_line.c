#include "node/find/ssh_line.h"

/* From ssh(1). */
static const char with_value[] = "BbcDEeFIiJLlmOoPpQRSWw";
static const char of_the_way[] = "FiJlop";

const char *ssh_line_destination(const words *command, words *options)
{
    for (size_t at = 1; at < command->count; at++) {
        const char *word = command->items[at];
        if (word[0] != '-')
            return word;
        const char *letter = strpbrk(word, with_value);
        if (!letter)
            continue;
        const char *value = letter[1] ? letter + 1 : command->items[++at];
        if (options && value && strchr(of_the_way, *letter)) {
            words_addf(options, "-%c", *letter);
            words_add(options, value);
        }
    }
    return NULL;
}

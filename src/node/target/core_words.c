/* The arguments and the environment in a core file. The top of the first stack holds, going up: the count of
 * arguments, the two lists of pointers, the auxiliary vector, some random bytes, the words themselves, and
 * the program's path. Programs change the lists, so the words are taken from their own place. */
#include "node/target/core_file.h"

enum {
    WORD = sizeof(uint64_t),
    MOST_GAP_BYTES = 64 << 10,
    MOST_POINTERS = 1 << 20,
    MOST_WORD_BYTES = 64 << 20,
};

static uint64_t find_auxiliary_vector(const struct core *core, uint64_t below)
{
    Elf64_auxv_t entry;
    for (uint64_t at = below - below % WORD; core->auxiliary.count && below - at < MOST_GAP_BYTES; at -= WORD)
        if (core_read(core, at, &entry, sizeof entry) &&
            memcmp(&entry, core->auxiliary.items, sizeof entry) == 0)
            return at;
    return 0;
}

/* Appends the arguments and then the environment, and gives the number of arguments. 0 on failure. */
static size_t read_words(const struct core *core, words *all)
{
    uint64_t low = core_auxiliary(core, AT_RANDOM), end = core_auxiliary(core, AT_EXECFN);
    uint64_t at = find_auxiliary_vector(core, low), start = end, count = 0;
    for (size_t i = 0; !count || count >= MOST_POINTERS; i++) {
        at -= WORD;
        if (i == MOST_POINTERS || !core_read(core, at, &count, WORD))
            return 0;
        if (count > low && count < start)
            start = count;
    }

    AUTO(buffer_deinit) struct buffer text = { 0 };
    buffer_resize(&text, min_u64(end - start, MOST_WORD_BYTES));
    if (!text.size || !core_read(core, start, text.data, text.size))
        return 0;
    words_unpack(buffer_span(&text), all);
    return min_u64(count, all->count);
}

void core_arguments(struct core *core, words *arguments)
{
    AUTO(words_deinit) words all = { 0 };
    size_t count = read_words(core, &all);
    for (size_t i = 0; i < count; i++)
        words_add(arguments, all.items[i]);
    if (count)
        return;

    AUTO(free) char *command = xstrdup(core->command);
    char *rest;
    for (char *word = strtok_r(command, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words_add(arguments, word);
}

void core_environment(struct core *core, words *environment)
{
    AUTO(words_deinit) words all = { 0 };
    for (size_t i = read_words(core, &all); i < all.count; i++)
        words_add(environment, all.items[i]);
}

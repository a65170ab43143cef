/* The memory and the files of a process, live or in a core. */
#pragma once

#include "node/target/core.h"

enum {
    SPACE_PAGE_BYTES = 4096
};

struct space {
    struct core *core; /* NULL for a live process */
    pid_t tid;         /* a thread that lives: /proc shows nothing for a main thread that has exited */
    int memory;
    struct buffer maps; /* holds the paths */
    mappings mappings;

    bool has_page;
    uint64_t page_address;
    uint8_t page[SPACE_PAGE_BYTES];
};

/* `space` starts zeroed, and needs space_deinit even after a failure. */
MUST_USE bool space_init_process(struct space *space, pid_t pid, struct error *err);
void space_init_core(struct space *space, struct core *core);
void space_deinit(struct space *space);

/* NULL if no file is mapped there. */
struct mapping *space_find(const struct space *space, uint64_t address);

MUST_USE bool space_read(const struct space *space, uint64_t address, void *to, size_t size);
/* Quick for words that are close together, since it keeps a page. Clear `has_page` if the process has run. */
MUST_USE bool space_read_word(struct space *space, uint64_t address, uint64_t *word);

/* Appends the paths by which we may reach what the process calls `path`, the surest first. */
void space_paths_of(const struct space *space, const char *path, words *paths);
/* The same for a mapped file, which may have no name any more. */
void space_paths_of_mapping(const struct space *space, const struct mapping *mapping, words *paths);

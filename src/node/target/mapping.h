/* A part of a file in a process's memory. */
#pragma once

#include "base/text.h"

#define VDSO_PATH "[vdso]"

struct mapping {
    uint64_t start, end, offset;
    uint64_t inode;      /* 0 if unknown */
    const char *path;    /* owned by whoever owns the list */
    bool is_program;     /* the executable, rather than a library */
    bool is_data;        /* known to hold no code */
    struct image *image; /* once a stack has passed through it */
};

typedef VEC(struct mapping) mappings;

/* Cuts off the mark that the kernel puts after the path of a file that has been removed or replaced. */
static inline void mapping_trim_path(char *path)
{
    static const char mark[] = " (deleted)";
    if (text_ends_with(path, mark))
        path[strlen(path) - strlen(mark)] = '\0';
}

/* The names by which a file and the others in its process find each other's functions. */
#pragma once

#include "symbols/elf_file.h"

/* The symbol whose address the loader puts in the word at `slot`, or NULL. The file owns it. */
const char *linkage_import_at(const struct elf_file *file, uint64_t slot);

bool linkage_exports(const struct elf_file *file, const char *name);

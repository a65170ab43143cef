/* The command line of an ssh that a launcher has started. */
#pragma once

#include "base/text.h"

/* The destination, which `command` owns, or NULL if there is none. If `options` is not NULL, adds to it those
 * options that say how to get there and as whom. */
const char *ssh_line_destination(const words *command, words *options);

/* gdb reserves the names of Fortran's intrinsics, so it cannot read a variable called `rank` or `size` as
 * Fortran. It can as C. */
#pragma once

#include "base/text.h"

/* The first variable in `text` that has such a name. Its `data` is NULL if there is none. */
struct span fortran_find_reserved(const char *text);

/* The expression in C's spelling, which the caller owns. NULL if it has no such variable, or if it has a
 * subscript or a string: C would ignore an array's stride, and compare strings by their addresses. */
MUST_USE char *fortran_as_c(const char *text);

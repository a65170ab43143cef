#include "probe/debug.h"

void debug_before_mpi(unsigned function, const word *args)
{
    (void)function, (void)args;
}

void debug_after_mpi(unsigned function, const word *args, int result)
{
    (void)function, (void)args, (void)result;
}

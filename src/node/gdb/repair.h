/* Cleaning up after a gdb that died while attached. Its traps would kill the process when they are next met.
 */
#pragma once

#include <sys/types.h>

/* Puts back the bytes of the process's code that gdb made into breakpoints. */
void repair_code(pid_t pid);
/* Turns off the hardware watchpoints of all its threads. */
void repair_debug_registers(pid_t pid);

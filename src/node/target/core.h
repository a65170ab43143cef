/* A core file of this machine's architecture. */
#pragma once

#include <signal.h>

#include "base/error.h"
#include "base/text.h"
#include "node/target/mapping.h"
#include "node/target/registers.h"

struct core;

/* `program` is the executable, or NULL for the one that the core names. Fails with a text for the user if the
 * file is no core, or the executable cannot be found. A core that is cut short opens if its notes are
 * whole. */
MUST_USE struct core *core_open(const char *path, const char *program, struct error *err);
void core_close(struct core *core);
DEFINE_AUTO(core_close, struct core *)

/* The core owns these. */
const char *core_path(const struct core *core);
const char *core_program(const struct core *core);
const thread_states *core_threads(const struct core *core);

pid_t core_pid(const struct core *core);

/* The signal that ended the process, and the thread that got it. False if there was none, as after gcore. */
MUST_USE bool core_signal(const struct core *core, siginfo_t *info, pid_t *tid);

/* Append the words that the process was started with, as far as the core holds them. */
void core_arguments(struct core *core, words *arguments);
void core_environment(struct core *core, words *environment);

/* The executable's mappings have the path that core_program gives. */
const mappings *core_mappings(const struct core *core);
/* False if the core lacks any of the bytes. */
MUST_USE bool core_read(const struct core *core, uint64_t address, void *to, size_t size);

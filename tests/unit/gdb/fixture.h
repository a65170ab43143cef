/* Running the programs in fixtures/ under a real gdb. */
#pragma once

#include "node/gdb/gdb.h"
#include "unit.h"

/* That of the present test, once fixture_gdb has started it. */
extern struct gdb *gdb;

/* `points` is JSON, with ' for ", or NULL. Skips the test if there is no gdb. */
void fixture_gdb(const char *points);
/* Starts a program, by its name or path, and waits until it has parked itself. */
pid_t fixture_start(const char *program, const char *argument);
void fixture_attach(pid_t pid);
/* Starts, attaches and resumes. */
pid_t fixture_run(const char *program, const char *argument);
/* Ends the input of all programs. */
void fixture_end_input(void);
/* As a shell gives it. */
int fixture_exit_code(pid_t pid);
/* The letter that /proc has for its state. */
char fixture_state(pid_t pid);

/* The frame of a function in the main thread, after skipping that many of its frames. */
struct frame_address fixture_frame(pid_t pid, const char *function, int skipped);
/* The next event. Its data lasts until the test ends. */
struct gdb_event fixture_next(void);
/* Keeps it until the test ends. */
json_t *fixture_keep(json_t *json);

/* Ends gdb and the programs. */
int fixture_teardown(void **state);
#define GDB_TEST(name) cmocka_unit_test_teardown(name, fixture_teardown)

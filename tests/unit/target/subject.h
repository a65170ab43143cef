/* One fixture program at a time, with a tracer and a stack reader for it. Like a rank, it is not our child.
 */
#pragma once

#include "base/clock.h"
#include "node/target/stacks.h"
#include "node/target/tracer.h"
#include "scratch.h"

#define FIXTURE(name) FIXTURE_FOLDER "/" name

extern struct tracer *tracer; /* holds SIGSEGV, SIGABRT, SIGILL and SIGTERM */
extern struct stack_reader *reader;
extern pid_t subject;

/* The test runs in a scratch folder. */
int subject_set_up(void **state);
int subject_tear_down(void **state);
#define SUBJECT_TEST(name) cmocka_unit_test_setup_teardown(name, subject_set_up, subject_tear_down)

/* Replaces the subject, and waits until the new one is ready. `setting` is for its environment, or NULL.
 * Skips the test if the program was not built. */
void subject_start(const char *program, const char *scene, const char *setting);
void subject_seize(void);
void subject_cue(void);

/* These keep the tracer going while they wait, and fail the test after a deadline. */
void subject_await_letter(char letter);
/* The wait status that its parent gets. */
int subject_await_end(void);
/* Until its main thread has this state in /proc, or all its threads have. */
void subject_await_state(char state);
void subject_await_all(char state);
struct tracer_event subject_await_event(void);

/* Seizes it, cues it, and stops it at its first held signal. Gives the thread that has that. */
struct thread_state subject_crash(void);

/* A stack like "abort(system) solve main". The caller owns it. */
char *stack_text(const struct stack *stack);
void assert_stack(const struct stack *stack, const char *expected);
/* All the reader's problems, in one text. The caller owns it. */
char *problems_text(void);

/* The line of crashes.c that has the comment "@mark". */
int line_of(const char *mark);
void copy_file(const char *from, const char *to);

#include "fixture.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/process.h"

#define WAIT_NS (60 * NS_PER_S)

struct gdb *gdb;
static VEC(pid_t) children;
static json_t *kept;
static int input[2] = { -1, -1 };

json_t *fixture_keep(json_t *json)
{
    if (!kept)
        kept = json_array();
    json_array_append_new(kept, json);
    return json;
}

void fixture_gdb(const char *points)
{
    struct error err;
    gdb = gdb_start(&err);
    if (!gdb)
        skip();
    sigset_t held;
    sigemptyset(&held);
    static const int numbers[] = { SIGSEGV, SIGUSR1, SIGINT, SIGTRAP };
    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        sigaddset(&held, numbers[i]);
    gdb_hold_signals(gdb, &held);
    if (!points)
        return;
    AUTO(free) char *text = xstrdup(points);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    json_t *list = fixture_keep(json_parse(span_of(text)));
    assert_non_null(list);
    gdb_set_points(gdb, list);
}

pid_t fixture_start(const char *program, const char *argument)
{
    char *path = xasprintf("%s%s", *program == '/' ? "" : FIXTURE_FOLDER "/", program);
    if (access(path, X_OK) != 0) {
        free(path);
        skip();
        return 0;
    }
    if (input[0] < 0)
        assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(input[0], STDIN_FILENO);
        execl(path, path, argument, NULL);
        _exit(127);
    }
    free(path);
    VEC_PUSH(&children, pid);
    int status;
    assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
    assert_true(WIFSTOPPED(status));
    return pid;
}

void fixture_attach(pid_t pid)
{
    struct error err;
    if (!gdb_attach(gdb, &(struct gdb_process){ .pid = pid }, 1, &err))
        fail_msg("%s", err.text);
}

pid_t fixture_run(const char *program, const char *argument)
{
    pid_t pid = fixture_start(program, argument);
    fixture_attach(pid);
    gdb_resume(gdb, pid);
    return pid;
}

void fixture_end_input(void)
{
    close_guard(&input[0]);
    close_guard(&input[1]);
    input[0] = input[1] = -1;
}

int fixture_exit_code(pid_t pid)
{
    int status = 0;
    for (uint64_t deadline = clock_now_ns() + WAIT_NS; waitpid(pid, &status, WNOHANG) != pid;
         poll(NULL, 0, 1))
        assert_true(clock_now_ns() < deadline);
    VEC_EACH(child, &children)
        if (*child == pid)
            *child = 0;
    return exit_code_of(status);
}

char fixture_state(pid_t pid)
{
    AUTO(free) char *path = xasprintf("/proc/%d/stat", pid);
    AUTO(buffer_deinit) struct buffer text = { 0 };
    struct error err;
    assert_true(file_read(path, 4096, &text, &err));
    return strrchr(text.data, ')')[2];
}

struct frame_address fixture_frame(pid_t pid, const char *function, int skipped)
{
    struct error err;
    struct thread_state thread;
    assert_true(gdb_thread(gdb, pid, pid, &thread));
    AUTO(stack_reader_destroy) struct stack_reader *reader = stack_reader_create();
    AUTO(stack_source_destroy) struct stack_source *source = stack_source_of_process(reader, pid, &err);
    assert_non_null(source);
    AUTO(stack_deinit) struct stack stack = { 0 };
    stack_read(source, &thread, false, &stack);
    for (size_t i = 0; i < stack.addresses.count; i++) {
        const char *name = json_text_at(json_array_get(stack.frames, i), "function");
        if (name && strstr(name, function) && skipped-- == 0)
            return stack.addresses.items[i];
    }
    fail_msg("%s is not on the stack", function);
    return (struct frame_address){ 0 };
}

struct gdb_event fixture_next(void)
{
    struct gdb_event event;
    while (!gdb_next(gdb, &event)) {
        assert_false(gdb_is_dead(gdb));
        struct pollfd ready = { .fd = gdb_descriptor(gdb), .events = POLLIN };
        assert_int_equal(poll(&ready, 1, WAIT_NS / NS_PER_MS), 1);
    }
    fixture_keep(event.data);
    return event;
}

int fixture_teardown(void **state __attribute__((unused)))
{
    gdb_finish(TAKE(gdb));
    fixture_end_input();
    VEC_EACH(child, &children)
        if (*child > 0 && kill(*child, SIGKILL) == 0)
            waitpid(*child, NULL, 0);
    VEC_FREE(&children);
    json_decref(TAKE(kept));
    unsetenv("SONDE_GDB");
    return 0;
}

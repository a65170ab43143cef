#include "subject.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "base/file.h"
#include "node/target/proc.h"

enum {
    DEADLINE_S = 20
};

struct tracer *tracer;
struct stack_reader *reader;
pid_t subject;

static pid_t parent;
static int cues, letters, news; /* its input, its output, and what its parent says */
static bool has_ended;
static VEC(struct tracer_event) events;

static void pump(uint64_t since_ns)
{
    struct tracer_event event;
    while (tracer_next(tracer, &event))
        VEC_PUSH(&events, event);
    if (clock_now_ns() - since_ns > DEADLINE_S * NS_PER_S)
        fail_msg("the subject did not do as expected in time");
    poll(NULL, 0, 1);
}

static void await_bytes(int fd, void *to, size_t size)
{
    for (uint64_t since = clock_now_ns(); poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) == 0;)
        pump(since);
    assert_int_equal(read(fd, to, size), size);
}

void subject_await_letter(char letter)
{
    char heard;
    await_bytes(letters, &heard, 1);
    assert_int_equal(heard, letter);
}

int subject_await_end(void)
{
    int status;
    await_bytes(news, &status, sizeof status);
    has_ended = true;
    return status;
}

static bool has_state(pid_t tid, char state)
{
    struct proc_status status;
    return proc_read_status(tid, &status) && status.state == state;
}

void subject_await_state(char state)
{
    uint64_t since = clock_now_ns();
    do
        pump(since);
    while (!has_state(subject, state));
}

void subject_await_all(char state)
{
    thread_ids tids = { 0 };
    proc_list_threads(subject, &tids);
    uint64_t since = clock_now_ns();
    VEC_EACH(tid, &tids)
        while (!has_state(*tid, state))
            pump(since);
    VEC_FREE(&tids);
}

struct tracer_event subject_await_event(void)
{
    for (uint64_t since = clock_now_ns(); !events.count;)
        pump(since);
    struct tracer_event event = events.items[0];
    memmove(events.items, events.items + 1, --events.count * sizeof event);
    return event;
}

static void end_subject(void)
{
    if (!subject)
        return;
    if (!has_ended) {
        kill(subject, SIGKILL);
        subject_await_end();
    }
    waitpid(parent, NULL, 0);
    close(cues);
    close(letters);
    close(news);
    VEC_FREE(&events);
    subject = 0;
}

static _Noreturn void be_parent(char *const argv[], char *const environment[], int input, int output,
                                int tell)
{
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        execve(argv[0], argv, environment);
        _exit(127);
    }
    int status;
    _exit(write(tell, &child, sizeof child) < 0 || waitpid(child, &status, 0) < 0 ||
          write(tell, &status, sizeof status) < 0);
}

void subject_start(const char *program, const char *scene, const char *setting)
{
    end_subject();
    if (access(program, X_OK) != 0)
        skip();
    int input[2], output[2], tell[2];
    assert_int_equal(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC) | pipe2(tell, O_CLOEXEC), 0);
    parent = fork();
    if (parent == 0)
        be_parent((char *[]){ (char *)program, (char *)scene, "two words", "", NULL },
                  (char *[]){ "FIRST=1", (char *)setting, NULL }, input[0], output[1], tell[1]);
    close(input[0]);
    close(output[1]);
    close(tell[1]);
    cues = input[1];
    letters = output[0];
    news = tell[0];
    has_ended = false;
    await_bytes(news, &subject, sizeof subject);
    subject_await_letter('r');
}

void subject_seize(void)
{
    struct error err;
    if (!tracer_seize(tracer, subject, &err))
        fail_msg("%s", err.text);
}

void subject_cue(void)
{
    assert_int_equal(write(cues, "\n", 1), 1);
}

struct thread_state subject_crash(void)
{
    subject_seize();
    subject_cue();
    struct tracer_event event = subject_await_event();
    assert_int_equal(event.kind, TRACER_SIGNAL);
    tracer_stop(tracer, &subject, 1);
    thread_states threads = { 0 };
    tracer_threads(tracer, subject, &threads);
    struct thread_state found = { 0 };
    VEC_EACH(thread, &threads)
        if (thread->tid == event.tid)
            found = *thread;
    VEC_FREE(&threads);
    assert_true(found.has_registers);
    return found;
}

int subject_set_up(void **state)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sigemptyset(&set);
    static const int held[] = { SIGSEGV, SIGABRT, SIGILL, SIGTERM };
    for (size_t i = 0; i < ARRAY_LEN(held); i++)
        sigaddset(&set, held[i]);
    tracer = tracer_create(&set);
    reader = stack_reader_create();
    return scratch_enter(state);
}

int subject_tear_down(void **state)
{
    end_subject();
    tracer_destroy(tracer);
    stack_reader_destroy(reader);
    return scratch_leave(state);
}

static const char *label_of(const json_t *frame)
{
    static const char *const markers[] = { "omitted", "signal", "partial" };
    for (size_t i = 0; i < ARRAY_LEN(markers); i++)
        if (json_object_get(frame, markers[i]))
            return markers[i];
    const char *function = json_text_at(frame, "function");
    return function ? function : "?";
}

char *stack_text(const struct stack *stack)
{
    assert_int_equal(json_array_size(stack->frames), stack->addresses.count);
    struct buffer text = { 0 };
    JSON_EACH(frame, stack->frames) {
        buffer_printf(&text, "%s%s", text.size ? " " : "", label_of(frame));
        if (!json_text_at_is(frame, "role", "user"))
            buffer_printf(&text, "(%s)", json_text_at(frame, "role"));
    }
    return buffer_take(&text);
}

void assert_stack(const struct stack *stack, const char *expected)
{
    AUTO(free) char *text = stack_text(stack);
    assert_string_equal(text, expected);
}

char *problems_text(void)
{
    AUTO(words_deinit) words problems = { 0 };
    stack_reader_take_problems(reader, &problems);
    struct buffer text = { 0 };
    VEC_EACH(problem, &problems)
        buffer_puts(&text, *problem);
    return buffer_take(&text);
}

int line_of(const char *mark)
{
    AUTO(buffer_deinit) struct buffer source = { 0 };
    struct error err;
    assert_true(file_read(FIXTURE_SOURCES "/crashes.c", 1 << 20, &source, &err));
    AUTO(free) char *comment = xasprintf("@%s ", mark);
    const char *found = strstr(buffer_text(&source), comment);
    assert_non_null(found);
    int line = 1;
    for (const char *at = buffer_text(&source); at < found; at++)
        line += *at == '\n';
    return line;
}

void copy_file(const char *from, const char *to)
{
    AUTO(buffer_deinit) struct buffer contents = { 0 };
    struct error err;
    assert_true(file_read(from, 1 << 30, &contents, &err) && file_replace(to, buffer_span(&contents), &err));
    assert_int_equal(chmod(to, 0755), 0);
}

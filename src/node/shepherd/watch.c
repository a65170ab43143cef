/* The shepherd of a rank that is being debugged: it copies the output, and does what the agent asks. */
#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "base/process.h"
#include "node/shepherd/shepherd.h"

enum {
    SEND_EVERY_MS = 200,
    /* gdb needs a moment to see that the agent has gone, and to detach. */
    WAKE_FOR_MS = 10000,
    WAKE_EVERY_MS = 200,
};

void watch_enter_program(const struct watch *watch, const char *path)
{
    const struct agent_link *link = watch->link;
    struct stat status;
    prctl(PR_SET_PTRACER, link->welcome.agent_pid, 0, 0, 0);
    /* A traced program does not get the privileges of its file. */
    bool is_privileged = path && stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID));
    AUTO(close) int connection = is_privileged ? -1 : agent_connect(link->agent_id);
    struct message hello = { .kind = MESSAGE_SPAWNED, .task = link->welcome.task };
    struct error refusal = { 0 };
    if (message_send(connection, &hello, NULL, 0, 0) &&
        recv(connection, refusal.text, sizeof refusal.text - 1, 0) > 0) {
        if (refusal.text[0])
            fprintf(stderr, "sonde: %s\n", refusal.text);
        _exit(2);
    }
    streams_hand_to_program(watch->streams);
}

static bool intercept(void *context, int number)
{
    const struct watch *watch = context;
    if (number == SIGUSR1)
        message_send(watch->link->socket, &(struct message){ .kind = MESSAGE_REQUEST }, NULL, 0,
                     MSG_DONTWAIT);
    /* A SIGPIPE here comes from passing on the output. */
    return number == SIGPIPE || (number == SIGUSR1 && !process_signal_action(watch->child, number).is_caught);
}

static void send_output(struct watch *watch, bool is_all)
{
    for (struct stream *stream = watch->streams; stream < watch->streams + STREAM_COUNT; stream++) {
        if (is_all)
            stream_drain(stream);
        stream_send(stream, watch->link->socket, is_all);
    }
    watch->send_ns = clock_now_ns() + SEND_EVERY_MS * NS_PER_MS;
}

static bool has_unsent_output(const struct watch *watch)
{
    for (const struct stream *stream = watch->streams; stream < watch->streams + STREAM_COUNT; stream++)
        if (stream->head.size || stream->tail.size)
            return true;
    return false;
}

static void lose_agent(struct watch *watch)
{
    close(watch->link->socket);
    watch->link->socket = -1;
    watch->wake_until_ns = watch->parked ? clock_now_ns() + WAKE_FOR_MS * NS_PER_MS : 0;
}

static void take_message(struct watch *watch)
{
    static struct {
        struct message head;
        char text[MESSAGE_MOST_BYTES];
    } message;
    ssize_t got = recv(watch->link->socket, &message, sizeof message - 1, MSG_DONTWAIT);
    if (got < (ssize_t)sizeof message.head) {
        if (got >= 0 || errno != EAGAIN)
            lose_agent(watch);
        return;
    }
    message.text[(size_t)got - sizeof message.head] = '\0';
    switch (message.head.kind) {
    case MESSAGE_SAY:
        fputs(message.text, stderr);
        break;
    case MESSAGE_SYNC:
        send_output(watch, true);
        message_send(watch->link->socket, &message.head, NULL, 0, 0);
        break;
    case MESSAGE_PARKED:
        watch->parked = (pid_t)message.head.tid;
        break;
    case MESSAGE_END:
        watch->was_ended = true;
        if (watch->child)
            kill(watch->child, SIGKILL);
        break;
    case MESSAGE_RELEASE:
        watch->is_released = true;
        watch->is_last = message.head.is_last;
        buffer_puts(&watch->warning, message.text);
        break;
    default:
        break;
    }
}

static int wait_ms(const struct watch *watch)
{
    if (clock_now_ns() < watch->wake_until_ns)
        return WAKE_EVERY_MS;
    return has_unsent_output(watch) ? (int)(excess_u64(watch->send_ns, clock_now_ns()) / NS_PER_MS) + 1 : -1;
}

static void step(struct watch *watch, int signals)
{
    struct pollfd ready[] = {
        stream_interest(&watch->streams[0]),
        stream_interest(&watch->streams[1]),
        { .fd = watch->link->socket, .events = POLLIN },
        { .fd = signals, .events = POLLIN },
    };
    poll(ready, ARRAY_LEN(ready), signals < 0 ? WAKE_EVERY_MS : wait_ms(watch));
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (ready[i].revents)
            stream_step(&watch->streams[i]);
    if (ready[STREAM_COUNT].revents)
        take_message(watch);
    if (has_unsent_output(watch) && clock_now_ns() >= watch->send_ns)
        send_output(watch, false);
    if (clock_now_ns() < watch->wake_until_ns && process_is_suspended(watch->parked))
        kill(watch->parked, SIGCONT);
    watch->has_signal = signals < 0 || ready[STREAM_COUNT + 1].revents;
}

void watch_program(struct watch *watch, struct relay *relay)
{
    sigset_t all;
    sigfillset(&all);
    AUTO(close) int signals = signalfd(-1, &all, SFD_CLOEXEC); /* only polled: the relay takes them */
    watch->child = relay->child;
    relay->intercept = intercept;
    relay->context = watch;
    streams_take_up(watch->streams);
    do
        step(watch, signals);
    while (!watch->has_signal || !relay_wait(relay, 1));
    watch->child = 0;
    send_output(watch, true);
    streams_finish(watch->streams);
}

bool watch_hand_in(struct watch *watch, struct message end)
{
    struct agent_link *link = watch->link;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    AUTO(close) int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    end.kind = MESSAGE_TASK_END;
    message_send(link->socket, &end, NULL, 0, 0);

    /* The session may be on this node, and then the last shepherd stays for as long as the job runs. */
    struct pollfd ready[] = { { .fd = link->socket, .events = POLLIN }, { .fd = signals, .events = POLLIN } };
    while (link->socket >= 0 && !watch->is_released && poll(ready, ARRAY_LEN(ready), -1) > 0 &&
           ready[0].revents)
        take_message(watch);
    return watch->is_last;
}

#include "crowd.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"

struct actor {
    struct overlay_member *member;
    uint32_t rank;
    pthread_t thread;
    int stop_fd, changed_fd;
    _Atomic enum overlay_state state;
};

/* The linker gives the overlay these in place of the C library's. The host seems to have two addresses. */
int __wrap_getifaddrs(struct ifaddrs **list);
void __wrap_freeifaddrs(struct ifaddrs *list);

static struct sockaddr_in addresses[2];
static struct ifaddrs interfaces[] = {
    { .ifa_flags = IFF_UP, .ifa_addr = (struct sockaddr *)&addresses[0], .ifa_next = &interfaces[1] },
    { .ifa_flags = IFF_UP, .ifa_addr = (struct sockaddr *)&addresses[1] },
};

int __wrap_getifaddrs(struct ifaddrs **list)
{
    *list = interfaces;
    return 0;
}

void __wrap_freeifaddrs(struct ifaddrs *list)
{
    (void)list;
}

void crowd_confine(void)
{
    for (uint32_t i = 0; i < ARRAY_LEN(addresses); i++)
        addresses[i] =
            (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK + i) } };
    if (unshare(CLONE_NEWNET) != 0)
        return;
    AUTO(close) int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
    ioctl(fd, SIOCSIFFLAGS, &loopback);
}

static void notify(const struct actor *actor, json_t *value)
{
    AUTO(groups_deinit) struct groups notices = { 0 };
    groups_add(&notices, actor->rank, value);
    overlay_notify(actor->member, &notices);
}

/* False when it is time to leave. */
static bool obey(const struct actor *actor, const json_t *command)
{
    if (json_object_get(command, "mute") && json_integer_at(command, "mute") == actor->rank)
        return true;
    AUTO(groups_deinit) struct groups answer = { 0 };
    groups_add(&answer, actor->rank,
               json_is_true_at(command, "distinct") ? json_of_format("%01000u", actor->rank)
                                                    : json_of_text(json_text_at(command, "say")));
    overlay_answer(actor->member, &answer);
    for (int64_t i = 0; i < json_integer_at(command, "count"); i++) {
        notify(actor, json_integer(i));
        poll(NULL, 0, 1);
    }
    if (!json_is_true_at(command, "leave"))
        return true;
    notify(actor, json_string("bye"));
    return false;
}

static void *act(void *argument)
{
    struct actor *actor = argument;
    struct pollfd fds[] = { { overlay_descriptor(actor->member), POLLIN, 0 }, { actor->stop_fd, POLLIN, 0 } };
    for (bool stays = true; stays && !fds[1].revents;) {
        poll(fds, ARRAY_LEN(fds), -1);
        for (json_t *command; stays && (command = overlay_take_command(actor->member)); json_decref(command))
            stays = obey(actor, command);
        actor->state = overlay_state(actor->member);
        eventfd_write(actor->changed_fd, 1);
    }
    overlay_leave(actor->member);
    return NULL;
}

struct actor *actor_start(const char *ticket_path, uint32_t rank)
{
    struct actor *actor = xcalloc(1, sizeof *actor);
    AUTO(rankset_destroy) struct rankset *ranks = rankset_create();
    rankset_add(ranks, rank);
    actor->rank = rank;
    actor->stop_fd = eventfd(0, EFD_CLOEXEC);
    actor->changed_fd = eventfd(0, EFD_CLOEXEC);
    actor->member = overlay_join(ticket_path, DEADLINE_MS);
    overlay_set_ranks(actor->member, ranks);
    assert_int_equal(pthread_create(&actor->thread, NULL, act, actor), 0);
    return actor;
}

static void await_readable(int fd)
{
    assert_int_equal(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, DEADLINE_MS), 1);
}

void actor_await(struct actor *actor, enum overlay_state state)
{
    while (actor->state < state) {
        await_readable(actor->changed_fd);
        eventfd_read(actor->changed_fd, &(eventfd_t){ 0 });
    }
    assert_int_equal(actor->state, state);
}

void actor_stop(struct actor *actor)
{
    eventfd_write(actor->stop_fd, 1);
    pthread_join(actor->thread, NULL);
    close(actor->stop_fd);
    close(actor->changed_fd);
    free(actor);
}

void member_await(struct overlay_member *member, enum overlay_state state)
{
    while (overlay_state(member) < state) {
        await_readable(overlay_descriptor(member));
        assert_null(overlay_take_command(member));
    }
    assert_int_equal(overlay_state(member), state);
}

static struct puppet fork_waiting(bool is_root, uint32_t rank)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid > 0) {
        close(ends[1]);
        return (struct puppet){ pid, ends[0] };
    }
    /* A failed check must not go on to the next test in here. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char byte;
    if (read(ends[1], &byte, 1) != 1)
        _exit(1);
    if (is_root)
        root_start(2);
    else
        actor_await(actor_start(TICKET, rank), OVERLAY_JOINED);
    if (write(ends[1], &byte, 1) != 1)
        _exit(1);
    for (;;)
        pause();
}

struct puppet puppet_fork(uint32_t rank)
{
    return fork_waiting(false, rank);
}

struct puppet puppet_fork_root(void)
{
    return fork_waiting(true, 0);
}

void puppet_start(const struct puppet *puppet)
{
    char byte = 0;
    assert_int_equal(write(puppet->channel, &byte, 1), 1);
    await_readable(puppet->channel);
    assert_int_equal(read(puppet->channel, &byte, 1), 1);
}

void puppet_suspend(const struct puppet *puppet)
{
    kill(puppet->pid, SIGSTOP);
    assert_int_equal(waitpid(puppet->pid, NULL, WUNTRACED), puppet->pid);
}

void puppet_kill(const struct puppet *puppet)
{
    kill(puppet->pid, SIGKILL);
    waitpid(puppet->pid, NULL, 0);
    close(puppet->channel);
}

struct overlay_root *root_start(unsigned fan_out)
{
    struct error err;
    struct overlay_root *root = overlay_root_create(TICKET, fan_out, &err);
    if (!root)
        fail_msg("%s", err.text);
    return root;
}

void actors_join(struct actor **actors, uint32_t first, uint32_t end)
{
    for (uint32_t rank = first; rank < end; rank++) {
        actors[rank] = actor_start(TICKET, rank);
        actor_await(actors[rank], OVERLAY_JOINED);
    }
}

void actors_stop(struct actor **actors, uint32_t end)
{
    for (uint32_t rank = 0; rank < end; rank++)
        if (actors[rank])
            actor_stop(TAKE(actors[rank]));
}

static char *describe(const struct groups *groups)
{
    AUTO(groups_deinit) struct groups sorted = { 0 };
    VEC_EACH(group, &groups->list)
        groups_add_ranks(&sorted, group->ranks, json_incref(group->value));
    groups_sort(&sorted);
    struct buffer text = { 0 };
    VEC_EACH(group, &sorted.list) {
        AUTO(free) char *ranks = rankset_format(group->ranks);
        buffer_printf(&text, "%s%s=", text.size ? " " : "", ranks);
        json_put(&text, group->value);
    }
    return buffer_take(&text);
}

char *ask(struct overlay_root *root, const char *command, uint64_t timeout_ms, bool *all_answered)
{
    AUTO(json_decref) json_t *parsed = json_parse(span_of(command));
    AUTO(groups_deinit) struct groups answers = { 0 };
    assert_non_null(parsed);
    *all_answered = overlay_ask(root, parsed, timeout_ms, &answers);
    return describe(&answers);
}

void assert_answers(struct overlay_root *root, const char *command, uint64_t timeout_ms, const char *expected,
                    bool all_answer)
{
    bool all_answered;
    AUTO(free) char *answers = ask(root, command, timeout_ms, &all_answered);
    assert_string_equal(answers, expected);
    assert_int_equal(all_answered, all_answer);
}

void await_notices(struct overlay_root *root, const char *expected)
{
    AUTO(groups_deinit) struct groups notices = { 0 };
    for (;;) {
        bool came = overlay_take_notices(root, DEADLINE_MS, &notices);
        AUTO(free) char *text = describe(&notices);
        if (text_equal(text, expected))
            return;
        if (!came)
            fail_msg("the notices are '%s', not '%s'", text, expected);
    }
}

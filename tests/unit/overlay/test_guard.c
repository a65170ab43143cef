#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <zmq.h>

#include "base/file.h"
#include "crowd.h"
#include "overlay/key.h"

#define HELLO "{\"is\": \"hello\", \"token\": \"caller\"}"

static json_t *load_ticket(void)
{
    json_t *ticket = json_load_file(TICKET, 0, NULL);
    assert_non_null(ticket);
    return ticket;
}

static int port_of(const json_t *ticket)
{
    return (int)json_integer_at(json_object_get(ticket, "root"), "port");
}

static void assert_ticket_refused(const char *why)
{
    AUTO(overlay_leave) struct overlay_member *member = overlay_join(TICKET, DEADLINE_MS);
    member_await(member, OVERLAY_LOST);
    assert_contains(overlay_failure(member), why);
}

TEST(the_ticket_is_for_its_owner_only)
{
    mode_t mask = umask(0);
    AUTO(overlay_root_destroy) struct overlay_root *root = root_start(2);
    umask(mask);
    struct stat status;
    assert_int_equal(stat(TICKET, &status), 0);
    assert_int_equal(status.st_mode & 07777, 0600);
    assert_int_equal(chmod(TICKET, 0640), 0);
    assert_ticket_refused("open to other users");
    assert_int_equal(overlay_shape(root).members, 0);
}

TEST(another_users_ticket_is_refused)
{
    overlay_root_destroy(root_start(2));
    if (chown(TICKET, geteuid() + 1, (gid_t)-1) != 0)
        skip();
    assert_ticket_refused("another user");
}

TEST(a_damaged_ticket_is_refused)
{
    overlay_root_destroy(root_start(2));
    assert_int_equal(truncate(TICKET, 5), 0);
    assert_ticket_refused("damaged");
}

/* A caller of the test's root that is no member. */
struct caller {
    void *context, *socket, *events;
};

/* With no encryption if `public_key` is NULL. */
static struct caller call_root(const json_t *ticket, const char *public_key, const char *secret_key)
{
    struct caller caller = { .context = zmq_ctx_new() };
    zmq_ctx_set(caller.context, ZMQ_BLOCKY, 0);
    caller.socket = zmq_socket(caller.context, ZMQ_DEALER);
    caller.events = zmq_socket(caller.context, ZMQ_PAIR);
    zmq_setsockopt(caller.socket, ZMQ_RECONNECT_IVL, &(int){ 100 * DEADLINE_MS }, sizeof(int));
    zmq_setsockopt(caller.socket, ZMQ_RCVTIMEO, &(int){ DEADLINE_MS }, sizeof(int));
    zmq_setsockopt(caller.events, ZMQ_RCVTIMEO, &(int){ DEADLINE_MS }, sizeof(int));
    if (public_key) {
        zmq_setsockopt(caller.socket, ZMQ_CURVE_SERVERKEY, json_text_at(ticket, "public"), KEY_LETTERS);
        zmq_setsockopt(caller.socket, ZMQ_CURVE_PUBLICKEY, public_key, KEY_LETTERS);
        zmq_setsockopt(caller.socket, ZMQ_CURVE_SECRETKEY, secret_key, KEY_LETTERS);
    }
    zmq_socket_monitor(caller.socket, "inproc://events",
                       ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED);
    zmq_connect(caller.events, "inproc://events");
    AUTO(free) char *endpoint = xasprintf("tcp://127.0.0.1:%d", port_of(ticket));
    assert_int_equal(zmq_connect(caller.socket, endpoint), 0);
    return caller;
}

static void say(const struct caller *caller, const char *text)
{
    zmq_send(caller->socket, text, strlen(text), ZMQ_DONTWAIT);
}

static void await_reply(const struct caller *caller, const char *part)
{
    for (char reply[1024] = ""; !strstr(reply, part);) {
        memset(reply, 0, sizeof reply);
        assert_true(zmq_recv(caller->socket, reply, sizeof reply - 1, 0) >= 0);
    }
}

static void hang_up(const struct caller *caller)
{
    zmq_socket_monitor(caller->socket, NULL, 0);
    zmq_close(caller->socket);
    zmq_close(caller->events);
    zmq_ctx_term(caller->context);
}

/* Whether a caller with these keys gets through the handshake, and the root hears it. */
static bool is_admitted(struct overlay_root *root, const char *public_key, const char *secret_key)
{
    AUTO(json_decref) json_t *ticket = load_ticket();
    struct caller caller = call_root(ticket, public_key, secret_key);
    say(&caller, HELLO);
    uint16_t event;
    assert_true(zmq_recv(caller.events, &event, sizeof event, 0) > 0);
    bool admitted = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    if (admitted)
        await_reply(&caller, "place");
    hang_up(&caller);
    /* After this the root has dealt with all that came before. */
    bool all_answered;
    free(ask(root, "{}", 0, &all_answered));
    assert_int_equal(overlay_shape(root).members, admitted);
    return admitted;
}

TEST(only_the_runs_key_is_admitted)
{
    AUTO(overlay_root_destroy) struct overlay_root *root = root_start(2);
    AUTO(json_decref) json_t *ticket = load_ticket();
    struct key stranger;
    assert_int_equal(zmq_curve_keypair(stranger.public_text, stranger.secret_text), 0);
    assert_false(is_admitted(root, stranger.public_text, stranger.secret_text));
    assert_false(is_admitted(root, json_text_at(ticket, "public"), stranger.secret_text));
    assert_false(is_admitted(root, NULL, NULL));
    assert_true(is_admitted(root, json_text_at(ticket, "public"), json_text_at(ticket, "secret")));
}

TEST(malformed_messages_do_no_harm)
{
    static const char *const kinds[] = { "knock",  "hello",  "attach",  "ranks",
                                         "detach", "answer", "notices", "x" };
    static const char *const values[] = { "null",
                                          "-1",
                                          "0",
                                          "4611686018427387904",
                                          "\"0-2000000000\"",
                                          "[[]]",
                                          "[{\"ranks\": \"2-2000000000\", \"value\": 1}]" };
    struct actor *actors[1];
    AUTO(overlay_root_destroy) struct overlay_root *root = root_start(2);
    actors_join(actors, 0, 1);
    AUTO(json_decref) json_t *ticket = load_ticket();
    struct caller caller = call_root(ticket, json_text_at(ticket, "public"), json_text_at(ticket, "secret"));
    say(&caller, "");
    say(&caller, "{\"is\": \xff");
    say(&caller, "[1]");
    for (int more = 3; more >= 0; more--)
        zmq_send(caller.socket, HELLO, strlen(HELLO), more ? ZMQ_SNDMORE : 0);
    for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++)
        for (size_t i = 0; i < ARRAY_LEN(values); i++) {
            const char *v = values[i];
            AUTO(free)
            char *text = xasprintf(
                "{\"is\": \"%s\", \"id\": %s, \"epoch\": %s, \"batches\": %s, \"left\": %s, \"who\": %s}",
                kinds[kind], v, v, v, v, v);
            say(&caller, text);
        }
    say(&caller, "{\"is\": \"notices\", \"batches\": [{\"ranks\": \"1\", \"value\": 9}], \"alone\": true}");
    await_reply(&caller, "\"to\":\"1\"");
    hang_up(&caller);
    assert_answers(root, "{\"say\": \"yes\"}", DEADLINE_MS, "0=\"yes\"", true);
    actors_stop(actors, 1);
}

/* Passes one connection on to the root, and keeps a copy of both directions. */
struct tap {
    int listener, root_port;
    struct buffer seen;
};

static struct sockaddr_in loopback_at(int port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr = { htonl(INADDR_LOOPBACK) } };
}

static void *run_tap(void *argument)
{
    struct tap *tap = argument;
    AUTO(close) int member = accept4(tap->listener, NULL, NULL, SOCK_CLOEXEC);
    AUTO(close) int root = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback_at(tap->root_port);
    if (connect(root, (struct sockaddr *)&address, sizeof address) != 0)
        return NULL;
    struct pollfd ends[] = { { member, POLLIN, 0 }, { root, POLLIN, 0 } };
    while (poll(ends, 2, DEADLINE_MS) > 0) {
        char block[4096];
        int from = ends[0].revents ? 0 : 1;
        ssize_t size = read(ends[from].fd, block, sizeof block);
        if (size <= 0 || send(ends[1 - from].fd, block, (size_t)size, MSG_NOSIGNAL) != size)
            break;
        buffer_append(&tap->seen, block, (size_t)size);
    }
    return NULL;
}

/* Listens, and writes a ticket that leads there. */
static struct tap open_tap(const char *ticket_path)
{
    AUTO(json_decref) json_t *ticket = load_ticket();
    struct tap tap = { .listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                       .root_port = port_of(ticket) };
    struct sockaddr_in address = loopback_at(0);
    assert_int_equal(bind(tap.listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(tap.listener, 1), 0);
    getsockname(tap.listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    json_object_set_new(ticket, "root",
                        json_pack("{s:i, s:[s]}", "port", ntohs(address.sin_port), "addresses", "127.0.0.1"));
    assert_int_equal(json_dump_file(ticket, ticket_path, 0), 0);
    assert_int_equal(chmod(ticket_path, 0600), 0);
    return tap;
}

TEST(nothing_crosses_the_wire_in_clear)
{
    AUTO(overlay_root_destroy) struct overlay_root *root = root_start(2);
    struct tap tap = open_tap("tapped");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_tap, &tap), 0);
    struct actor *actor = actor_start("tapped", 0);
    actor_await(actor, OVERLAY_JOINED);
    AUTO(free) char *command = xasprintf("{\"say\": \"swordfish\", \"padding\": \"%05000d\"}", 0);
    assert_answers(root, command, DEADLINE_MS, "0=\"swordfish\"", true);
    actor_stop(actor);
    pthread_join(thread, NULL);
    close(tap.listener);
    assert_true(tap.seen.size > 5000);
    assert_non_null(memmem(tap.seen.data, tap.seen.size, "CURVE", 5));
    assert_null(memmem(tap.seen.data, tap.seen.size, "swordfish", 9));
    buffer_deinit(&tap.seen);
}

static int count_inheritable_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) == 0;
    return count;
}

TEST(the_owners_children_and_signals_are_left_alone)
{
    int inheritable = count_inheritable_descriptors();
    AUTO(overlay_root_destroy) struct overlay_root *root = root_start(1);
    AUTO(overlay_leave) struct overlay_member *first = overlay_join(TICKET, DEADLINE_MS);
    AUTO(overlay_leave) struct overlay_member *second = overlay_join(TICKET, DEADLINE_MS);
    member_await(first, OVERLAY_JOINED);
    member_await(second, OVERLAY_JOINED);
    assert_int_equal(count_inheritable_descriptors(), inheritable);
    assert_int_equal(overlay_shape(root).depth, 2);

    /* Any thread that had it unblocked would take the signal, and end the process. */
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &user, NULL);
    kill(getpid(), SIGUSR1);
    assert_int_equal(sigwaitinfo(&user, NULL), SIGUSR1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_ticket_is_for_its_owner_only),
        SCRATCH_TEST(another_users_ticket_is_refused),
        SCRATCH_TEST(a_damaged_ticket_is_refused),
        SCRATCH_TEST(only_the_runs_key_is_admitted),
        SCRATCH_TEST(malformed_messages_do_no_harm),
        SCRATCH_TEST(nothing_crosses_the_wire_in_clear),
        SCRATCH_TEST(the_owners_children_and_signals_are_left_alone),
    };
    crowd_confine();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

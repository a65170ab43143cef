#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "node/relay.h"
#include "node/shepherd/shepherd.h"

enum {
    /* An agent may be loading from a slow file system, or reading a large program's symbols. */
    WELCOME_WAIT_MS = 60 * 1000,
    RELEASE_WAIT_MS = 120 * 1000,
    JOIN_TRIES = 200,
    JOIN_PAUSE_US = 5000,
    MOST_AGENT_STARTS = 3,
};

/* Binding the name is the election: only one of the node's shepherds can. */
static int listen_for_run(uint64_t agent_id)
{
    struct sockaddr_un address;
    socklen_t size = agent_address(agent_id, &address);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    close_guard(&listener);
    return -1;
}

static void widen_affinity(void)
{
    enum {
        MOST_CPUS = 8192
    };
    cpu_set_t *all = CPU_ALLOC(MOST_CPUS);
    if (!all)
        return;
    memset(all, 0xff, CPU_ALLOC_SIZE(MOST_CPUS));
    sched_setaffinity(0, CPU_ALLOC_SIZE(MOST_CPUS), all); /* the kernel cuts this down to the cpuset */
    CPU_FREE(all);
}

/* The agent must not die with the rank's process group, hold the launcher's pipes open, share the rank's one
 * core, or be taken for a rank. It finds its listening socket on its standard input. */
static _Noreturn void become_agent(char *const argv[], int listener)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    widen_affinity();
    task_forget_launcher();
    unsetenv("LD_PRELOAD");
    dup2(listener, STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    close_descriptors_from(STDOUT_FILENO);
    if (open("/dev/null", O_WRONLY) == STDOUT_FILENO)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    execv(argv[0], argv);
    _exit(127);
}

static bool start_agent(const struct recording *recording, int listener, struct error *err)
{
    AUTO(free) char *program = file_find_installed(SHEPHERD_DEPTH, recording_agent_path(recording), err);
    if (!program)
        return false;
    AUTO(words_deinit) words argv = { 0 };
    words_add(&argv, program);
    recording_to_words(recording, &argv);
    pid_t agent = fork();
    if (agent == 0)
        become_agent(argv.items, listener);
    return agent > 0 || error_from_errno(err, "cannot start %s", program);
}

/* The size of the message, 0 if the agent has gone, or -1 if it does not answer in time. */
static ssize_t receive(int socket, void *message, size_t size, int wait_ms)
{
    struct pollfd ready = { .fd = socket, .events = POLLIN };
    int count;
    while ((count = poll(&ready, 1, wait_ms)) < 0 && errno == EINTR)
        continue;
    if (count <= 0)
        return -1;
    ssize_t got = recv(socket, message, size, 0);
    return got < 0 ? 0 : got;
}

bool agent_link_open(struct agent_link *link, const struct recording *recording, struct task_place place,
                     char *const command[], struct error *err)
{
    AUTO(buffer_deinit) struct buffer hello = { 0 };
    struct message head = { .kind = MESSAGE_TASK, .rank = place.rank, .size = place.size };
    buffer_append(&hello, &head, sizeof head);
    words_pack(command, &hello);
    link->agent_id =
        recording->run_id + (recording->ranks_per_agent ? place.rank / recording->ranks_per_agent : 0);

    /* An agent that is just leaving, its own tasks done, turns a newcomer away. Then start another. */
    int starts = 0;
    for (int tries = 0; tries < JOIN_TRIES && starts < MOST_AGENT_STARTS; tries++) {
        int listener = listen_for_run(link->agent_id);
        link->socket = agent_connect(link->agent_id);
        link->started_agent = listener >= 0 && link->socket >= 0;
        bool failed = link->started_agent && !start_agent(recording, listener, err);
        close_guard(&listener);
        starts += link->started_agent;

        ssize_t got = 0;
        if (!failed &&
            send(link->socket, hello.data, min_u64(hello.size, MESSAGE_MOST_BYTES), MSG_NOSIGNAL) > 0)
            got = receive(link->socket, &link->welcome, sizeof link->welcome, WELCOME_WAIT_MS);
        if (got == sizeof link->welcome)
            return true;
        close_guard(&link->socket);
        link->socket = -1;
        if (failed)
            return false;
        if (got < 0)
            break;
        usleep(JOIN_PAUSE_US);
    }
    return error_set(err, ERR_SYSTEM, "%s",
                     starts ? "sonde-agent does not start on this node; run it there by hand to see why"
                            : "this node's sonde-agent does not answer");
}

bool agent_link_close(struct agent_link *link, struct message end, struct buffer *warning)
{
    AUTO(close) int socket = link->socket;
    struct {
        struct message head;
        char text[sizeof(struct error)];
    } release;
    link->socket = -1;
    end.kind = MESSAGE_TASK_END;
    if (send(socket, &end, sizeof end, MSG_NOSIGNAL) < 0)
        return false;
    ssize_t got = receive(socket, &release, sizeof release, RELEASE_WAIT_MS);
    if (got < (ssize_t)sizeof release.head || !release.head.is_last)
        return false;

    buffer_append(warning, release.text, (size_t)got - sizeof release.head);
    /* The socket closes when the agent exits. It has done its work, so after a signal there is no need to
     * wait. */
    if (!end.was_signalled && receive(socket, &release, sizeof release, RELEASE_WAIT_MS) == 0 &&
        link->started_agent)
        waitpid((pid_t)link->welcome.agent_pid, NULL, 0);
    return true;
}

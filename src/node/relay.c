#include "node/relay.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* Slurm signals a job's processes one after another, so the witness waits a moment for its copy. */
enum {
    WITNESS_WAIT_MS = 50,
    ANSWER_WAIT_MS = 1000
};

void close_descriptors_from(int first)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && fd >= first && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}

static bool take_signal(int number, uint64_t wait_ns)
{
    sigset_t one;
    struct timespec patience = timespec_of(wait_ns);
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, &patience) == number;
}

/* `pkill sonde` must miss the witness, or the signal would pass for one that the child has had too. */
static void change_name(void)
{
    static const char name[] = "witness";
    AUTO(buffer_deinit) struct buffer arguments = { 0 };
    struct error ignored;
    prctl(PR_SET_NAME, name);
    if (!file_read("/proc/self/cmdline", SIZE_MAX, &arguments, &ignored) || arguments.size < sizeof name ||
        !text_equal(arguments.data, program_invocation_name))
        return;
    memset(program_invocation_name, 0, arguments.size);
    memcpy(program_invocation_name, name, sizeof name);
}

static _Noreturn void be_witness(int socket)
{
    change_name();
    dup2(socket, STDIN_FILENO);
    close_descriptors_from(STDIN_FILENO + 1);
    for (int number; recv(STDIN_FILENO, &number, sizeof number, 0) == sizeof number;) {
        int answer = take_signal(number, WITNESS_WAIT_MS * NS_PER_MS) ? number : 0;
        send(STDIN_FILENO, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

/* Without a witness, every signal is passed on. */
static void start_witness(struct relay *relay)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    relay->witness = fork();
    if (relay->witness == 0) {
        close(sockets[0]);
        be_witness(sockets[1]);
    }
    close(sockets[1]);
    relay->witness_socket = sockets[0];
}

static void stop_witness(struct relay *relay)
{
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    if (relay->witness_socket >= 0)
        close(relay->witness_socket);
    relay->witness = relay->witness_socket = -1;
}

static void restore_signals(const struct relay *relay)
{
    sigaction(SIGCHLD, &relay->callers_child_action, NULL);
    sigprocmask(SIG_SETMASK, &relay->callers_mask, NULL);
}

bool relay_fork(struct relay *relay, struct error *err)
{
    *relay = (struct relay){ .witness = -1, .witness_socket = -1 };
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &relay->callers_mask);
    /* If SIGCHLD were ignored, the child's status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &relay->callers_child_action);

    relay->child = fork();
    if (relay->child < 0)
        error_from_errno(err, "cannot start a process");
    if (relay->child <= 0)
        restore_signals(relay);
    else
        start_witness(relay); /* after the child, so that it witnesses nothing that the child missed */
    return relay->child >= 0;
}

static bool witness_got(const struct relay *relay, int number)
{
    int answer = 0;
    while (recv(relay->witness_socket, &answer, sizeof answer, MSG_DONTWAIT) > 0)
        continue; /* answers that came too late */
    struct pollfd ready = { .fd = relay->witness_socket, .events = POLLIN };
    return send(relay->witness_socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           poll(&ready, 1, ANSWER_WAIT_MS) > 0 &&
           recv(relay->witness_socket, &answer, sizeof answer, 0) > 0 && answer == number;
}

void relay_obey(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static void note_signal(struct relay *relay, int number)
{
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
        relay->ending_signal = number;
}

static void forget_pending(struct relay *relay)
{
    sigset_t all;
    sigfillset(&all);
    for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){ 0 })) > 0;)
        note_signal(relay, number);
}

/* False if it was intercepted. */
static bool pass_on(struct relay *relay, int number)
{
    note_signal(relay, number);
    if (relay->intercept && relay->intercept(relay->context, number))
        return false;
    if (!witness_got(relay, number))
        kill(relay->child, number);
    else if (getpgid(relay->child) == relay->child) /* it has made a group of its own, as `timeout` does */
        kill(-relay->child, number);
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        relay_obey(number); /* so that the shell sees the job stop */
    return true;
}

bool relay_wait(struct relay *relay, uint64_t deadline_ns)
{
    sigset_t all;
    sigfillset(&all);
    while (wait4(relay->child, &relay->wait_status, WNOHANG, &relay->usage) == 0) {
        struct timespec left = timespec_of(excess_u64(deadline_ns, clock_now_ns()));
        int number = sigtimedwait(&all, NULL, deadline_ns ? &left : NULL);
        if (number < 0 && errno == EAGAIN)
            return false;
        if (number > 0 && number != SIGCHLD && !pass_on(relay, number))
            return false;
    }
    forget_pending(relay); /* the signal that ended the child may have come here too */
    stop_witness(relay);
    return true;
}

void relay_release(struct relay *relay)
{
    forget_pending(relay);
    restore_signals(relay);
}

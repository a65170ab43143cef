#include "base/process.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"

int exit_code_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

char *signal_name(int number)
{
#define NAME(signal) [signal] = #signal
    static const char *const names[] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP),
        NAME(SIGABRT), NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1),
        NAME(SIGSEGV), NAME(SIGUSR2), NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM),
        NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGPROF), NAME(SIGSYS),
    };
    bool is_named = number > 0 && (size_t)number < ARRAY_LEN(names) && names[number];
    return is_named ? xstrdup(names[number]) : xasprintf("signal %d", number);
}

static void read_status(pid_t pid, struct buffer *status)
{
    AUTO(free) char *path = xasprintf("/proc/%d/status", pid);
    struct error gone;
    if (!file_read(path, SIZE_MAX, status, &gone))
        buffer_resize(status, 0);
}

static bool mask_has(const struct buffer *status, const char *label, int number)
{
    const char *line = strstr(buffer_text(status), label);
    return line && (strtoull(line + strlen(label), NULL, 16) >> (number - 1) & 1);
}

struct signal_action process_signal_action(pid_t pid, int number)
{
    AUTO(buffer_deinit) struct buffer status = { 0 };
    read_status(pid, &status);
    return (struct signal_action){ mask_has(&status, "\nSigCgt:", number),
                                   mask_has(&status, "\nSigIgn:", number) };
}

bool process_is_suspended(pid_t pid)
{
    AUTO(buffer_deinit) struct buffer status = { 0 };
    read_status(pid, &status);
    return strstr(buffer_text(&status), "\nState:\tT");
}

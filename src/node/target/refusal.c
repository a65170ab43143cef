#include "node/target/refusal.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "base/file.h"
#include "node/target/proc.h"

/* Any system answers this with ESRCH, unless a filter stops the call before it looks for the process. */
static bool is_call_filtered(void)
{
    return ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH;
}

/* The kernel gives root the /proc files of a process that may not be dumped. */
static bool is_undumpable(pid_t tid)
{
    AUTO(free) char *path = xasprintf("/proc/%d/status", tid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid != geteuid();
}

static long yama_scope(void)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    struct error ignored;
    return file_read("/proc/sys/kernel/yama/ptrace_scope", 64, &text, &ignored)
               ? strtol(buffer_text(&text), NULL, 10)
               : 0;
}

static bool blame_seccomp(struct error *err)
{
    return error_set(err, ERR_SYSTEM,
                     "a seccomp filter forbids ptrace here. In a container, allow it with "
                     "--cap-add=SYS_PTRACE or --security-opt seccomp=unconfined; else ask the administrator");
}

static bool blame_tracer(pid_t tracer, struct error *err)
{
    struct proc_status status;
    return error_set(err, ERR_SYSTEM,
                     "process %d (%s) already traces it, and ptrace allows one tracer. Detach that one first",
                     tracer, proc_read_status(tracer, &status) ? status.name : "unknown");
}

static bool blame_yama(long scope, struct error *err)
{
    if (scope == 1)
        return error_set(err, ERR_SYSTEM,
                         "kernel.yama.ptrace_scope is 1, which forbids attaching to a running program. Start "
                         "the job under 'sonde debug', or have root run 'sysctl kernel.yama.ptrace_scope=0'");
    return error_set(err, ERR_SYSTEM,
                     "kernel.yama.ptrace_scope is %ld, which forbids ptrace to %s. Ask the administrator to "
                     "set it to 0%s",
                     scope, scope == 2 ? "all but root" : "everyone", scope == 2 ? "" : " and to reboot");
}

static bool find_cause(pid_t tid, int code, struct error *err)
{
    struct proc_status target, self;
    if (is_call_filtered())
        return blame_seccomp(err);
    if (!proc_read_status(tid, &target))
        return error_set(err, ERR_GONE, "it has exited");
    if (target.tracer)
        return blame_tracer(target.tracer, err);

    bool is_root = geteuid() == 0;
    if (!is_root && target.real_user != getuid())
        return error_set(err, ERR_SYSTEM, "it belongs to another user (uid %u). Run sonde as that user",
                         target.real_user);
    if (!is_root && (target.effective_user != getuid() || is_undumpable(tid)))
        return error_set(err, ERR_SYSTEM,
                         "its program is setuid or setgid, has file capabilities, cannot be read, or has "
                         "turned PR_SET_DUMPABLE off. Run a plain copy of the program");
    long scope = yama_scope();
    if (scope > 0)
        return blame_yama(scope, err);
    if (proc_read_status(getpid(), &self) && self.has_seccomp_filter)
        return blame_seccomp(err);
    return error_set(err, ERR_SYSTEM,
                     "%s. Sonde may lack CAP_SYS_PTRACE or be in another user namespace, or a security "
                     "module (SELinux's deny_ptrace, AppArmor) may forbid it. Ask the administrator",
                     strerror(code));
}

bool refusal_explain(pid_t pid, pid_t tid, int code, struct error *err)
{
    find_cause(tid, code, err);
    return error_wrap(err, "cannot follow process %d with ptrace", pid);
}

#include "node/target/proc.h"

#include <dirent.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

enum {
    MOST_STATUS_BYTES = 1 << 20
};

/* What follows `label`, which starts with a newline and ends with a tab. */
static const char *field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

bool proc_read_status(pid_t tid, struct proc_status *status)
{
    AUTO(free) char *path = xasprintf("/proc/%d/status", tid);
    AUTO(buffer_deinit) struct buffer contents = { 0 };
    struct error ignored;
    buffer_puts(&contents, "\n");
    if (!file_read(path, MOST_STATUS_BYTES, &contents, &ignored))
        return false;

    const char *text = buffer_text(&contents), *name = field(text, "\nName:\t");
    char *after_real;
    *status = (struct proc_status){
        .state = *field(text, "\nState:\t"),
        .process = (pid_t)strtol(field(text, "\nTgid:\t"), NULL, 10),
        .tracer = (pid_t)strtol(field(text, "\nTracerPid:\t"), NULL, 10),
        .thread_count = strtoul(field(text, "\nThreads:\t"), NULL, 10),
        .real_user = (uid_t)strtoul(field(text, "\nUid:\t"), &after_real, 10),
        .has_seccomp_filter = *field(text, "\nSeccomp:\t") == '2',
    };
    status->effective_user = (uid_t)strtoul(after_real, NULL, 10);
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    return status->process > 0;
}

bool proc_has_exited(pid_t tid)
{
    struct proc_status status;
    return !proc_read_status(tid, &status) || status.state == 'Z' || status.state == 'X';
}

void proc_list_threads(pid_t pid, thread_ids *tids)
{
    AUTO(free) char *path = xasprintf("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    uint64_t tid;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_to_u64(entry->d_name, &tid))
            VEC_PUSH(tids, (pid_t)tid);
    closedir(folder);
}

#include "node/gdb/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "base/text.h"

static void make_environment(words *environment)
{
    static const char *const removed[] = { "PYTHON",      "LD_PRELOAD=", "LD_AUDIT=",
                                           "DEBUGINFOD_", "LC_ALL=",     "LC_MESSAGES=",
                                           "LC_NUMERIC=", "LANGUAGE=",   NULL };
    for (char **entry = environ; *entry; entry++)
        if (!text_starts_with_one_of(*entry, removed))
            words_add(environment, *entry);
    /* Some of gdb's messages are read, and so are its numbers. */
    words_add_all(environment, (char *[]){ "LC_MESSAGES=C", "LC_NUMERIC=C", "PYTHONNOUSERSITE=1",
                                           "PYTHONDONTWRITEBYTECODE=1", NULL });
}

static void close_inherited(posix_spawn_file_actions_t *actions)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    uint64_t fd;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (text_to_u64(entry->d_name, &fd) && fd > STDERR_FILENO)
            posix_spawn_file_actions_addclose(actions, (int)fd);
    closedir(folder);
}

/* gdb must outlive the caller to take its breakpoints out. So it has a session of its own, and SIGPIPE, which
 * its farewell would raise, is the one signal that is blocked. */
static void set_attributes(posix_spawnattr_t *attributes)
{
    sigset_t all, blocked;
    sigfillset(&all);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &blocked);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
}

bool spawn_gdb(const char *program, int socket, pid_t *pid, struct error *err)
{
    AUTO(words_deinit) words environment = { 0 };
    make_environment(&environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, socket, fd);
    close_inherited(&actions);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    set_attributes(&attributes);

    /* Version 2 of MI is the one that every gdb since 8 speaks. */
    char *argv[] = { (char *)program, "-nx", "-q", "--interpreter=mi2", NULL };
    int failure = posix_spawn(pid, program, &actions, &attributes, argv, environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure || error_from_errno(err, "cannot run %s", program);
}

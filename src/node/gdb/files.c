/* Finding a process's binaries, which may be deleted or in another mount namespace. gdb's own way into a
 * namespace needs privileges. */
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/file.h"
#include "node/gdb/driver.h"

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* gdb resolves links by name where it can. If another file has that name here, only a copy is safe. */
static int hold(const char *link, bool has_namesake, off_t size)
{
    int fd = open(link, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !has_namesake)
        return fd;
    AUTO(close) int original = fd;
    int copy = memfd_create("program", MFD_CLOEXEC);
    if (copy < 0 || file_copy(original, copy, size))
        return copy;
    close(copy);
    return -1;
}

static int held_descriptor(struct gdb *gdb, const char *link, bool has_namesake)
{
    struct stat status;
    if (stat(link, &status) != 0)
        return -1;
    VEC_EACH(file, &gdb->files)
        if (file->device == status.st_dev && file->inode == status.st_ino)
            return file->fd;
    int fd = hold(link, has_namesake, status.st_size);
    if (fd >= 0)
        VEC_PUSH(&gdb->files, (struct held_file){ status.st_dev, status.st_ino, fd });
    return fd;
}

/* gdb's commands differ in how they take quotes and the like in a file's name. */
static bool is_plain(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name <= ' ' || strchr("\"'\\", *name))
            return false;
    return true;
}

char *files_program(struct gdb *gdb, const char *link, struct error *err)
{
    char name[PATH_MAX] = "";
    bool is_here = realpath(link, name) && is_same_file(link, name);
    if (is_here && is_plain(name))
        return xstrdup(name);
    int fd = held_descriptor(gdb, link, !is_here && access(name, F_OK) == 0);
    if (fd >= 0)
        return xasprintf("/proc/%d/fd/%d", getpid(), fd);
    error_from_errno(err, "cannot open %s", link);
    return NULL;
}

void files_view_as(struct gdb *gdb, pid_t pid)
{
    AUTO(free) char *root = xasprintf("/proc/%d/root", pid);
    AUTO(free) char *mounts = xasprintf("/proc/%d/ns/mnt", pid);
    bool is_here = !pid || (is_same_file(mounts, "/proc/self/ns/mnt") && is_same_file(root, "/"));
    channel_post(&gdb->channel, "-gdb-set --thread-group i1 sysroot %s", is_here ? "/" : root);
    /* For libraries that were loaded by a relative path. */
    channel_post(&gdb->channel, "-gdb-set --thread-group i1 solib-search-path /proc/%d/cwd",
                 pid ? pid : getpid());
    gdb->view_pid = pid;
}

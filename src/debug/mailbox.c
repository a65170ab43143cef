#include "debug/mailbox.h"

#include <fcntl.h>

#include "base/file.h"

enum {
    MOST_REQUESTS = 1 << 24
};

static int open_in(const char *folder, const char *name, int flags)
{
    AUTO(free) char *path = xasprintf("%s/%s", folder, name);
    return open(path, flags | O_CLOEXEC, 0600);
}

void mailbox_create(const char *folder)
{
    mkdir(folder, 0700);
    AUTO(close) int requests = open_in(folder, "requests", O_WRONLY | O_CREAT);
    AUTO(close) int progress = open_in(folder, "progress", O_WRONLY | O_CREAT);
}

uint64_t mailbox_request(const char *folder, enum request request)
{
    AUTO(close) int fd = open_in(folder, "requests", O_WRONLY | O_APPEND);
    char letter = (char)request;
    return write(fd, &letter, 1) == 1 ? (uint64_t)lseek(fd, 0, SEEK_CUR) : 0;
}

struct mailbox_progress mailbox_read_progress(const char *folder)
{
    AUTO(close) int fd = open_in(folder, "progress", O_RDONLY);
    uint64_t numbers[4];
    if (read(fd, numbers, sizeof numbers) != sizeof numbers)
        return (struct mailbox_progress){ 0 };
    return (struct mailbox_progress){ numbers[0], numbers[1], numbers[2], numbers[3] };
}

void mailbox_read_requests(const char *folder, struct buffer *requests)
{
    AUTO(free) char *path = xasprintf("%s/requests", folder);
    struct error missing;
    buffer_resize(requests, 0);
    if (!file_read(path, MOST_REQUESTS, requests, &missing))
        buffer_resize(requests, 0);
}

void mailbox_write_progress(const char *folder, struct mailbox_progress progress)
{
    AUTO(close) int fd = open_in(folder, "progress", O_WRONLY);
    uint64_t numbers[] = { progress.has_session, progress.ends_job, progress.answered, progress.news };
    bool is_written = file_write_at(fd, (struct span){ numbers, sizeof numbers }, 0);
    (void)is_written; /* the inner form has no front end, and so no file */
}

void mailbox_mark_summed_up(const char *folder)
{
    AUTO(close) int fd = open_in(folder, "summed-up", O_WRONLY | O_CREAT);
}

bool mailbox_has_summed_up(const char *folder)
{
    AUTO(close) int fd = open_in(folder, "summed-up", O_RDONLY);
    return fd >= 0;
}

/* sonde debug. The session lives in the job, so the front end only launches, asks and reports. */
#include "cli/debug.h"

#include "base/clock.h"
#include "cli/deliver.h"
#include "debug/mailbox.h"
#include "node/plan.h"

enum {
    LOOK_EVERY_MS = 500,
    LAST_SNAPSHOT_WAIT_MS = 10000,
    POLL_US = 20000,
    /* Merging may take one part in this many of the time. */
    INTERIM_RARITY = 20,
};

static void await_last_snapshot(const char *folder)
{
    uint64_t number = mailbox_request(folder, REQUEST_LAST_SNAPSHOT);
    uint64_t deadline_ns = clock_now_ns() + LAST_SNAPSHOT_WAIT_MS * NS_PER_MS;
    for (;;) {
        struct mailbox_progress progress = mailbox_read_progress(folder);
        if (!progress.has_session || progress.answered >= number || clock_now_ns() > deadline_ns)
            return;
        usleep(POLL_US);
    }
}

/* A launcher would pass SIGUSR1 on to the ranks, and may answer SIGTERM with SIGKILL. */
static bool intercept(void *folder, int number)
{
    static bool has_asked;
    if (number == SIGUSR1) {
        mailbox_request(folder, REQUEST_SNAPSHOT);
    } else if ((number == SIGTERM || number == SIGINT || number == SIGHUP) && !has_asked) {
        has_asked = true;
        await_last_snapshot(folder);
    }
    return number == SIGUSR1;
}

void debug_wait_for_job(const struct ending *ending, struct relay *relay)
{
    const struct recording *recording = &ending->options->recording;
    AUTO(free) char *folder = spool_debug_folder(recording->spool, recording->run_id);
    relay->intercept = intercept;
    relay->context = folder;
    uint64_t written = 0, rest_until_ns = 0;
    while (!relay_wait(relay, clock_now_ns() + LOOK_EVERY_MS * NS_PER_MS)) {
        uint64_t news = mailbox_read_progress(folder).news, began_ns = clock_now_ns();
        if (news == written || began_ns < rest_until_ns || relay->ending_signal)
            continue;
        written = news;
        deliver_interim(ending->options, ending->program);
        rest_until_ns = began_ns + INTERIM_RARITY * (clock_now_ns() - began_ns);
    }
    relay->intercept = NULL;
    relay->context = NULL;
    signal(SIGUSR1, SIG_IGN); /* a late one must not end the merge */
}

int command_debug(struct options *options)
{
    struct error err;
    AUTO(json_decref) json_t *plan = debug_plan(options, DEBUGGING_LAUNCHED, &err);
    if (!plan)
        return say_error(&err);
    if (!*options->rest) {
        say("no command to debug; for example: sonde debug --offline mpirun -n 4 ./app");
        return EXIT_SONDE_ERROR;
    }
    AUTO(free) char *word = plan_encode(plan);
    options->recording.plan = word;
    int status = profile_job(&(struct ending){ .options = options, .show = deliver_summary });
    options->recording.plan = NULL;
    return status;
}

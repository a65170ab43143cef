/* A pulse is cheap and steady. The ranks' MPI states are fetched only while it shows a rank that is blocked.
 */
#include "analysis/deadlock.h"
#include "base/clock.h"
#include "debug/offline.h"

enum {
    PULSE_EVERY_MS = 500,
    /* A deadlock can also form with no new call: a rank exits, or a thread does. */
    RECHECK_EVERY_MS = 3000,
    /* Fetching states may take one part in this many of the time, but may not delay a proof for longer. */
    FETCHING_RARITY = 100,
    LONGEST_REST_MS = 4000,
};

/* Tells whether the ranks of `found` differ from those that were reported last. */
static bool is_news(char **reported, const json_t *found)
{
    const char *ranks = json_text_at(found, "ranks") ?: "";
    if (*reported && text_equal(*reported, ranks))
        return false;
    free(*reported);
    *reported = xstrdup(ranks);
    return true;
}

static void report(struct offline *offline, json_t *event, bool ends_job)
{
    AUTO(free) char *text = xasprintf("%s. The job runs on.", json_text_at(event, "text"));
    if (ends_job && !offline->has_failed_status)
        json_object_set_new(event, "ended_job", json_true());
    if (!ends_job)
        log_say(offline, text);
    stops_report(offline, event);
    if (!ends_job)
        session_resume(offline->session, NULL, RESUME_AS_USUAL);
    offline->progress.ends_job |= ends_job;
    log_publish(offline, ends_job ? PUBLISH_LAST : PUBLISH_NOW);
    offline->is_ending |= ends_job;
    if (ends_job)
        session_end_job(offline->session);
}

static void confirm(struct offline *offline)
{
    struct hang_watch *watch = &offline->hangs;
    AUTO(json_decref) json_t *earlier = TAKE(watch->suspected), *later = session_waits(offline->session);
    AUTO(json_decref) json_t *proof = deadlock_prove(earlier, later, session_roster(offline->session)->size);
    watch->has_news |= !proof;
    if (!proof || !is_news(&watch->deadlocked, proof))
        return;
    json_object_set_new(proof, "kind", json_string("deadlock"));
    report(offline, TAKE(proof), !json_is_true_at(offline->plan, "keeps_deadlock"));
}

static void look_for_stall(struct offline *offline, const json_t *states, uint64_t hang_ms, uint64_t idle)
{
    AUTO(rankset_destroy) struct rankset *living = session_living(offline->session);
    AUTO(json_decref) json_t *stall = stall_find(states, session_roster(offline->session)->size, hang_ms);
    if (!stall && idle >= rankset_count(living)) /* before MPI_Init has returned, or with no MPI */
        stall =
            json_pack("{s:o}", "text",
                      json_of_format("No rank has made progress in MPI for %g s", (double)hang_ms / 1000));
    if (!stall || !is_news(&offline->hangs.stalled, stall))
        return;
    json_object_set_new(stall, "kind", json_string("snapshot"));
    json_object_set_new(stall, "cause", json_string("stall"));
    report(offline, TAKE(stall), json_is_true_at(offline->plan, "ends_stall"));
}

static void look(struct offline *offline, struct pulse pulse, uint64_t hang_ms)
{
    struct hang_watch *watch = &offline->hangs;
    uint64_t began_ns = clock_now_ns();
    AUTO(json_decref) json_t *states = session_waits(offline->session);
    AUTO(json_decref) json_t *found = deadlock_find(states, session_roster(offline->session)->size);
    uint64_t now_ns = clock_now_ns(), rest_ns = FETCHING_RARITY * (now_ns - began_ns);
    watch->has_news = false;
    watch->rest_until_ns = now_ns + min_u64(rest_ns, LONGEST_REST_MS * NS_PER_MS);
    watch->recheck_ns = now_ns + max_u64(watch->rest_until_ns - now_ns, RECHECK_EVERY_MS * NS_PER_MS);
    if (found) {
        watch->suspected = TAKE(states);
        watch->confirm_ns = now_ns + DEADLOCK_CONFIRM_MS * NS_PER_MS;
    } else if (pulse.idle) {
        look_for_stall(offline, states, hang_ms, pulse.idle);
    }
}

uint64_t hangs_watch(struct offline *offline, uint64_t now_ns)
{
    struct hang_watch *watch = &offline->hangs;
    if (watch->suspected && now_ns >= watch->confirm_ns)
        confirm(offline);
    if (now_ns >= watch->pulse_ns) {
        uint64_t hang_ms = (uint64_t)json_integer_at(offline->plan, "hang_ms");
        struct pulse pulse = session_pulse(offline->session, hang_ms);
        watch->pulse_ns = clock_now_ns() + PULSE_EVERY_MS * NS_PER_MS;
        watch->has_news |= pulse.is_newly_blocked || pulse.idle > watch->idle;
        watch->idle = pulse.idle;
        if (!pulse.idle)
            free(TAKE(watch->stalled));
        if ((pulse.is_blocked || pulse.idle) && !watch->suspected &&
            now_ns >= (watch->has_news ? watch->rest_until_ns : watch->recheck_ns))
            look(offline, pulse, hang_ms);
    }
    return watch->suspected ? min_u64(watch->pulse_ns, watch->confirm_ns) : watch->pulse_ns;
}

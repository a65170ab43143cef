#include "base/clock.h"
#include "node/waits/waits.h"

enum {
    /* A loop may sleep between its polls. */
    POLLING_GAP_MS = 2500
};

/* The time since `value` last changed. */
static uint64_t steady_ms(uint64_t *last, uint64_t *since_ns, uint64_t value, uint64_t now_ns)
{
    if (*last != value || !*since_ns) {
        *last = value;
        *since_ns = now_ns;
    }
    return excess_u64(now_ns, *since_ns) / NS_PER_MS;
}

struct wait_pulse wait_watch_look(struct wait_watch *watch, const struct region *region, uint64_t now_ns)
{
    const struct ledger *ledger = &region->ledger;
    uint64_t calls = 0, thread_count = min_u64(LOAD(region->thread_count), LEDGER_THREADS);
    bool is_polling = false;
    for (size_t i = 0; i < thread_count; i++) {
        enum ledger_activity activity = LOAD(ledger->threads[i].activity);
        if (activity == LEDGER_IN_CALL)
            calls += LOAD(ledger->threads[i].wait);
        is_polling |= activity == LEDGER_POLLING;
    }
    uint64_t blocked_ms = steady_ms(&watch->call, &watch->call_ns, calls, now_ns);
    is_polling &= steady_ms(&watch->polls, &watch->polls_ns, LOAD(ledger->polls), now_ns) < POLLING_GAP_MS;
    return (struct wait_pulse){
        .idle_ms = steady_ms(&watch->progress, &watch->progress_ns, LOAD(ledger->progress), now_ns),
        .blocked_ms = calls ? blocked_ms : 0,
        .is_waiting = calls || is_polling,
    };
}

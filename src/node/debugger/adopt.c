#include <stdio.h>

#include "node/debugger/agent.h"
#include "node/find/find.h"

static void hold_at_signal(struct process *process)
{
    struct hold hold = { .kind = HELD_BY_SIGNAL, .socket = -1, .was_dropped = true };
    if (core_signal(process->core, &hold.info, &hold.tid))
        VEC_PUSH(&process->holds, hold);
}

static bool adopt(struct agent *agent, const struct found_rank *found, struct error *err)
{
    struct core *core = NULL;
    if (agent->subset && !rankset_has(agent->subset, found->rank))
        return true;
    if (found->core ? !(core = core_open(found->core, found->program, err))
                    : !tracer_seize(agent->tracer, found->pid, err))
        return (!found->core && err->kind == ERR_GONE) || error_wrap(err, "rank %u", found->rank);

    AUTO(buffer_deinit) struct buffer command = { 0 };
    if (found->command.count)
        words_pack(found->command.items, &command);
    struct rank *rank = rank_add(agent, found->rank, found->size, buffer_span(&command));
    /* Cores from different nodes may have one pid. */
    struct process *process = rank_add_process(rank, core ? (pid_t)rank->task : found->pid);
    process->core = core;
    process->is_traced = !core;
    if (core)
        hold_at_signal(process);
    return true;
}

bool adopt_ranks(struct agent *agent, const words *search)
{
    AUTO(found_ranks_deinit) found_ranks found = { 0 };
    struct error first, later;
    size_t failures = !find_ranks(search, &found, &first);
    VEC_EACH(rank, &found)
        failures += !adopt(agent, rank, failures ? &later : &first);
    if (!failures)
        return true;
    AUTO(free)
    char *others = failures > 1 ? xasprintf(" (and likewise %zu more)", failures - 1) : xstrdup("");
    AUTO(free) char *text = xasprintf("Cannot attach: %s%s.", first.text, others);
    fprintf(stderr, "sonde: cannot attach: %s%s\n", first.text, others);
    journal_note(agent, text);
    return false;
}

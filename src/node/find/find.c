/* A search is a row of requests, each a name and then a fixed number of words. */
#include "node/find/find.h"

#include <inttypes.h>

#include "node/find/tasks.h"
#include "node/target/core.h"

void find_search_job(words *search, uint64_t job_id)
{
    words_add(search, "job");
    words_addf(search, "%" PRIu64, job_id);
}

void find_search_process(words *search, pid_t pid)
{
    words_add(search, "process");
    words_addf(search, "%d", pid);
}

void find_search_core(words *search, uint32_t rank, uint32_t size, const char *core, const char *program)
{
    words_add(search, "core");
    words_addf(search, "%" PRIu32, rank);
    words_addf(search, "%" PRIu32, size);
    words_add(search, core);
    words_add(search, program ? program : "-");
}

static void add_living(found_ranks *ranks, const struct process *program, struct task_place place)
{
    struct found_rank found = { .rank = place.rank, .size = place.size, .pid = program->pid };
    if (program->command.count)
        words_add_all(&found.command, program->command.items);
    else
        words_add(&found.command, program->name);
    VEC_PUSH(ranks, found);
}

static bool find_job(char *const values[], found_ranks *ranks)
{
    uint64_t job_id;
    if (!text_to_u64(values[0], &job_id))
        return false;
    AUTO(process_list_deinit) process_list processes = { 0 };
    AUTO(live_tasks_deinit) live_tasks tasks = { 0 };
    process_list_read(&processes);
    live_tasks_find(&processes, &tasks);
    VEC_EACH(task, &tasks)
        if (task->place.job_id == job_id)
            add_living(ranks, task->program, task->place);
    return true;
}

static bool find_process(char *const values[], found_ranks *ranks)
{
    uint64_t pid;
    if (!text_to_u64(values[0], &pid) || pid > INT32_MAX)
        return false;
    AUTO(process_list_deinit) process_list processes = { 0 };
    process_list_read(&processes);
    const struct process *process = process_list_find(&processes, (pid_t)pid);
    if (process && process_is_ours(process))
        add_living(ranks, process, (struct task_place){ .size = 1 });
    return true;
}

static bool find_core(char *const values[], found_ranks *ranks)
{
    uint64_t rank, size;
    if (!text_to_u64(values[0], &rank) || !text_to_u64(values[1], &size) || max_u64(rank, size) > INT32_MAX)
        return false;
    struct found_rank found = { .rank = (uint32_t)rank, .size = (uint32_t)size, .core = xstrdup(values[2]) };
    found.program = text_equal(values[3], "-") ? NULL : xstrdup(values[3]);
    struct error ignored; /* the caller meets it again, when it opens the core */
    AUTO(core_close) struct core *core = core_open(found.core, found.program, &ignored);
    if (core)
        core_arguments(core, &found.command);
    VEC_PUSH(ranks, found);
    return true;
}

static const struct request {
    const char *name;
    size_t values;
    bool (*find)(char *const values[], found_ranks *ranks); /* false if the values are malformed */
} requests[] = {
    { "job", 1, find_job },
    { "process", 1, find_process },
    { "core", 4, find_core },
};

static const struct request *request_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(requests); i++)
        if (text_equal(requests[i].name, name))
            return &requests[i];
    return NULL;
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(((const struct found_rank *)a)->rank, ((const struct found_rank *)b)->rank);
}

bool find_ranks(const words *search, found_ranks *ranks, struct error *err)
{
    for (size_t at = 0; at < search->count;) {
        const struct request *request = request_named(search->items[at]);
        if (!request || at + request->values >= search->count ||
            !request->find(search->items + at + 1, ranks))
            return error_set(
                err, ERR_USAGE,
                "the search for '%s' is not understood; is sonde the same version on every node?",
                search->items[at]);
        at += 1 + request->values;
    }
    VEC_SORT(ranks, compare_ranks);
    return true;
}

void found_ranks_deinit(found_ranks *ranks)
{
    VEC_EACH(found, ranks) {
        free(found->core);
        free(found->program);
        words_deinit(&found->command);
    }
    VEC_FREE(ranks);
}

/* Made-up trees of processes. No process has their ids, so none of them has MPI loaded. */
#include "node/find/find.h"
#include "node/find/tasks.h"
#include "unit.h"

#define IN_STEP "SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1 "
#define OF_MPIRUN(job, rank) "OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=" #job " OMPI_COMM_WORLD_RANK=" #rank

enum {
    FIRST_PID = 1 << 30
};

struct row {
    size_t parent; /* an earlier row; the first has none */
    const char *name;
    const char *variables;
    uint64_t cpu_ticks;
    enum process_role role;
    bool is_fork;
};

#define ROW(parent_, name_, role_, ...)                                                                      \
    {                                                                                                        \
        .parent = (parent_), .name = (name_), .role = PROCESS_##role_, .variables = __VA_ARGS__              \
    }

static void make_tree(const struct row *rows, size_t count, process_list *list)
{
    for (size_t i = 0; i < count; i++) {
        struct process *process = VEC_PUSH(list, (struct process){ .pid = FIRST_PID + (pid_t)i,
                                                                   .name = xstrdup(rows[i].name),
                                                                   .role = rows[i].role,
                                                                   .is_fork = rows[i].is_fork,
                                                                   .start_ticks = i,
                                                                   .cpu_ticks = rows[i].cpu_ticks });
        AUTO(free) char *variables = xstrdup(rows[i].variables);
        for (char *rest = variables, *variable; (variable = strsep(&rest, " "));)
            words_add(&process->environment, variable);
    }
    for (size_t i = 1; i < list->count; i++) {
        struct process *child = &list->items[i], *parent = &list->items[rows[i].parent];
        child->parent = parent;
        child->next_sibling = parent->first_child;
        parent->first_child = child;
    }
}

/* `expected` has "PROGRAM:RANK/SIZE " for each task, in the order of the rows. */
static void check_tasks(const struct row *rows, size_t count, const char *expected)
{
    AUTO(process_list_deinit) process_list processes = { 0 };
    AUTO(live_tasks_deinit) live_tasks tasks = { 0 };
    AUTO(buffer_deinit) struct buffer found = { 0 };
    make_tree(rows, count, &processes);
    live_tasks_find(&processes, &tasks);
    VEC_EACH(process, &processes)
        VEC_EACH(task, &tasks)
            if (task->program == process)
                buffer_printf(&found, "%s:%u/%u ", process->name, task->place.rank, task->place.size);
    assert_string_equal(buffer_text(&found), expected);
}

TEST(a_daemon_in_a_slurm_step_is_no_rank_though_it_has_a_number)
{
    const struct row rows[] = {
        ROW(0, "slurmstepd", LAUNCHER, ""),
        ROW(0, "bash", WRAPPER, IN_STEP),
        ROW(1, "orted", LAUNCHER, IN_STEP),
        ROW(1, "tee", PROGRAM, IN_STEP),
        ROW(2, "app", PROGRAM, IN_STEP OF_MPIRUN(1, 2)),
        ROW(2, "app", PROGRAM, IN_STEP OF_MPIRUN(1, 3)),
    };
    check_tasks(rows, ARRAY_LEN(rows), "app:2/4 app:3/4 ");
}

TEST(the_rank_is_the_busy_program_and_not_its_script_or_children)
{
    const struct row rows[] = {
        ROW(0, "mpirun", LAUNCHER, ""),          ROW(0, "bash", WRAPPER, OF_MPIRUN(1, 0)),
        ROW(1, "cat", PROGRAM, OF_MPIRUN(1, 0)), ROW(1, "app", PROGRAM, "", .cpu_ticks = 5),
        ROW(1, "tee", PROGRAM, OF_MPIRUN(1, 0)), ROW(3, "gzip", PROGRAM, OF_MPIRUN(1, 0), .cpu_ticks = 50),
    };
    check_tasks(rows, ARRAY_LEN(rows), "app:0/4 ");
}

TEST(a_ranks_orphans_are_no_ranks_but_another_jobs_ranks_are)
{
    const struct row rows[] = {
        ROW(0, "init", PROGRAM, ""),
        ROW(0, "unknown-launcher", PROGRAM, ""),
        ROW(1, "app", PROGRAM, OF_MPIRUN(1, 0)),
        ROW(0, "orphan", PROGRAM, OF_MPIRUN(1, 0)),
        ROW(0, "forked", PROGRAM, OF_MPIRUN(1, 1), .is_fork = true),
        ROW(1, "other", PROGRAM, OF_MPIRUN(2, 0)),
    };
    check_tasks(rows, ARRAY_LEN(rows), "app:0/4 other:0/4 ");
}

TEST(sondes_own_step_has_no_rank_and_a_batch_script_has_one)
{
    const struct row rows[] = {
        ROW(0, "slurmstepd", LAUNCHER, ""),
        ROW(0, "sonde-debug-agent", TOOL, IN_STEP),
        ROW(1, "gdb", PROGRAM, IN_STEP),
        ROW(0, "bash", WRAPPER, "SLURM_JOB_ID=5 SLURM_PROCID=0"),
        ROW(3, "serial", PROGRAM, "SLURM_JOB_ID=5 SLURM_PROCID=0"),
    };
    check_tasks(rows, ARRAY_LEN(rows), "serial:0/1 ");
}

TEST(cores_come_back_in_order_of_rank)
{
    AUTO(words_deinit) words search = { 0 };
    AUTO(found_ranks_deinit) found_ranks ranks = { 0 };
    struct error err;
    find_search_core(&search, 3, 4, "core.b", "./app");
    find_search_core(&search, 1, 4, "core.a", NULL);
    find_search_process(&search, FIRST_PID);
    assert_true(find_ranks(&search, &ranks, &err));
    assert_int_equal(ranks.count, 2);
    assert_string_equal(ranks.items[0].core, "core.a");
    assert_null(ranks.items[0].program);
    assert_int_equal(ranks.items[1].rank, 3);
    assert_string_equal(ranks.items[1].program, "./app");

    words_add(&search, "job");
    assert_false(find_ranks(&search, &ranks, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_daemon_in_a_slurm_step_is_no_rank_though_it_has_a_number),
        cmocka_unit_test(the_rank_is_the_busy_program_and_not_its_script_or_children),
        cmocka_unit_test(a_ranks_orphans_are_no_ranks_but_another_jobs_ranks_are),
        cmocka_unit_test(sondes_own_step_has_no_rank_and_a_batch_script_has_one),
        cmocka_unit_test(cores_come_back_in_order_of_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "states.h"

#define assert_stall(ranks) assert_string_equal(ranks_in(stall_find(job, job_size, 5000)), ranks)

static void is_busy(int rank)
{
    set(state_of(rank), "idle_ms", 0);
}

static void polls(int rank, int from)
{
    flag(block(rank, "MPI_Test"), "is_polling");
    for_receive(rank, from, 7);
}

TEST(the_rank_at_the_end_of_a_chain_is_least_advanced)
{
    start_job(5);
    polls(0, 1);
    in_receive(1, 2, 7);
    is_busy(4);
    assert_stall("2");
    assert_string_equal(json_text_at(found, "least_advanced"), "2");
    assert_string_equal(
        json_text_at(found, "text"),
        "No progress in MPI for 10 s: rank 2 is least advanced, outside MPI; ranks 0-1 wait in "
        "MPI_Test (x.c:12) and MPI_Recv (x.c:12)");
}

TEST(waiting_for_a_rank_that_makes_progress_is_no_stall)
{
    start_job(3);
    polls(0, 1);
    in_receive(1, 2, 7);
    is_busy(2);
    assert_stall("none");
}

TEST(a_short_wait_is_no_stall)
{
    start_job(2);
    in_receive(0, 1, 7);
    is_busy(0);
    assert_stall("none");
}

TEST(in_a_cycle_of_polls_the_rank_that_has_done_least_is_least_advanced)
{
    start_job(2);
    polls(0, 1);
    polls(1, 0);
    set(state_of(0), "progress", 9);
    assert_null(deadlock_find(job, 2));
    assert_stall("0-1");
    assert_cycle("[0,1]");
    assert_string_equal(json_text_at(found, "least_advanced"), "1");
}

TEST(with_nobody_waiting_the_rank_behind_in_collectives_is_least_advanced)
{
    start_job(3);
    has_left(0, "MPI_Bcast", 0);
    has_left(2, "MPI_Bcast", 0);
    assert_stall("0-2");
    assert_string_equal(json_text_at(found, "least_advanced"), "1");
}

TEST(finalize_waits_for_the_ranks_that_have_not_called_it)
{
    start_job(2);
    in_finalize(0);
    assert_stall("1");
    assert_string_equal(text_in("waits", 0, "waits_for"), "1");
}

TEST(a_job_that_has_exited_or_gives_no_states_is_no_stall)
{
    start_job(1);
    replace_state(0, json_pack("{s:b}", "exited", true));
    assert_stall("none");
    assert_null(stall_find(NULL, 4, 0));
}

TEST(equal_waits_are_merged)
{
    start_job(3);
    in_barrier(0);
    in_barrier(2);
    found = waits_describe(job, 3);
    assert_string_equal(text_in("waits", 0, "ranks"), "0,2");
    assert_string_equal(text_in("waits", 0, "waits_for"), "1");
    assert_string_equal(text_in("waits", 0, "text"), "MPI_Barrier on MPI_COMM_WORLD");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(the_rank_at_the_end_of_a_chain_is_least_advanced),
        JOB_TEST(waiting_for_a_rank_that_makes_progress_is_no_stall),
        JOB_TEST(a_short_wait_is_no_stall),
        JOB_TEST(in_a_cycle_of_polls_the_rank_that_has_done_least_is_least_advanced),
        JOB_TEST(with_nobody_waiting_the_rank_behind_in_collectives_is_least_advanced),
        JOB_TEST(finalize_waits_for_the_ranks_that_have_not_called_it),
        JOB_TEST(a_job_that_has_exited_or_gives_no_states_is_no_stall),
        JOB_TEST(equal_waits_are_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

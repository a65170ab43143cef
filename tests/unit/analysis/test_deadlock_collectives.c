#include "states.h"

#define assert_deadlock(ranks) assert_string_equal(ranks_in(deadlock_find(job, job_size)), ranks)
#define assert_healthy() assert_deadlock("none")

TEST(a_receive_against_a_barrier_is_a_cycle_of_two)
{
    start_job(4000);
    in_receive(3, 5, 7);
    for (int rank = 0; rank < 4000; rank++)
        if (rank != 3)
            in_barrier(rank);
    assert_deadlock("3,5");
    assert_cycle("[3,5]");
    assert_string_equal(json_text_at(found, "blocked"), "0-2,4,6-3999");
    assert_int_equal(json_array_size(json_object_get(found, "waits")), 3);
    assert_string_equal(text_in("waits", 2, "waits_for"), "3");
}

TEST(a_collective_that_all_have_entered_is_healthy)
{
    start_job(2);
    in_barrier(0);
    in_barrier(1);
    assert_healthy();
}

TEST(a_barrier_is_stuck_if_one_absent_rank_is)
{
    start_job(3);
    in_barrier(0);
    in_receive(1, 0, 7);
    assert_deadlock("0-1");
}

static void start_broadcast_against_receive(void)
{
    start_job(3);
    in_collective(0, "MPI_Bcast", 2, MAYBE);
    in_receive(1, 0, 7);
}

TEST(a_broadcast_may_need_only_a_rank_that_is_slow_or_still_inside)
{
    start_broadcast_against_receive();
    assert_healthy();
    has_left(2, "MPI_Bcast", 2);
    assert_deadlock("0-1");
    set(world_of(2), "open", 1);
    assert_healthy();
}

TEST(a_broadcast_may_need_only_a_rank_that_does_not_answer)
{
    start_broadcast_against_receive();
    replace_state(2, json_null());
    assert_healthy();
}

TEST(different_collectives_are_a_deadlock_once_no_member_moves)
{
    start_job(3);
    in_barrier(0);
    in_collective(1, "MPI_Allreduce", NO_ROOT, ALWAYS);
    assert_healthy();
    in_barrier(2);
    assert_deadlock("0-2");
    assert_string_equal(
        text_in("near_misses", 0, "text"),
        "Rank 0 called MPI_Barrier at x.c:12 where rank 1 called MPI_Allreduce at x.c:12, on MPI_COMM_WORLD");
}

TEST(a_rank_that_left_another_collective_and_finalised_is_named)
{
    start_job(2);
    in_barrier(0);
    has_left(1, "MPI_Bcast", 1);
    in_finalize(1);
    assert_deadlock("0");
    assert_string_equal(
        json_text_at(found, "text"),
        "Deadlock: rank 0 waits in MPI_Barrier (x.c:12) for rank 1, which has called MPI_Finalize");
    assert_contains(text_in("near_misses", 0, "text"), "rank 1 called MPI_Bcast with root 1");
}

TEST(ranks_in_finalize_are_no_deadlock)
{
    start_job(2);
    in_finalize(0);
    assert_healthy();
    in_finalize(1);
    assert_healthy();
}

TEST(a_wildcard_with_no_sender_left_has_no_cycle)
{
    start_job(2);
    in_receive(0, ANY, 7);
    in_finalize(1);
    assert_deadlock("0");
    assert_cycle("[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(a_receive_against_a_barrier_is_a_cycle_of_two),
        JOB_TEST(a_collective_that_all_have_entered_is_healthy),
        JOB_TEST(a_barrier_is_stuck_if_one_absent_rank_is),
        JOB_TEST(a_broadcast_may_need_only_a_rank_that_is_slow_or_still_inside),
        JOB_TEST(a_broadcast_may_need_only_a_rank_that_does_not_answer),
        JOB_TEST(different_collectives_are_a_deadlock_once_no_member_moves),
        JOB_TEST(a_rank_that_left_another_collective_and_finalised_is_named),
        JOB_TEST(ranks_in_finalize_are_no_deadlock),
        JOB_TEST(a_wildcard_with_no_sender_left_has_no_cycle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

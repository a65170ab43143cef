#include "states.h"

#define assert_deadlock(ranks) assert_string_equal(ranks_in(deadlock_find(job, job_size)), ranks)
#define assert_healthy() assert_deadlock("none")

static void start_head_to_head(int size)
{
    start_job(size);
    in_receive(0, 1, 7);
    in_receive(1, 0, 7);
}

TEST(receives_from_each_other_are_a_deadlock_while_others_run)
{
    start_head_to_head(3);
    assert_deadlock("0-1");
    assert_cycle("[0,1]");
    assert_string_equal(json_text_at(found, "text"), "Deadlock among ranks 0-1 in MPI_Recv (x.c:12)");
    assert_string_equal(text_in("waits", 0, "text"), "MPI_Recv from 1, tag 7, on MPI_COMM_WORLD");
}

TEST(a_message_in_flight_ends_a_receive_but_a_delivered_one_does_not)
{
    start_head_to_head(2);
    delivered(0, 1, 7);
    assert_deadlock("0-1");
    sent(0, 1, 7);
    assert_healthy();
}

TEST(a_message_with_another_tag_is_a_near_miss_even_in_the_same_bucket)
{
    start_head_to_head(2);
    delivered(0, 1, 7);
    sent(0, 1, 7 + LEDGER_TAG_BUCKETS);
    assert_deadlock("0-1");
    assert_string_equal(text_in("near_misses", 0, "text"),
                        "Rank 0 sent rank 1 a message with tag 38 at x.c:12, but rank 1 waits for tag 7");
}

TEST(a_message_hidden_among_others_of_its_bucket_prevents_a_proof)
{
    start_head_to_head(2);
    sent(0, 1, 7);
    sent(0, 1, 7 + LEDGER_TAG_BUCKETS);
    assert_healthy();
}

TEST(a_message_from_or_to_another_peer_is_a_near_miss)
{
    start_head_to_head(3);
    sent(2, 0, 7);
    sent(0, 2, 7);
    assert_deadlock("0-1");
    assert_contains(text_in("near_misses", 0, "text"), "but rank 0 waits for one from rank 1");
    assert_contains(text_in("near_misses", 1, "text"), "Rank 0 sent rank 2 a message");
}

TEST(an_earlier_receive_takes_the_only_message)
{
    start_job(2);
    in_receive(0, 1, 7);
    posted(1, 0, 7);
    set(in_receive(1, 0, 7), "rivals", 1);
    sent(0, 1, 7);
    assert_deadlock("0-1");
    sent(0, 1, 7);
    assert_healthy();
}

TEST(a_wildcard_is_stuck_only_when_every_member_is)
{
    start_job(3);
    in_receive(0, ANY, ANY);
    in_receive(1, 0, 7);
    assert_healthy();
    in_finalize(2);
    assert_deadlock("0-1");
    assert_string_equal(text_in("waits", 0, "needs"), "any");
    assert_string_equal(text_in("waits", 0, "waits_for"), "1-2");
    sent(2, 0, 99);
    assert_healthy();
}

TEST(a_send_is_healthy_once_its_receive_is_posted_or_over)
{
    for (int step = 0; step < 3; step++) {
        start_job(2);
        in_send(0, 1, 5, LARGE);
        in_receive(1, 0, 7);
        assert_deadlock("0-1");
        if (step == 0)
            count(1, "received", 0, 5);
        else
            posted(1, step == 1 ? 0 : ANY, step == 1 ? 5 : ANY);
        assert_healthy();
    }
}

TEST(a_send_is_not_blamed_for_a_later_one_that_is_unreceived)
{
    start_job(2);
    set(in_send(0, 1, 5, ALWAYS), "rivals", 1);
    sent(0, 1, 5);
    posted(1, 0, 5);
    in_receive(1, 0, 7);
    assert_healthy();
}

TEST(small_sends_that_block_are_only_delayed)
{
    start_job(2);
    in_send(0, 1, 5, NEVER);
    in_send(1, 0, 5, NEVER);
    assert_healthy();
}

static void start_send_and_receive(int hold)
{
    start_job(3);
    in_receive(1, 0, 7);
    block(0, "MPI_Waitall");
    for_send(0, 1, 5, hold);
    for_receive(0, 2, 5);
}

TEST(a_send_that_may_be_buffered_does_not_explain_a_wait_for_more)
{
    start_send_and_receive(LARGE);
    assert_healthy();
    start_send_and_receive(ALWAYS);
    assert_deadlock("0-1");
}

TEST(only_a_large_send_explains_a_wait_with_a_message_in_flight)
{
    start_send_and_receive(MAYBE);
    sent(2, 0, 5);
    assert_healthy();
    start_send_and_receive(LARGE);
    sent(2, 0, 5);
    assert_deadlock("0-1");
}

TEST(a_wait_for_any_is_stuck_only_if_all_are)
{
    start_job(3);
    in_receive(1, 0, 7);
    json_t *call = flag(block(0, "MPI_Waitany"), "needs_any");
    for_receive(0, 1, 7);
    for_receive(0, 2, 7);
    assert_healthy();
    in_receive(2, 0, 7);
    assert_deadlock("0-2");
    flag(call, "has_unknown");
    assert_healthy();
}

TEST(any_thread_that_can_go_on_saves_its_rank)
{
    start_head_to_head(3);
    in_receive(0, 2, 7);
    assert_healthy();
}

TEST(nothing_is_proved_of_a_rank_that_is_not_fully_known)
{
    start_head_to_head(2);
    json_object_del(state_of(1), "still");
    assert_healthy();
    start_head_to_head(2);
    flag(world_of(1), "is_lost");
    assert_healthy();
    start_head_to_head(2);
    set(state_of(1), "size", 1);
    assert_healthy();
    json_array_remove(job, 1);
    assert_healthy();
}

TEST(a_wait_for_an_exited_rank_is_endless_only_if_its_counts_are_known)
{
    start_job(2);
    in_receive(0, 1, 7);
    set(flag(state_of(1), "exited"), "still", 1);
    assert_deadlock("0");
    assert_cycle("[]");
    assert_string_equal(json_text_at(found, "text"),
                        "Deadlock: rank 0 waits in MPI_Recv (x.c:12) for rank 1, which has exited");
    replace_state(1, json_pack("{s:b}", "exited", true));
    assert_healthy();
}

TEST(a_proof_needs_the_same_wait_in_both_snapshots)
{
    start_head_to_head(2);
    AUTO(json_decref) json_t *earlier = json_deep_copy(job);
    assert_string_equal(ranks_in(deadlock_prove(earlier, job, 2)), "0-1");
    assert_null(deadlock_prove(NULL, job, 2));
    set(state_of(1), "still", 2);
    assert_null(deadlock_prove(earlier, job, 2));
}

TEST(a_long_cycle_is_followed_to_its_end)
{
    start_job(4000);
    for (int rank = 0; rank < 4000; rank++)
        in_receive(rank, (rank + 1) % 4000, 7);
    assert_deadlock("0-3999");
    assert_int_equal(json_array_size(json_object_get(found, "cycle")), 4000);
}

TEST(ranks_that_are_not_of_the_job_prove_nothing)
{
    start_job(2);
    in_receive(0, 2, 7);
    in_send(1, -9, 7, ALWAYS);
    assert_healthy();
    start_head_to_head(2);
    append(world_of(0), "members", json_pack("[i,i,i]", 0, 0, INT32_MAX));
    assert_healthy();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(receives_from_each_other_are_a_deadlock_while_others_run),
        JOB_TEST(a_message_in_flight_ends_a_receive_but_a_delivered_one_does_not),
        JOB_TEST(a_message_with_another_tag_is_a_near_miss_even_in_the_same_bucket),
        JOB_TEST(a_message_hidden_among_others_of_its_bucket_prevents_a_proof),
        JOB_TEST(a_message_from_or_to_another_peer_is_a_near_miss),
        JOB_TEST(an_earlier_receive_takes_the_only_message),
        JOB_TEST(a_wildcard_is_stuck_only_when_every_member_is),
        JOB_TEST(a_send_is_healthy_once_its_receive_is_posted_or_over),
        JOB_TEST(a_send_is_not_blamed_for_a_later_one_that_is_unreceived),
        JOB_TEST(small_sends_that_block_are_only_delayed),
        JOB_TEST(a_send_that_may_be_buffered_does_not_explain_a_wait_for_more),
        JOB_TEST(only_a_large_send_explains_a_wait_with_a_message_in_flight),
        JOB_TEST(a_wait_for_any_is_stuck_only_if_all_are),
        JOB_TEST(any_thread_that_can_go_on_saves_its_rank),
        JOB_TEST(nothing_is_proved_of_a_rank_that_is_not_fully_known),
        JOB_TEST(a_wait_for_an_exited_rank_is_endless_only_if_its_counts_are_known),
        JOB_TEST(a_proof_needs_the_same_wait_in_both_snapshots),
        JOB_TEST(a_long_cycle_is_followed_to_its_end),
        JOB_TEST(ranks_that_are_not_of_the_job_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Merges debugging runs. */
#include <signal.h>
#include <sys/stat.h>

#include "analysis/debrief.h"
#include "base/file.h"
#include "debug_spools.h"

static struct debrief *debrief_of(const struct run *run)
{
    struct error err;
    struct debrief *debrief = debrief_create(run, NULL, &err);
    assert_non_null(debrief);
    return debrief;
}

static void assert_json(const json_t *value, const char *expected)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    json_put(&text, value);
    for (char *quote = text.data; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(text.data, expected);
}

/* A job of 4 ranks. With `wait_status` -1 their ends are not seen. `event` may be NULL. */
static struct run *job_with(enum debugging_form form, int wait_status, const char *event)
{
    struct buffer records = { 0 };
    put_ranks(&records, form, 4);
    if (wait_status >= 0)
        put_ends(&records, 4, wait_status);
    spool_records(&records, wait_status >= 0);
    if (event)
        put_event(&records, 10, event);
    spool_records(&records, true);
    return merge_and_reopen();
}

TEST(events_of_two_sessions_are_put_in_order_of_time)
{
    struct buffer records = { 0 };
    put_event(&records, 2500, "{'kind':'signal','ranks':'1'}");
    put_event(&records, 500, "{'kind':'snapshot'}");
    spool_records(&records, true);
    put_event(&records, 1250, "{'kind':'breakpoint'}");
    spool_records(&records, true);
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, 0, NULL);
    AUTO(debrief_destroy) struct debrief *debrief = debrief_of(run);
    assert_json(debrief->events, "[{'kind':'snapshot','seconds':0.5},{'kind':'breakpoint','seconds':1.25},"
                                 "{'kind':'signal','ranks':'1','seconds':2.5}]");
    assert_ptr_equal(debrief->verdict, json_array_get(debrief->events, 2));
}

static void put_hit(struct buffer *records, uint64_t ms, int visit, int rank, const char *caller)
{
    AUTO(free)
    char *event = xasprintf("{'kind':'tracepoint','point':0,'visit':%d,'ranks':'%d','stack':['%s'],'values':["
                            "{'name':'z','ranks':'%d','value':'%d'},{'name':'a','value':'%d'}]}",
                            visit, rank, caller, rank, rank / 2, visit);
    put_event(records, ms, event);
}

TEST(a_visit_s_pieces_are_joined_where_their_stacks_agree)
{
    struct buffer records = { 0 };
    put_hit(&records, 700, 1, 2, "f");
    put_hit(&records, 1000, 2, 2, "f");
    put_hit(&records, 500, 1, 0, "f");
    put_hit(&records, 750, 1, 3, "g");
    put_hit(&records, 800, 1, 1, "f");
    spool_records(&records, true);
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, 0, NULL);
    AUTO(debrief_destroy) struct debrief *debrief = debrief_of(run);
    assert_int_equal(json_array_size(debrief->events), 3);
    assert_json(json_array_get(debrief->events, 0),
                "{'kind':'tracepoint','point':0,'ranks':'0-2','seconds':0.5,'stack':['f'],'values':["
                "{'name':'z','ranks':'0-1','value':'0'},{'name':'z','ranks':'2','value':'1'},"
                "{'name':'a','ranks':'0-2','value':'1'}],'visit':1}");
    assert_json(json_object_get(json_array_get(debrief->events, 1), "stack"), "['g']");
    assert_json(json_array_get(debrief->events, 2),
                "{'kind':'tracepoint','point':0,'ranks':'2','seconds':1.0,'stack':['f'],'values':["
                "{'name':'z','ranks':'2','value':'1'},{'name':'a','ranks':'2','value':'2'}],'visit':2}");
}

TEST(events_that_fill_several_blocks_all_come_back)
{
    struct buffer records = { 0 };
    for (int visit = 1; visit <= 100; visit++) {
        AUTO(free)
        char *event = xasprintf("{'kind':'tracepoint','visit':%d,'label':'here','values':[{'name':'%*d'}]}",
                                visit, 100000, visit);
        put_event(&records, (uint64_t)visit, event);
    }
    spool_records(&records, true);
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, 0, NULL);
    AUTO(debrief_destroy) struct debrief *debrief = debrief_of(run);
    assert_true(run->events.count > 1);
    assert_int_equal(json_array_size(debrief->events), 100);
    assert_string_equal(json_text_at(json_array_get(debrief->events, 99), "label"), "here");
}

static void put_output(struct buffer *records, uint64_t rank, uint64_t offset, const char *text)
{
    RECORD_PUT(records, OUTPUT, output, .rank = rank, .stream = 1, .offset = offset, .bytes = span_of(text));
}

TEST(output_is_joined_and_shared_however_it_was_cut)
{
    struct buffer records = { 0 };
    put_ranks(&records, DEBUGGING_LAUNCHED, 3);
    put_output(&records, 2, 100, "end\n");
    put_output(&records, 0, 0, "abc");
    put_output(&records, 1, 0, "other");
    put_output(&records, 0, 1, "bcdef");
    put_output(&records, 0, 2, "c");
    put_output(&records, 2, 0, "abcdef");
    put_output(&records, 0, 100, "end\n");
    spool_records(&records, true);
    AUTO(run_destroy) struct run *run = merge_and_reopen();
    AUTO(debrief_destroy) struct debrief *debrief = debrief_of(run);
    assert_int_equal(debrief->output.count, 2);
    AUTO(free) char *ranks = rankset_format(debrief->output.items[0].ranks);
    assert_string_equal(ranks, "0,2");

    AUTO(buffer_deinit) struct buffer text = { 0 };
    struct error err;
    uint64_t omitted = 0;
    assert_true(debrief_read_output(debrief, debrief->output.items, &text, &omitted, &err));
    assert_string_equal(text.data, "abcdef\n[sonde: 94 bytes were not kept]\nend\n");
    assert_int_equal(omitted, 94);
}

TEST(notes_and_sources_are_kept_once)
{
    struct buffer records = { 0 };
    for (int session = 0; session < 2; session++) {
        RECORD_PUT(&records, NOTE, note, .text = span_of("There is no gdb."));
        RECORD_PUT(&records, SOURCE, source, .path = span_of("/a.c"), .text = span_of("int x;\n"));
        spool_records(&records, true);
    }
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, 0, NULL);
    assert_int_equal(run->notes.count, 1);
    assert_int_equal(run->files.count, 1);
    assert_true(run_job(run)->is_complete);
    assert_int_equal(run_job(run)->exit_code, 0);
}

TEST(deaths_that_a_crash_explains_get_no_note)
{
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, SIGKILL, "{'kind':'signal'}");
    assert_int_equal(run->notes.count, 0);
    assert_true(run_job(run)->is_complete);
    assert_false(run_job(run)->was_stopped);
}

TEST(deaths_that_nothing_explains_get_a_note)
{
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, SIGTERM, "{'kind':'snapshot'}");
    assert_int_equal(run->notes.count, 1);
    assert_string_equal(run->notes.items[0], "Ranks 0-3 died of SIGTERM.");
    assert_false(run_job(run)->is_complete);
}

TEST(a_job_that_sonde_ended_has_status_3)
{
    AUTO(run_destroy)
    struct run *run = job_with(DEBUGGING_LAUNCHED, -1, "{'kind':'deadlock','ended_job':true}");
    assert_int_equal(run->notes.count, 0);
    assert_int_equal(run_job(run)->exit_code, 3);
    assert_true(run_job(run)->was_stopped);
}

TEST(a_job_that_still_runs_is_incomplete)
{
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, -1, "{'kind':'deadlock'}");
    assert_contains(run->notes.items[0], "still running");
    assert_int_equal(run_job(run)->exit_code, RUN_NONE);
    assert_false(run_job(run)->is_complete);
}

TEST(an_attached_job_need_not_end)
{
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_ATTACHED, -1, "{'kind':'snapshot'}");
    assert_int_equal(run->notes.count, 0);
    assert_int_equal(run_job(run)->exit_code, RUN_NONE);
    assert_true(run_job(run)->is_complete);
}

TEST(a_stall_is_the_verdict_only_if_the_job_did_not_get_over_it)
{
    static const char stall[] = "{'kind':'snapshot','cause':'stall'}";
    AUTO(run_destroy) struct run *killed = job_with(DEBUGGING_LAUNCHED, SIGTERM, stall);
    AUTO(debrief_destroy) struct debrief *of_killed = debrief_of(killed);
    assert_non_null(of_killed->verdict);
    spool_remove(SPOOL_FOLDER, SPOOL_RUN);
    AUTO(run_destroy) struct run *exited = job_with(DEBUGGING_LAUNCHED, 1 << 8, stall);
    AUTO(debrief_destroy) struct debrief *of_exited = debrief_of(exited);
    assert_null(of_exited->verdict);
}

TEST(a_malformed_event_is_counted)
{
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, 0, "{'kind':");
    assert_string_equal(run->notes.items[0], "1 of the events could not be read.");
    assert_false(run_job(run)->is_complete);
}

TEST(a_later_merge_replaces_an_earlier_one_of_the_same_run)
{
    AUTO(run_destroy) struct run *early = job_with(DEBUGGING_LAUNCHED, -1, NULL);
    struct error err;
    struct buffer records = { 0 };
    assert_true(run_save(early, "kept.sonde", false, &err));
    put_event(&records, 4000, "{'kind':'signal'}");
    spool_records(&records, true);
    AUTO(run_destroy) struct run *late = merge_and_reopen();
    AUTO(free) char *path = keep_run(late, "kept.sonde", false, &err);
    assert_string_equal(path, "kept.sonde");
    assert_int_equal(keep_compare(early, "kept.sonde"), KEPT_MORE);
}

TEST(the_session_s_folder_goes_with_the_spool)
{
    AUTO(run_destroy) struct run *run = job_with(DEBUGGING_LAUNCHED, 0, NULL);
    AUTO(free) char *folder = spool_debug_folder(SPOOL_FOLDER, SPOOL_RUN);
    struct error err;
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_true(file_replace(SPOOL_FOLDER "/0000000000000007.debug/ticket", span_of("x"), &err));
    assert_true(keep_retire_spool(run, SPOOL_FOLDER));
    assert_int_equal(access(SPOOL_FOLDER, F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(events_of_two_sessions_are_put_in_order_of_time),
        SCRATCH_TEST(a_visit_s_pieces_are_joined_where_their_stacks_agree),
        SCRATCH_TEST(events_that_fill_several_blocks_all_come_back),
        SCRATCH_TEST(output_is_joined_and_shared_however_it_was_cut),
        SCRATCH_TEST(notes_and_sources_are_kept_once),
        SCRATCH_TEST(deaths_that_a_crash_explains_get_no_note),
        SCRATCH_TEST(deaths_that_nothing_explains_get_a_note),
        SCRATCH_TEST(a_job_that_sonde_ended_has_status_3),
        SCRATCH_TEST(a_job_that_still_runs_is_incomplete),
        SCRATCH_TEST(an_attached_job_need_not_end),
        SCRATCH_TEST(a_stall_is_the_verdict_only_if_the_job_did_not_get_over_it),
        SCRATCH_TEST(a_malformed_event_is_counted),
        SCRATCH_TEST(a_later_merge_replaces_an_earlier_one_of_the_same_run),
        SCRATCH_TEST(the_session_s_folder_goes_with_the_spool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

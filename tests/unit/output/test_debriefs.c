/* Reports on debugging runs that are larger, or odder, than a real job would make them. */
#include "base/hash.h"
#include "debug_spools.h"
#include "output/forms.h"

#define FRAME "{'function':'relax','file':'/a.c','line':2,'role':'user'}"
#define VALUES                                                                                               \
    "[{'name':'x','ranks':'0','value':'1','type':'int'},{'name':'x','ranks':'1-2','value':'2.5','before':'"  \
    "1'},"                                                                                                   \
    "{'name':'x','ranks':'3','value':'nan','has_nan':true},{'name':'p','ranks':'0-3','value':'0x0'}]"

/* It has every key. */
static const char full_event[] =
    "{'kind':'signal','cause':'signal','ranks':'1','text':'It crashed','signal':'SIGSEGV','detail':'why',"
    "'message':'said','at':" FRAME ",'stack':[" FRAME
    ",{'omitted':5}],'others':[{'ranks':'0,2','stack':[" FRAME
    "]}],'threads':[{'ranks':'1','count':2,'stack':[" FRAME "]}],'values':" VALUES
    ",'outer_values':[{'frame':0,'values':" VALUES "}],'cycle':[1,2],'waits':[{'ranks':'1','call':'MPI_Wait',"
    "'at':" FRAME
    ",'waits_for':'2-3','needs':'any','text':'waits','operations':[{'call':'MPI_Irecv','text':'op'}]}],"
    "'near_misses':[{'text':'close'}],'exited':'3','point':0,'label':'here','visit':1}";

struct reports {
    struct buffer text, html, json, summary;
};

static void reports_deinit(struct reports *reports)
{
    buffer_deinit(&reports->text);
    buffer_deinit(&reports->html);
    buffer_deinit(&reports->json);
    buffer_deinit(&reports->summary);
}
DEFINE_AUTO_STRUCT(reports_deinit, struct reports)

/* On a job of `size` ranks whose session spooled `records`. `ranks` may be NULL. */
static struct reports report(struct buffer *records, uint32_t size, const char *ranks, size_t most_rows)
{
    RECORD_PUT(records, SOURCE, source, .path = span_of("/a.c"), .text = span_of("one\nx = *p;\nthree\n"));
    spool_records(records, true);
    put_ranks(records, DEBUGGING_LAUNCHED, size);
    put_ends(records, size, 0);
    spool_records(records, true);

    struct error err;
    struct reports reports = { 0 };
    struct report_options options = { .most_rows = most_rows };
    AUTO(run_destroy) struct run *run = merge_and_reopen();
    AUTO(rankset_destroy) struct rankset *chosen = ranks ? rankset_parse(ranks, size, &err) : NULL;
    AUTO(debrief_destroy) struct debrief *debrief = debrief_create(run, chosen, &err);
    assert_true(debrief_as_text(debrief, &options, &reports.text, &err));
    assert_true(debrief_as_html(debrief, &options, &reports.html, &err));
    assert_true(debrief_as_json(debrief, &options, &reports.json, &err));
    debrief_summary(debrief, &reports.summary);
    spool_remove(SPOOL_FOLDER, SPOOL_RUN);
    return reports;
}

static size_t count_lines(const struct buffer *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++)
        count += text->data[i] == '\n';
    return count;
}

TEST(a_quiet_run_says_so_first)
{
    AUTO(reports_deinit) struct reports reports = report(&(struct buffer){ 0 }, 2, NULL, 10);
    assert_true(text_starts_with(reports.text.data, "No crash or deadlock; the job exited with 0\n"));
    assert_contains(reports.html.data, "<h1>No crash or deadlock; the job exited with 0</h1>");
}

TEST(every_part_of_an_event_is_in_the_text_and_the_page)
{
    static const char *const parts[] = { "It crashed",
                                         "why",
                                         "said",
                                         "x = *p;",
                                         "5 frames left out",
                                         "2 other threads in rank 1",
                                         "ranks 0,2",
                                         "any of ranks 2-3",
                                         "close",
                                         "Already exited: rank 3",
                                         "NaN" };
    struct buffer records = { 0 };
    put_event(&records, 1, full_event);
    AUTO(reports_deinit) struct reports reports = report(&records, 4, NULL, 10);
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        assert_contains(reports.text.data, parts[i]);
        assert_contains(reports.html.data, parts[i]);
    }
}

TEST(a_bare_event_has_the_promised_keys)
{
    struct buffer records = { 0 };
    put_event(&records, 1, "{'kind':'abort'}");
    AUTO(reports_deinit) struct reports reports = report(&records, 1, NULL, 10);
    assert_contains(reports.json.data, "\"signal\": null, \"stack\": [], \"values\": [], \"others\": []");
}

TEST(other_ranks_hits_and_values_can_be_left_out)
{
    struct buffer records = { 0 };
    put_event(&records, 1, "{'kind':'breakpoint','ranks':'0'}");
    put_event(&records, 2, full_event);
    AUTO(reports_deinit) struct reports reports = report(&records, 4, "2", 10);
    AUTO(json_decref) json_t *json = json_parse(buffer_span(&reports.json));
    const json_t *events = json_object_get(json, "events"), *crash = json_array_get(events, 0);
    assert_int_equal(json_array_size(events), 1);
    assert_string_equal(json_text_at(crash, "ranks"), "1");
    assert_int_equal(json_array_size(json_object_get(crash, "values")), 2);
    JSON_EACH(value, json_object_get(crash, "values"))
        assert_string_equal(json_text_at(value, "ranks"), "2");
}

static void put_large_deadlock(struct buffer *records, uint32_t size)
{
    AUTO(buffer_deinit) struct buffer event = { 0 };
    buffer_printf(&event, "{'kind':'deadlock','ranks':'0-%u','cycle':[0", size - 1);
    for (uint32_t rank = 1; rank < size; rank++)
        buffer_printf(&event, ",%u", rank);
    buffer_puts(&event, "],'waits':[{}");
    for (uint32_t rank = 0; rank < size; rank++)
        buffer_printf(&event, ",{'ranks':'%u','text':'MPI_Recv from %u'}", rank, (rank + 1) % size);
    buffer_puts(&event, "],'others':[{}");
    for (uint32_t rank = 0; rank < size; rank++)
        buffer_printf(&event, ",{'ranks':'%u','stack':[{'function':'f%u'}," FRAME "]}", rank, rank);
    buffer_puts(&event, "],'values':[{}");
    for (uint32_t rank = 0; rank < size; rank++)
        buffer_printf(&event, ",{'ranks':'%u','name':'x','value':'%u'}", rank,
                      rank == 517 ? 987654 : rank % 1000);
    buffer_puts(&event, "]}");
    put_event(records, 5000, event.data);
}

TEST(reports_stay_short_at_10000_ranks_and_1000_hits)
{
    struct buffer records = { 0 };
    put_large_deadlock(&records, 10000);
    for (uint32_t i = 1; i <= 1000; i++) {
        AUTO(free) char *printed = xasprintf("I am %u\n", i);
        AUTO(free)
        char *hit = xasprintf(
            "{'kind':'tracepoint','ranks':'0-9999','visit':%u,'values':[{'name':'t','value':'%s'}]}", i,
            i < 600 ? "1" : "nan");
        put_event(&records, i, hit);
        put_event(&records, i, "{'kind':'breakpoint','point':1,'ranks':'0-9999','stack':[" FRAME "]}");
        RECORD_PUT(&records, OUTPUT, output, .rank = i, .stream = 1, .bytes = span_of(printed));
    }
    AUTO(reports_deinit) struct reports reports = report(&records, 10000, NULL, 10);
    assert_in_range(count_lines(&reports.summary), 1, 30);
    assert_in_range(count_lines(&reports.text), 1, 400);
    assert_in_range(reports.html.size, 1, 200000);
    assert_contains(reports.text.data, "987654  <- odd");
    assert_contains(reports.text.data, "990 of 1,000 events are left out");
    assert_contains(reports.text.data, "The first NaN is in t, at visit 600");
    assert_contains(reports.text.data, "Output of ranks 21-1000 is left out");
}

static json_t *odd_value(uint64_t *random)
{
    static const char *const texts[] = {
        "null",
        "-1",
        "9223372036854775807",
        "1e308",
        "true",
        "[]",
        "{}",
        "[null,[1],{}]",
        "\"\"",
        "\"1e308\"",
        "\"-1e308\"",
        "\"0-2147483646\"",
        "\"9-3\"",
        "\"a\\u0000b\"",
        "\"<script>\\u001b[2J%s%n\\\"'\"",
    };
    const size_t count = ARRAY_LEN(texts);
    return json_parse(span_of(texts[(size_t)(random_fraction(random) * (double)count)]));
}

static void damage(json_t *value, uint64_t *random)
{
    static const double share = 0.12;
    for (size_t i = 0; i < json_array_size(value); i++) {
        damage(json_array_get(value, i), random);
        if (random_fraction(random) < share)
            json_array_set_new(value, i, odd_value(random));
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        damage(json_object_iter_value(at), random);
        if (random_fraction(random) < share)
            json_object_iter_set_new(value, at, odd_value(random));
    }
}

static void put_damaged_event(struct buffer *records, uint64_t *random, int number)
{
    static const char *const kinds[] = { "signal",     "deadlock",   "snapshot", "breakpoint",
                                         "tracepoint", "watchpoint", "<script>" };
    AUTO(buffer_deinit) struct buffer plain = { 0 }, text = { 0 };
    struct record record;
    put_event(&plain, 1, full_event);
    struct cursor c = cursor_over(plain.data, plain.size);
    assert_true(record_next(&c, &record));
    AUTO(json_decref) json_t *event = json_parse(record.event.json);
    json_object_set_new(event, "kind", json_string(kinds[number % (int)ARRAY_LEN(kinds)]));
    json_object_set_new(event, "visit", json_integer(number));
    json_object_set_new(event, "like", json_integer(number % 5));
    damage(event, random);
    json_put(&text, event);
    record.event.json = buffer_span(&text);
    record_put(records, &record);
}

TEST(damaged_events_give_valid_and_harmless_reports)
{
    uint64_t random = 1;
    for (int round = 0, number = 0; round < 40; round++) {
        struct buffer records = { 0 };
        for (int i = 0; i < 29; i++)
            put_damaged_event(&records, &random, number++);
        AUTO(reports_deinit)
        struct reports reports = report(&records, 4, round % 4 ? NULL : "1-2", round % 3 ? 10 : 1);
        AUTO(json_decref) json_t *json = json_parse(buffer_span(&reports.json));
        assert_true(json_array_size(json_object_get(json, "events")) > 0);
        assert_null(strstr(reports.html.data, "<script"));
        assert_null(strchr(reports.html.data, '\033'));
        assert_null(strchr(reports.text.data, '\033'));
        assert_null(strchr(reports.summary.data, '\033'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_quiet_run_says_so_first),
        SCRATCH_TEST(every_part_of_an_event_is_in_the_text_and_the_page),
        SCRATCH_TEST(a_bare_event_has_the_promised_keys),
        SCRATCH_TEST(other_ranks_hits_and_values_can_be_left_out),
        SCRATCH_TEST(reports_stay_short_at_10000_ranks_and_1000_hits),
        SCRATCH_TEST(damaged_events_give_valid_and_harmless_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

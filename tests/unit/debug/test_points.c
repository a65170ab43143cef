#include "debug/points.h"
#include "node/plan.h"
#include "unit.h"

static void assert_reads(enum point_kind kind, const char *text, const char *expected)
{
    struct error err;
    AUTO(json_decref) json_t *point = point_parse(kind, text, &err);
    assert_non_null(point);
    AUTO(json_decref)
    json_t *parts =
        json_pack("[O,O,O,O,O,O]", json_object_get(point, "location"), json_object_get(point, "expressions"),
                  json_object_get(point, "condition"), json_object_get(point, "first"),
                  json_object_get(point, "every"), json_object_get(point, "most"));
    AUTO(buffer_deinit) struct buffer found = { 0 };
    json_put(&found, parts);
    for (char *quote = found.data; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(found.data, expected);
}

TEST(visits_default_to_every_one)
{
    assert_reads(POINT_BREAK, "a.c:3", "['a.c:3',[],null,1,1,100]");
    assert_reads(POINT_BREAK, "a.c:3,5", "['a.c:3',[],null,5,1,100]");
    assert_reads(POINT_BREAK, " a.c:3 , -:2:- ", "['a.c:3',[],null,1,2,100]");
    assert_reads(POINT_BREAK, "a.c:3,5:2:7 if i>3", "['a.c:3',[],'i>3',5,2,7]");
}

TEST(commas_inside_brackets_and_quotes_do_not_split)
{
    assert_reads(POINT_TRACE, "a.f90:3,u(i,j),v[1],c==','",
                 "['a.f90:3',['u(i,j)','v[1]','c==',''],null,1,1,10000]");
    assert_reads(POINT_TRACE, "ns::f<int, 2>(int, char),a<b,c>d",
                 "['ns::f<int, 2>(int, char)',['a<b','c>d'],null,1,1,10000]");
}

TEST(only_the_word_if_starts_a_condition)
{
    assert_reads(POINT_TRACE, "a.c:3, iflag IF(u(1,2) > 0)", "['a.c:3',['iflag'],'(u(1,2) > 0)',1,1,10000]");
}

TEST(a_watchpoint_may_have_a_location)
{
    assert_reads(POINT_WATCH, "p->n,2 if p->n < 0", "[null,['p->n'],'p->n < 0',2,1,1000]");
    assert_reads(POINT_WATCH, "a.c:3,n", "['a.c:3',['n'],null,1,1,1000]");
}

TEST(a_plan_travels_as_one_plain_word)
{
    AUTO(json_decref) json_t *plan = json_pack("{s:[s]}", "evaluate", "a + 'b' $c : \"é\" +41");
    AUTO(free) char *word = plan_encode(plan);
    AUTO(json_decref) json_t *again = plan_decode(word);
    assert_null(strpbrk(word, " '\"$:,{["));
    assert_true(json_equal(plan, again));
    assert_null(plan_decode("+7b+"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(visits_default_to_every_one),
        cmocka_unit_test(commas_inside_brackets_and_quotes_do_not_split),
        cmocka_unit_test(only_the_word_if_starts_a_condition),
        cmocka_unit_test(a_watchpoint_may_have_a_location),
        cmocka_unit_test(a_plan_travels_as_one_plain_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

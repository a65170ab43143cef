/* Variables across ranks, and stacks as a tree. */
#include "analysis/spread.h"
#include "analysis/stack_tree.h"
#include "unit.h"

static void add_value(json_t *values, uint32_t rank, const char *text)
{
    json_array_append_new(values, json_pack("{s:s, s:o, s:s, s:b, s:b}", "name", "x", "ranks",
                                            json_of_format("%u", rank), "value", text, "is_address",
                                            text_starts_with(text, "0x"), "missing", text[0] == '<'));
}

/* `texts` has a value for each rank, with spaces between. */
static json_t *values_of(const char *texts)
{
    json_t *values = json_array();
    AUTO(free) char *copy = xstrdup(texts);
    char *rest = copy;
    for (uint32_t rank = 0; rest; rank++)
        add_value(values, rank, strsep(&rest, " "));
    return values;
}

static void assert_ranks(const struct rankset *ranks, const char *expected, const char *context)
{
    AUTO(free) char *text = rankset_format(ranks);
    if (!text_equal(text, expected))
        fail_msg("'%s', not '%s', for %s", text, expected, context);
}

TEST(the_odd_ranks_are_those_that_a_reader_would_pick)
{
    static const char *const cases[][2] = {
        { "5 5 7 5", "2" },
        { "5 7", "" },
        { "5 5 7 7", "" },
        { "0 1 2 3", "" },
        { "3 1 4 2 6", "" },
        { "0.11 0.12 950 0.13", "2" },
        { "0.11 -950 0.12 0.13", "1" },
        { "1 2 3 1e30 2 1 3 -1e30 2 1", "3,7" },
        { "4 5 5 5 5 5 5 5 5 6", "" },
        { "4 5 5 5 5 5 5 5 5 600", "9" },
        { "1 2 4 8 16 32 64 128", "" },
        { "1.5 nan(0x8000000000000) 2.5 3", "1" },
        { "1.5 2 inf 3", "2" },
        { "nan nan nan nan", "" },
        { "red red blue red", "2" },
        { "red green blue grey", "" },
        { "0x55d0a0 0x55d0a0 0x7ffe10 0x55d0a0", "" },
        { "0x55d0a0 0x0 0x7ffe10 0x66d0a0", "1" },
        { "0x55d0a0 0x0", "1" },
        { "{p=0x55d0a0,n=1} {p=0x66d0a0,n=1} {p=0x77d0a0,n=2}", "2" },
        { "5 5 <unknown> 5", "" },
        { "<unknown> <unknown> <unknown> 5", "" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        AUTO(json_decref) json_t *values = values_of(cases[i][0]);
        AUTO(variables_deinit) variables list = { 0 };
        variables_read(values, &list);
        assert_int_equal(list.count, 1);
        assert_ranks(list.items[0].odd, cases[i][1], cases[i][0]);
    }
}

TEST(a_number_that_follows_from_a_distant_rank_is_not_odd)
{
    static const uint32_t ranks[] = { 0, 1, 2, 3, 517 };
    AUTO(json_decref) json_t *values = json_array();
    for (size_t i = 0; i < ARRAY_LEN(ranks); i++) {
        AUTO(free) char *offset = xasprintf("%u", 7 + 100 * ranks[i]);
        add_value(values, ranks[i], offset);
    }
    AUTO(variables_deinit) variables list = { 0 };
    variables_read(values, &list);
    assert_ranks(list.items[0].odd, "", "offsets");
}

TEST(least_and_most_leave_out_what_is_no_number)
{
    AUTO(json_decref) json_t *values = values_of("10 -nan(0x8000000000000) -2.5 <unknown> 9 10");
    AUTO(variables_deinit) variables list = { 0 };
    variables_read(values, &list);
    assert_string_equal(list.items[0].least->text, "-2.5");
    assert_ranks(list.items[0].most->ranks, "0,5", "the most");
    assert_ranks(list.items[0].nan, "1", "NaN");
    assert_int_equal(list.items[0].distinct, 4);
}

TEST(a_hidden_variable_is_another_one)
{
    AUTO(json_decref) json_t *values = values_of("1 1 1"), *hidden = values_of("2 2 2");
    json_array_extend(values, hidden);
    AUTO(variables_deinit) variables list = { 0 };
    variables_read(values, &list);
    assert_int_equal(list.count, 2);
    assert_int_equal(list.items[1].distinct, 1);
}

static char *draw_tree(uint32_t favoured_rank, size_t most)
{
    AUTO(json_decref)
    json_t *groups =
        json_pack("[{s:s, s:[s,s,s]}, {s:s, s:[s,s,s]}, {s:s, s:[s,s]}, {s:s, s:[s,s]}]", "ranks", "3-9",
                  "stack", "recv", "step", "main", "ranks", "1", "stack", "relax", "step", "main", "ranks",
                  "0", "stack", "write", "main", "ranks", "2", "stack", "step", "main");
    AUTO(rankset_destroy) struct rankset *favoured = rankset_create();
    AUTO(stack_tree_deinit) struct stack_tree tree = { 0 };
    struct buffer text = { 0 };
    rankset_add(favoured, favoured_rank);
    stack_tree_build(&tree, groups, favoured, most);
    VEC_EACH(row, &tree.rows) {
        AUTO(free) char *ranks = rankset_format(row->ranks);
        buffer_printf(&text, "%u %s %s; ", row->level, json_string_value(row->frame),
                      row->starts_branch ? ranks : "=");
    }
    AUTO(free) char *left_out = rankset_format(tree.left_out);
    buffer_puts(&text, left_out);
    return buffer_take(&text);
}

TEST(stacks_merge_from_the_outermost_frame)
{
    AUTO(free) char *text = draw_tree(0, 10);
    assert_string_equal(text, "0 main 0-9; 1 write 0; 1 step 1-9; 2 relax 1; 2 recv 3-9; ");
}

TEST(a_cut_tree_keeps_the_favoured_and_the_largest)
{
    AUTO(free) char *text = draw_tree(1, 2);
    assert_string_equal(text, "0 main 1,3-9; 0 step =; 1 relax 1; 1 recv 3-9; 0,2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_odd_ranks_are_those_that_a_reader_would_pick),
        cmocka_unit_test(a_number_that_follows_from_a_distant_rank_is_not_odd),
        cmocka_unit_test(least_and_most_leave_out_what_is_no_number),
        cmocka_unit_test(a_hidden_variable_is_another_one),
        cmocka_unit_test(stacks_merge_from_the_outermost_frame),
        cmocka_unit_test(a_cut_tree_keeps_the_favoured_and_the_largest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/groups.h"
#include "unit.h"

static void assert_groups(const struct groups *groups, const char *expected)
{
    AUTO(json_decref) json_t *list = groups_to_json(groups);
    AUTO(buffer_deinit) struct buffer text = { 0 };
    JSON_EACH(group, list) {
        buffer_printf(&text, "%s=", json_text_at(group, "ranks"));
        json_put(&text, json_object_get(group, "value"));
        buffer_puts(&text, " ");
    }
    assert_string_equal(buffer_text(&text), expected);
}

TEST(equal_values_share_a_group_whatever_their_keys_order)
{
    AUTO(groups_deinit) struct groups groups = { 0 };
    groups_add(&groups, 3, json_pack("{s:i, s:i}", "a", 1, "b", 2));
    groups_add(&groups, 0, json_integer(7));
    groups_add(&groups, 2, json_pack("{s:i, s:i}", "b", 2, "a", 1));
    assert_groups(&groups, "2-3={\"a\":1,\"b\":2} 0=7 ");
    groups_sort(&groups);
    assert_groups(&groups, "0=7 2-3={\"a\":1,\"b\":2} ");
}

TEST(merging_lists_joins_their_ranks)
{
    AUTO(groups_deinit) struct groups groups = { 0 };
    AUTO(json_decref) json_t *list = json_parse(span_of("[{\"ranks\": \"1-99999\", \"value\": 7}]"));
    groups_add(&groups, 0, json_integer(7));
    groups_add_json(&groups, list);
    assert_groups(&groups, "0-99999=7 ");
}

TEST(text_in_another_encoding_is_kept_with_marks)
{
    AUTO(json_decref) json_t *text = json_of_text("caf\xe9!");
    assert_string_equal(json_string_value(text), "caf\xef\xbf\xbd!");
}

TEST(loops_over_ranks_and_lists_can_be_left)
{
    struct error err;
    AUTO(rankset_destroy) struct rankset *ranks = rankset_parse("1-3,7-9", 10, &err);
    AUTO(rankset_destroy) struct rankset *wanted = rankset_parse("3-8", 10, &err);
    AUTO(json_decref) json_t *list = json_array();
    rankset_keep_only(ranks, wanted);
    RANKSET_EACH(rank, ranks)
        json_array_append_new(list, json_integer(rank));
    json_int_t digits = 0;
    JSON_EACH(item, list) {
        if (json_integer_value(item) == 8)
            break;
        digits = 10 * digits + json_integer_value(item);
    }
    assert_int_equal(json_array_size(list), 3);
    assert_int_equal(digits, 37);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_values_share_a_group_whatever_their_keys_order),
        cmocka_unit_test(merging_lists_joins_their_ranks),
        cmocka_unit_test(text_in_another_encoding_is_kept_with_marks),
        cmocka_unit_test(loops_over_ranks_and_lists_can_be_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "node/gdb/expression.h"
#include "node/gdb/mi.h"
#include "unit.h"

static void assert_json(const json_t *value, const char *expected)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    json_put(&text, value);
    for (char *quote; (quote = strchr(text.data, '"'));)
        *quote = '\'';
    assert_string_equal(text.data, expected);
}

static void assert_parses(const char *line, char sign, uint64_t token, const char *expected)
{
    struct mi_record record;
    assert_true(mi_parse(span_of(line), &record));
    assert_int_equal(record.sign, sign);
    assert_int_equal(record.token, token);
    assert_json(record.data, expected);
    json_decref(record.data);
}

TEST(records_become_json)
{
    assert_parses("12^done", '^', 12, "{'class':'done'}");
    assert_parses("*stopped,a={b=\"1\",c=[]},d=[f={},f={}]\r", '*', 0,
                  "{'a':{'b':'1','c':[]},'class':'stopped','d':[{},{}]}");
    assert_parses("~\"a\\tb\\\\\\303\\251\\000\\377\"", '~', 0, "'a\\tb\\\\\xc3\xa9\xef\xbf\xbd'");
}

TEST(what_gdb_prints_against_its_grammar_is_read)
{
    assert_parses("^done,bkpt={n=\"1\"},{n=\"1.1\"}", '^', 0, "{'bkpt':{'n':'1'},'class':'done'}");
    assert_parses("^done,body=[bkpt={},{}]", '^', 0, "{'body':[{},{}],'class':'done'}");
    assert_parses("*stopped,w=\"1\",w=\"2\"", '*', 0, "{'class':'stopped','w':'1','w+':'2'}");
}

TEST(malformed_lines_are_refused)
{
    static const char *const lines[] = { "",
                                         "(gdb) ",
                                         "12",
                                         "^",
                                         "~",
                                         "~\"a\\",
                                         "~\"a\"b",
                                         "^done,",
                                         "^done,a",
                                         "^done,a=",
                                         "^done,a={b=\"1\"]",
                                         "^done,a=[,]",
                                         "Traceback:" };
    struct mi_record record;
    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        assert_false(mi_parse(span_of(lines[i]), &record));
    AUTO(buffer_deinit) struct buffer deep = { 0 };
    buffer_puts(&deep, "^done,a=");
    for (int i = 0; i < 1000000; i++)
        buffer_puts(&deep, "[");
    assert_false(mi_parse(buffer_span(&deep), &record));
}

TEST(a_record_cut_anywhere_is_not_read_past_its_end)
{
    static const char line[] = "7^done,a=[{b=\"\\101\\\"\"},\"c\"],d={}";
    for (size_t size = 1; size < sizeof line; size++) {
        AUTO(free) char *copy = xcalloc(size, 1);
        memcpy(copy, line, size);
        struct mi_record record;
        if (mi_parse((struct span){ copy, size }, &record))
            json_decref(record.data);
    }
}

TEST(quoted_text_is_one_parameter_on_one_line)
{
    AUTO(free) char *quoted = mi_quote("a\"\n-gdb-exit\r\\");
    assert_string_equal(quoted, "\"a\\\" -gdb-exit \\\\\"");
}

TEST(expressions_that_assign_are_refused)
{
    static const char *const refused[] = { "i=3",
                                           "i++",
                                           "--i",
                                           "i+=1",
                                           "i<<=1",
                                           "i>>=1",
                                           "a==1||(b=2)",
                                           "i===3",
                                           "s=='\\'' && (i=1)",
                                           "'\\' .or. (i=1) .or. 'x'",
                                           "\"open = 1" };
    static const char *const allowed[] = { "i==3", "i<=3 && j>=4", "i!=3", "c=='='", "s==\"a++\"", "i - -1" };
    for (size_t i = 0; i < ARRAY_LEN(refused); i++)
        assert_null(expression_make_harmless(refused[i]));
    for (size_t i = 0; i < ARRAY_LEN(allowed); i++) {
        AUTO(free) char *harmless = expression_make_harmless(allowed[i]);
        assert_string_equal(harmless, allowed[i]);
    }
}

TEST(addresses_that_say_nothing_are_left_out)
{
    static const char *const cases[][2] = {
        { "@0x7ffc10: 3", "{'value':'3'}" },
        { "{f = 0x401136 <relax>, p = 0x0}", "{'value':'{f = <relax>, p = 0x0}'}" },
        { "0x404040 <name> \"nan(0x1)\"", "{'value':'\\'nan(0x1)\\''}" },
        { "(double *) 0x7ffc10", "{'is_address':true,'value':'0x7ffc10'}" },
        { "0x0", "{'value':'0x0'}" },
        { "{1, -nan(0x8000)}", "{'has_nan':true,'value':'{1, -nan(0x8000)}'}" },
        { "<optimized out>", "{'missing':true,'value':'<optimized out>'}" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        AUTO(json_decref) json_t *value = json_object();
        expression_set_value(value, cases[i][0]);
        assert_json(value, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_become_json),
        cmocka_unit_test(what_gdb_prints_against_its_grammar_is_read),
        cmocka_unit_test(malformed_lines_are_refused),
        cmocka_unit_test(a_record_cut_anywhere_is_not_read_past_its_end),
        cmocka_unit_test(quoted_text_is_one_parameter_on_one_line),
        cmocka_unit_test(expressions_that_assign_are_refused),
        cmocka_unit_test(addresses_that_say_nothing_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

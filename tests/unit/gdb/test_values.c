#include <stdio.h>

#include "base/file.h"
#include "fixture.h"
#include "node/gdb/driver.h"

static pid_t pid;

static void start(const char *program, const char *argument)
{
    fixture_gdb(NULL);
    pid = fixture_start(program, argument);
    fixture_attach(pid);
}

static const json_t *locals_of(const char *function, int skipped)
{
    json_t *values = gdb_locals(gdb, pid, pid, fixture_frame(pid, function, skipped));
    assert_non_null(values);
    return fixture_keep(values);
}

static const json_t *evaluate(const char *function, const char *expression)
{
    json_t *list = fixture_keep(json_pack("[s]", expression));
    return json_array_get(fixture_keep(gdb_evaluate(gdb, pid, pid, fixture_frame(pid, function, 0), list)),
                          0);
}

static const json_t *named(const json_t *values, const char *name)
{
    const json_t *found = NULL;
    JSON_EACH(value, values)
        if (json_text_at_is(value, "name", name)) {
            assert_null(found);
            found = value;
        }
    if (!found)
        fail_msg("there is no %s", name);
    return found;
}

static const char *text_of(const json_t *values, const char *name)
{
    return json_text_at(named(values, name), "value");
}

TEST(c_locals_are_shown_once_each)
{
    start("c-O0", NULL);
    const json_t *values = locals_of("show", 0);
    assert_int_equal(json_array_size(values), 10);
    assert_string_equal(text_of(values, "shadowed"), "2");
    assert_string_equal(text_of(values, "text"), "\"say \\\"0x10 <a>\\\"\"");
    assert_true(json_text_at_is(named(values, "count"), "kind", "argument"));
    assert_true(json_text_at_is(named(values, "ratio"), "type", "double"));
    assert_true(json_is_true_at(named(values, "heap"), "is_address"));
    assert_false(json_is_true_at(named(values, "nothing"), "is_address"));
    assert_true(json_is_true_at(named(values, "late_nan"), "has_nan"));
    assert_false(json_is_true_at(named(values, "clean"), "has_nan"));
    assert_contains(text_of(values, "grid"), "{size = 3, cells = {0, ");

    const json_t *huge = evaluate("show", "huge");
    assert_contains(json_text_at(huge, "value"), "{0, 2.5, 0, ");
    assert_true(json_is_true_at(huge, "has_nan"));
}

TEST(frames_are_found_in_libraries_inlined_calls_and_recursions)
{
    start("c-O2", NULL);
    assert_string_equal(text_of(locals_of("recurse", 2), "level"), "2");
    assert_string_equal(text_of(locals_of("recurse", 0), "level"), "0");
    assert_string_equal(text_of(locals_of("inlined", 0), "twice"), "42");
    assert_string_equal(text_of(locals_of("in_library", 0), "doubled"), "14");
    assert_null(gdb_locals(gdb, pid, pid, (struct frame_address){ .pc = 1 }));
}

TEST(a_very_deep_stack_is_not_listed)
{
    start("c-O2", "200000");
    assert_string_equal(text_of(locals_of("recurse", 1), "level"), "1");
    assert_null(gdb_locals(gdb, pid, pid, (struct frame_address){ .pc = 1 }));
}

TEST(a_crash_at_the_start_of_an_inlined_call_shows_both_functions)
{
    start("inlined", NULL);
    gdb_resume(gdb, pid);
    assert_int_equal(fixture_next().kind, GDB_SIGNAL);
    uint64_t pc = fixture_frame(pid, "load", 0).pc;
    assert_string_equal(text_of(locals_of("outer", 0), "factor"), "3");
    assert_string_equal(text_of(locals_of("load", 0), "bias"), "5");
    assert_int_equal(fixture_frame(pid, "load", 0).pc, pc);
    gdb_deliver(gdb, pid, pid, SIGSEGV);
    assert_int_equal(fixture_next().kind, GDB_EXIT);
    assert_int_equal(fixture_exit_code(pid), 128 + SIGSEGV);
}

TEST(expressions_change_nothing)
{
    start("c-O0", NULL);
    static const char *const texts[] = { "count=9",          "count++", "count/=3", "exit(1)",
                                         "1\"\n-gdb-exit\n", "\\",      "" };
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_true(json_is_true_at(evaluate("show", texts[i]), "missing"));
    assert_contains(json_text_at(evaluate("show", "count=9"), "value"), "would change the program");
    assert_string_equal(json_text_at(evaluate("show", "count * 2"), "value"), "6");
}

TEST(cxx_references_objects_and_containers_are_shown)
{
    start("cxx", NULL);
    const json_t *values = locals_of("relax", 0);
    assert_string_equal(text_of(values, "count"), "3");
    assert_string_equal(text_of(values, "*this"), "{steps = 12}");
    assert_contains(text_of(values, "name"), "\"a name o");
    JSON_EACH(value, values) {
        assert_true(strlen(json_text_at(value, "value")) < 400);
        assert_false(text_starts_with(json_text_at(value, "name"), "__"));
    }
    /* Only a gdb with Python has libstdc++'s printers. */
    if (text_starts_with(text_of(values, "small"), "std::vector")) {
        assert_contains(text_of(values, "small"), "{1, 2, 3}");
        assert_string_equal(text_of(values, "name"), "\"a name of some length\"");
    }
    assert_true(json_is_true_at(named(values, "field"), "has_nan"));
}

TEST(fortran_arrays_have_their_own_bounds_and_strides)
{
    start("fortran", NULL);
    const json_t *values = locals_of("show", 0);
    assert_int_equal(json_array_size(values), 9);
    assert_string_equal(text_of(values, "section"), "(1, 4, 7, 10)");
    assert_string_equal(text_of(values, "name"), "'a longer name'");
    assert_string_equal(text_of(values, "own"), "(1.5, 2.5, 3.5)");
    assert_contains(json_text_at(named(values, "own"), "type"), "(-1:1)");
    assert_string_equal(text_of(values, "never"), "<not allocated>");
    assert_string_equal(text_of(values, "scalar"), "6");
    assert_contains(text_of(values, "one"), "id = 7, mass = 0.25");
    assert_contains(text_of(values, "size"), "8, 9");
    assert_contains(text_of(values, "big"), "(4, ");
    assert_true(json_is_true_at(named(values, "big"), "has_nan"));
    /* The NaN of the whole array lies between the section's elements. */
    assert_false(json_is_true_at(named(values, "wide"), "has_nan"));
    assert_string_equal(json_text_at(evaluate("show", "section(2) /= 4"), "value"), ".FALSE.");
}

TEST(a_core_file_has_values_too)
{
    start("c-O0", NULL);
    struct frame_address frame = fixture_frame(pid, "in_library", 0);
    AUTO(free) char *core = xasprintf("%s/core \"%d\"", file_temporary_folder(), pid);
    AUTO(free) char *plain = xasprintf("%s/core.%d", file_temporary_folder(), pid);
    json_decref(channel_ask_console(&gdb->channel, "--thread 1", "generate-core-file %s", plain));
    assert_int_equal(rename(plain, core), 0);
    gdb_detach(gdb, pid);

    struct error err;
    bool is_open = gdb_open_core(gdb, 1, core, FIXTURE_FOLDER "/c-O0", &err);
    unlink(core);
    assert_true(is_open);
    assert_string_equal(text_of(fixture_keep(gdb_locals(gdb, 1, pid, frame)), "doubled"), "14");
    gdb_detach(gdb, 1);
    assert_false(gdb_has(gdb, 1));
    assert_false(gdb_open_core(gdb, 2, "/dev/null", FIXTURE_FOLDER "/c-O0", &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GDB_TEST(c_locals_are_shown_once_each),
        GDB_TEST(frames_are_found_in_libraries_inlined_calls_and_recursions),
        GDB_TEST(a_very_deep_stack_is_not_listed),
        GDB_TEST(a_crash_at_the_start_of_an_inlined_call_shows_both_functions),
        GDB_TEST(expressions_change_nothing),
        GDB_TEST(cxx_references_objects_and_containers_are_shown),
        GDB_TEST(fortran_arrays_have_their_own_bounds_and_strides),
        GDB_TEST(a_core_file_has_values_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

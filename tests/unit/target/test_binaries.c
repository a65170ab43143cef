/* How stacks fare when binaries and sources lack something, have changed, or are out of sight. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "node/target/arch.h"
#include "subject.h"

static struct stack_source *open_source(void)
{
    struct error err;
    struct stack_source *source = stack_source_of_process(reader, subject, &err);
    assert_non_null(source);
    return source;
}

static struct stack crash(void)
{
    struct thread_state thread = subject_crash();
    AUTO(stack_source_destroy) struct stack_source *source = open_source();
    struct stack stack = { 0 };
    stack_read(source, &thread, false, &stack);
    return stack;
}

TEST(without_g_there_are_names_and_one_problem)
{
    subject_start(FIXTURE("crashes-no-lines"), "plain", NULL);
    AUTO(stack_deinit) struct stack stack = crash();
    assert_stack(&stack, "fault plain main");
    assert_true(json_is_null(json_object_get(json_array_get(stack.frames, 0), "line")));
    AUTO(free) char *first = problems_text();
    assert_contains(first, "crashes-no-lines has code that was built without -g");
    AUTO(free) char *second = problems_text();
    assert_string_equal(second, "");
}

TEST(a_stripped_program_gives_equal_offsets_in_each_process)
{
    subject_start(FIXTURE("crashes-stripped"), "meets", NULL);
    AUTO(stack_deinit) struct stack first = crash();
    subject_start(FIXTURE("crashes-stripped"), "meets", NULL);
    AUTO(stack_deinit) struct stack second = crash();
    assert_stack(&first, "MPI_Barrier(mpi) ? ?");
    assert_non_null(json_text_at(json_array_get(first.frames, 1), "offset"));
    assert_true(json_equal(first.frames, second.frames));
    AUTO(free) char *problems = problems_text();
    assert_contains(problems, "crashes-stripped is stripped");
}

TEST(a_program_that_has_been_replaced_is_read_as_it_was)
{
    copy_file(FIXTURE("crashes"), "program");
    subject_start("./program", "plain", NULL);
    copy_file(FIXTURE("crashes-stripped"), "program");
    AUTO(stack_deinit) struct stack stack = crash();
    assert_stack(&stack, "store fault plain main");
    assert_string_equal(json_text_at(json_array_get(stack.frames, 0), "module"), "program");
}

TEST(a_stack_passes_through_a_library_that_has_been_removed)
{
    copy_file(FIXTURE("libmpi.so.0"), "libmpi.so.0");
    subject_start(FIXTURE("crashes"), "reduces", "LD_LIBRARY_PATH=.");
    assert_int_equal(unlink("libmpi.so.0"), 0);
    AUTO(stack_deinit) struct stack stack = crash();
    assert_stack(&stack, "store fault MPI_Reduce(mpi) reduces main");
}

TEST(files_are_found_in_another_mount_namespace)
{
    assert_int_equal(mkdir("private", 0755), 0);
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("none", "private", "tmpfs", 0, NULL) != 0)
        skip();
    copy_file(FIXTURE("crashes"), "private/program");
    copy_file(FIXTURE_SOURCES "/mpi.h", "private/source");
    AUTO(free) char *path = realpath("private/source", NULL);
    subject_start("private/program", "plain", NULL);
    assert_int_equal(unshare(CLONE_NEWNS), 0);
    assert_int_equal(umount("private"), 0);

    AUTO(stack_deinit) struct stack stack = crash();
    assert_stack(&stack, "store fault plain main");
    AUTO(stack_source_destroy) struct stack_source *source = open_source();
    AUTO(json_decref) json_t *file = stack_source_file(source, path);
    assert_contains(json_text_at(file, "text"), "MPI_Barrier");
}

static void assert_source_is_newer(time_t built, bool expected)
{
    copy_file(FIXTURE("crashes"), "program");
    assert_int_equal(utimensat(AT_FDCWD, "program", (struct timespec[]){ { built, 0 }, { built, 0 } }, 0), 0);
    subject_start("./program", "plain", NULL);
    AUTO(stack_deinit) struct stack stack = crash();
    const char *path = json_text_at(json_array_get(stack.frames, 0), "file");
    AUTO(stack_source_destroy) struct stack_source *source = open_source();
    AUTO(json_decref) json_t *file = stack_source_file(source, path);
    assert_contains(json_text_at(file, "text"), "@store");
    assert_int_equal(json_is_true_at(file, "is_newer"), expected);
    assert_null(stack_source_file(source, "/dev/zero"));
}

TEST(a_source_says_whether_it_is_newer_than_its_binary)
{
    assert_source_is_newer(0, true);
    assert_source_is_newer(time(NULL) + 1000, false);
}

TEST(an_address_has_a_place_and_a_module)
{
    subject_start(FIXTURE("crashes"), "plain", NULL);
    uint64_t pc = subject_crash().registers[REGISTER_PC];
    AUTO(stack_source_destroy) struct stack_source *source = open_source();
    AUTO(json_decref) json_t *place = stack_source_place(source, pc);
    assert_string_equal(json_text_at(place, "function"), "store");
    assert_int_equal(json_integer_at(place, "line"), line_of("store"));
    assert_string_equal(path_base(stack_source_module(source, pc)), "crashes");

    AUTO(json_decref) json_t *nowhere = stack_source_place(source, 8);
    assert_true(json_is_null(json_object_get(nowhere, "function")));
    assert_null(stack_source_module(source, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBJECT_TEST(without_g_there_are_names_and_one_problem),
        SUBJECT_TEST(a_stripped_program_gives_equal_offsets_in_each_process),
        SUBJECT_TEST(a_program_that_has_been_replaced_is_read_as_it_was),
        SUBJECT_TEST(a_stack_passes_through_a_library_that_has_been_removed),
        SUBJECT_TEST(files_are_found_in_another_mount_namespace),
        SUBJECT_TEST(a_source_says_whether_it_is_newer_than_its_binary),
        SUBJECT_TEST(an_address_has_a_place_and_a_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

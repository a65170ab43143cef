#include "node/target/arch.h"
#include "node/target/calls.h"
#include "subject.h"

#define WITH_PROBE "LD_PRELOAD=" FIXTURE("libsonde.so")

static const char *const builds[] = { FIXTURE("crashes"), FIXTURE("crashes-O0"), FIXTURE("crashes-unusual") };

static struct stack read_stack(struct thread_state thread, bool from_signal)
{
    struct error err;
    AUTO(stack_source_destroy) struct stack_source *source = stack_source_of_process(reader, subject, &err);
    assert_non_null(source);
    struct stack stack = { 0 };
    stack_read(source, &thread, from_signal, &stack);
    return stack;
}

static struct stack crash(const char *program, const char *scene, const char *setting)
{
    subject_start(program, scene, setting);
    return read_stack(subject_crash(), false);
}

static void assert_scene(const char *scene, const char *setting, const char *expected)
{
    for (size_t i = 0; i < ARRAY_LEN(builds); i++) {
        AUTO(stack_deinit) struct stack stack = crash(builds[i], scene, setting);
        assert_stack(&stack, expected);
    }
    AUTO(free) char *problems = problems_text();
    assert_string_equal(problems, "");
}

TEST(frames_have_the_lines_of_their_calls)
{
    static const char *const functions[] = { "store", "fault", "plain", "main" };
    for (size_t build = 0; build < ARRAY_LEN(builds); build++) {
        AUTO(stack_deinit) struct stack stack = crash(builds[build], "plain", NULL);
        assert_stack(&stack, "store fault plain main");
        for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
            const json_t *frame = json_array_get(stack.frames, i);
            assert_int_equal(json_integer_at(frame, "line"), line_of(functions[i]));
            assert_string_equal(json_text_at(frame, "file"), FIXTURE_SOURCES "/crashes.c");
            assert_string_equal(json_text_at(frame, "module"), path_base(builds[build]));
            assert_int_equal(stack.addresses.items[i].inline_depth, i == 1);
        }
    }
}

TEST(a_call_through_a_null_pointer_shows_its_caller)
{
    assert_scene("null_call", NULL, "?(system) null_call main");
}

TEST(an_overflow_is_folded_and_every_frame_is_counted)
{
    AUTO(stack_deinit) struct stack stack = crash(FIXTURE("crashes"), "overflow", NULL);
    AUTO(free) char *text = stack_text(&stack);
    assert_true(text_starts_with(text, "down down "));
    assert_true(text_ends_with(text, "down omitted(marker) down down down overflow main"));
    size_t count = json_array_size(stack.frames), marker = count - 6;
    uint64_t downs = (uint64_t)json_integer_at(json_array_get(stack.frames, marker), "omitted") + count - 3;
    /* Nearly 4 MiB, in frames of 16 bytes. */
    assert_in_range(downs, 250000, 262144);
    assert_in_range(stack.depth, downs + 2, downs + 6);
    assert_in_range(stack.addresses.items[count - 3].occurrence, downs - 2, downs - 1);
}

TEST(mutual_recursion_is_folded)
{
    AUTO(stack_deinit) struct stack stack = crash(FIXTURE("crashes-O0"), "mutual", NULL);
    AUTO(free) char *text = stack_text(&stack);
    assert_true(text_ends_with(text, "omitted(marker) ping pong ping mutual main"));
    assert_in_range(json_array_size(stack.frames), 8, 12);
}

TEST(shallow_recursion_is_shown_whole)
{
    assert_scene("shallow", NULL,
                 "store fault count_down count_down count_down count_down count_down shallow main");
}

TEST(a_smashed_stack_is_marked_partial)
{
    assert_scene("smashed", NULL, "store fault smash partial(marker)");
}

TEST(a_thread_that_did_not_stop_has_only_a_marker)
{
    subject_start(FIXTURE("crashes"), "plain", NULL);
    AUTO(stack_deinit) struct stack stack = read_stack((struct thread_state){ .tid = subject }, false);
    assert_stack(&stack, "partial(marker)");
}

TEST(a_handler_on_another_stack_leads_to_the_fault)
{
    subject_start(FIXTURE("crashes"), "handled", NULL);
    subject_crash();
    tracer_deliver(tracer, subject, subject, SIGSEGV);
    tracer_resume(tracer, subject);
    assert_int_equal(subject_await_event().info.si_signo, SIGABRT);
    struct thread_state thread = { .tid = subject, .has_registers = true };
    assert_true(arch_read_registers(subject, thread.registers));
    AUTO(stack_deinit) struct stack whole = read_stack(thread, false);
    assert_stack(&whole, "abort(system) handler signal(marker) store fault handled main");
    AUTO(stack_deinit) struct stack interrupted = read_stack(thread, true);
    assert_stack(&interrupted, "store fault handled main");
}

TEST(a_thread_starts_at_its_own_function)
{
    assert_scene("threaded", NULL, "store fault worker");
}

TEST(the_c_library_shows_as_the_function_that_was_called)
{
    assert_scene("copies", NULL, "memcpy(system) copies main");
    AUTO(stack_deinit) struct stack stack = crash(FIXTURE("crashes"), "asserts", NULL);
    assert_stack(&stack, "__assert_fail(system) asserts main");
    assert_true(text_is_one_of("abort", (const char *const *)stack.functions.items));
}

TEST(an_mpi_call_is_one_frame_whatever_lies_inside)
{
    assert_scene("receives", NULL, "MPI_Recv(mpi) receives main");
    assert_scene("binds", NULL, "MPI_Recv(mpi) binds main");
    assert_scene("meets", NULL, "MPI_Barrier(mpi) meets main");
}

TEST(a_callback_inside_mpi_is_kept)
{
    assert_scene("reduces", NULL, "store fault MPI_Reduce(mpi) reduces main");
}

TEST(a_thread_of_mpi_has_no_frame_of_the_users)
{
    assert_scene("starts", NULL, "serve(system)");
}

TEST(the_probe_does_not_show)
{
    AUTO(stack_deinit) struct stack without = crash(FIXTURE("crashes"), "receives", NULL);
    AUTO(stack_deinit) struct stack with = crash(FIXTURE("crashes"), "receives", WITH_PROBE);
    assert_true(json_equal(with.frames, without.frames));
    assert_scene("sleeps", WITH_PROBE, "sleep(system) sleeps main");
    assert_scene("exits", WITH_PROBE, "exit(system) exits main");
    assert_scene("sampled", WITH_PROBE, "raise(system) sampled main");
}

TEST(every_binding_gives_the_name_in_c)
{
    static const char *const symbols[] = {
        "MPI_Comm_split",
        "PMPI_Comm_split",
        "MPI_COMM_SPLIT",
        "mpi_comm_split_",
        "pmpi_comm_split__",
        "mpi_comm_split_f08_",
        "mpi_comm_split_f08ts_large_",
        "ompi_comm_split_f",
    };
    for (size_t i = 0; i < ARRAY_LEN(symbols); i++) {
        AUTO(free) char *name = mpi_name_of(symbols[i]);
        assert_string_equal(name, "MPI_Comm_split");
    }
    assert_null(mpi_name_of("MPIR_Wait"));
    assert_null(mpi_name_of("ompi_request_wait"));
}

TEST(the_standard_librarys_templates_are_not_the_users)
{
    static const char *const programs[] = { FIXTURE("sorts-O0"), FIXTURE("sorts-O2") };
    for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
        AUTO(stack_deinit) struct stack stack = crash(programs[i], "", NULL);
        AUTO(free) char *text = stack_text(&stack);
        assert_int_equal(json_array_size(stack.frames), 3);
        assert_true(text_starts_with(text, "is_before(int, int) "));
        assert_contains(text, "std::sort<");
        assert_true(text_ends_with(text, "(system) sort_all()"));
    }
}

TEST(a_fortran_stack_ends_at_the_program)
{
    static const char *const programs[] = { FIXTURE("region-O0"), FIXTURE("region-O2") };
    for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
        AUTO(stack_deinit) struct stack stack = crash(programs[i], "", NULL);
        assert_stack(&stack, "_gfortran_abort(system) solver [OpenMP region 0] GOMP_parallel(system) solver");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBJECT_TEST(frames_have_the_lines_of_their_calls),
        SUBJECT_TEST(a_call_through_a_null_pointer_shows_its_caller),
        SUBJECT_TEST(an_overflow_is_folded_and_every_frame_is_counted),
        SUBJECT_TEST(mutual_recursion_is_folded),
        SUBJECT_TEST(shallow_recursion_is_shown_whole),
        SUBJECT_TEST(a_smashed_stack_is_marked_partial),
        SUBJECT_TEST(a_thread_that_did_not_stop_has_only_a_marker),
        SUBJECT_TEST(a_handler_on_another_stack_leads_to_the_fault),
        SUBJECT_TEST(a_thread_starts_at_its_own_function),
        SUBJECT_TEST(the_c_library_shows_as_the_function_that_was_called),
        SUBJECT_TEST(an_mpi_call_is_one_frame_whatever_lies_inside),
        SUBJECT_TEST(a_callback_inside_mpi_is_kept),
        SUBJECT_TEST(a_thread_of_mpi_has_no_frame_of_the_users),
        SUBJECT_TEST(the_probe_does_not_show),
        SUBJECT_TEST(every_binding_gives_the_name_in_c),
        SUBJECT_TEST(the_standard_librarys_templates_are_not_the_users),
        SUBJECT_TEST(a_fortran_stack_ends_at_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

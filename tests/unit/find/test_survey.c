#include "node/find/ssh_line.h"
#include "node/find/survey.h"
#include "unit.h"

#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })

static uint64_t contact_of(char *const argv[])
{
    AUTO(words_deinit) words command = { 0 };
    words_add_all(&command, argv);
    return survey_contact(&command);
}

TEST(a_daemon_and_the_ssh_that_started_it_have_one_contact)
{
    uint64_t open_mpi =
        contact_of(WORDS("orted", "-mca", "orte_hnp_uri", "77.0;tcp://10.0.0.1:5", "-mca", "x"));
    uint64_t hydra = contact_of(WORDS("hydra_pmi_proxy", "--control-port", "login:400", "--rmk", "user"));
    assert_true(open_mpi && hydra);
    assert_int_equal(open_mpi,
                     contact_of(WORDS("ssh", "n1", " orted -mca orte_hnp_uri \"77.0;tcp://10.0.0.1:5\"")));
    assert_int_equal(hydra,
                     contact_of(WORDS("ssh", "n1", "\"hydra_pmi_proxy\"", "--control-port", "login:400")));
    assert_int_not_equal(hydra, contact_of(WORDS("hydra_pmi_proxy", "--control-port", "login:4000")));
    assert_int_equal(contact_of(WORDS("ssh", "n1", "uptime")), 0);
}

static void check_ssh(char *const argv[], const char *destination, const char *options)
{
    AUTO(words_deinit) words command = { 0 }, kept = { 0 };
    words_add_all(&command, argv);
    const char *found = ssh_line_destination(&command, &kept);
    AUTO(free) char *line = words_quote(kept.items);
    assert_string_equal(found ? found : "none", destination);
    assert_string_equal(line, options);
}

TEST(an_ssh_line_gives_its_destination_and_the_way_there)
{
    check_ssh(WORDS("ssh", "-x", "n1", "orted", "-p", "1"), "n1", "");
    check_ssh(WORDS("ssh", "-xp2222", "-L", "1:a:2", "-qi", "key", "--", "me@n2", "x"), "me@n2",
              "-p 2222 -i key");
    check_ssh(WORDS("ssh", "-x", "-l"), "none", "");
    check_ssh(WORDS("ssh"), "none", "");
}

TEST(a_survey_is_read_back_from_among_other_output)
{
    AUTO(survey_deinit) struct survey sent = { 0 }, got = { 0 };
    const struct job_part part = {
        UINT64_MAX - 1, 2, 3, SURVEY_NO_STEP, 4, 8, 1, 500, "n1.site", "n1", "app"
    };
    VEC_PUSH(&sent.parts, part);
    survey_add_hop(&sent, 2, "n7");
    AUTO(buffer_deinit) struct buffer text = { 0 };
    buffer_puts(&text, "Welcome\r\n\nsonde-job 1 2\nsonde-job a a a a a a a a a a a\n");
    survey_put(&sent, &text);
    buffer_puts(&text, "sonde-ssh");

    survey_parse(&got, text.data);
    assert_int_equal(got.parts.count, 1);
    assert_memory_equal(got.parts.items, &part, sizeof part);
    assert_int_equal(got.hops.count, 1);
    assert_memory_equal(got.hops.items, sent.hops.items, sizeof(struct ssh_hop));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_daemon_and_the_ssh_that_started_it_have_one_contact),
        cmocka_unit_test(an_ssh_line_gives_its_destination_and_the_way_there),
        cmocka_unit_test(a_survey_is_read_back_from_among_other_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

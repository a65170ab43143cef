#include "crowd.h"
#include "overlay/call.h"
#include "overlay/contact.h"
#include "overlay/ticket.h"

/* Whether a call to the test's root is kept, by one who wants the station with this id. */
static bool is_call_kept(uint32_t id)
{
    AUTO(json_decref) json_t *root = NULL;
    AUTO(words_deinit) words endpoints = { 0 };
    AUTO(message_deinit) struct message message = { 0 };
    struct key key;
    struct station station;
    struct call call;
    struct error err;
    assert_int_equal(ticket_read(TICKET, &key, &root, &err), TICKET_VALID);
    assert_true(station_init(&station, &err) && station_open(&station, &key, &err));
    contact_endpoints(root, station.contact, &endpoints);
    call_start(&call, &station, id, &endpoints);
    while (!call.is_answered && !call_has_failed(&call)) {
        sockets lines = { 0 };
        call_add_sockets(&call, &lines);
        station_wait(&station, &lines);
        VEC_FREE(&lines);
        call_receive(&call, &message);
        assert_true(station.now_ms < DEADLINE_MS);
    }
    bool is_kept = call.is_answered;
    call_close(&call);
    station_deinit(&station);
    return is_kept;
}

TEST(an_address_that_leads_to_another_station_is_dropped)
{
    AUTO(overlay_root_destroy) struct overlay_root *root = root_start(2);
    assert_true(is_call_kept(ROOT_ID));
    assert_false(is_call_kept(5));
    assert_int_equal(overlay_shape(root).members, 0);
}

TEST(another_hosts_addresses_that_lead_back_here_are_not_tried)
{
    AUTO(json_decref)
    json_t *own =
        json_pack("{s:s, s:[s, s, s]}", "host", "a", "addresses", "127.0.0.1", "172.17.0.1", "10.0.0.1");
    AUTO(json_decref)
    json_t *other = json_pack("{s:s, s:i, s:[s, s, s, s, s]}", "host", "b", "port", 99, "addresses",
                              "127.0.0.1", "172.17.0.1", "10.0.0.2", "fd00::2", "a.name");
    AUTO(words_deinit) words endpoints = { 0 };
    contact_endpoints(other, own, &endpoints);
    assert_int_equal(endpoints.count, 2);
    assert_string_equal(endpoints.items[0], "tcp://10.0.0.2:99");
    assert_string_equal(endpoints.items[1], "tcp://[fd00::2]:99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_address_that_leads_to_another_station_is_dropped),
        SCRATCH_TEST(another_hosts_addresses_that_lead_back_here_are_not_tried),
    };
    crowd_confine();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

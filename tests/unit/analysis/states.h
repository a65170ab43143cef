/* Hand-made MPI states (analysis/wait_state.h) of a job with one communicator. */
#pragma once

#include "analysis/deadlock.h"
#include "unit.h"
#include "wire/ledger.h"

enum {
    ANY = LEDGER_ANY,
    NO_ROOT = LEDGER_NOBODY,
    NEVER = LEDGER_HOLD_NEVER,
    MAYBE = LEDGER_HOLD_MAYBE,
    LARGE = LEDGER_HOLD_LIKELY,
    ALWAYS = LEDGER_HOLD_ALWAYS,
};

static json_t *job, *found;
static uint32_t job_size;

static inline int forget_job(void **state)
{
    (void)state;
    json_decref(TAKE(job));
    json_decref(TAKE(found));
    return 0;
}

#define JOB_TEST(name) cmocka_unit_test_teardown(name, forget_job)

/* Every rank is outside MPI, and has been for 10 s. */
static inline void start_job(int size)
{
    forget_job(NULL);
    job = json_array();
    job_size = (uint32_t)size;
    for (int rank = 0; rank < size; rank++)
        json_array_append_new(
            job, json_pack("{s:o, s:{s:i, s:i, s:b, s:[{s:s, s:i}], s:[{s:i, s:s, s:[[i,i,i]]}]}}", "ranks",
                           json_of_format("%d", rank), "value", "size", size, "idle_ms", 10000, "has_counts",
                           true, "places", "file", "/src/x.c", "line", 12, "comms", "id", 1, "name",
                           "MPI_COMM_WORLD", "members", 0, 1, size));
}

static inline json_t *state_of(int rank)
{
    return json_object_get(json_array_get(job, (size_t)rank), "value");
}

static inline json_t *world_of(int rank)
{
    return json_array_get(json_object_get(state_of(rank), "comms"), 0);
}

static inline void replace_state(int rank, json_t *value)
{
    json_object_set_new(json_array_get(job, (size_t)rank), "value", value);
}

static inline json_t *set(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
    return object;
}

static inline json_t *flag(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_true());
    return object;
}

static inline json_t *append(json_t *object, const char *key, json_t *item)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
    return item;
}

/* Counts a message in the row for its bucket. */
static inline void count(int rank, const char *key, int peer, int tag)
{
    bool is_sent = text_equal(key, "sent");
    json_t *row = NULL;
    JSON_EACH(other, json_object_get(world_of(rank), key)) {
        if (json_integer_value(json_array_get(other, 0)) == peer &&
            (json_integer_value(json_array_get(other, 1)) - tag) % LEDGER_TAG_BUCKETS == 0)
            row = other;
    }
    if (!row)
        row = append(world_of(rank), key, json_pack(is_sent ? "[i,i,i,i,i]" : "[i,i,i,i]", peer, 0, 0, 0, 0));
    json_t *number = json_array_get(row, 2), *checksum = json_array_get(row, is_sent ? 4 : 3);
    json_integer_set(json_array_get(row, 1), tag);
    json_integer_set(number, json_integer_value(number) + 1);
    json_integer_set(checksum, (uint32_t)json_integer_value(checksum) + ledger_tag_mark(tag));
}

static inline void sent(int from, int to, int tag)
{
    count(from, "sent", to, tag);
}

static inline void delivered(int from, int to, int tag)
{
    sent(from, to, tag);
    count(to, "received", from, tag);
}

static inline void posted(int rank, int from, int tag)
{
    append(world_of(rank), "posted", json_pack("[i,i,i]", from, tag, 1));
}

/* Puts a thread of the rank in a call. The next three add to the rank's last call. */
static inline json_t *block(int rank, const char *call)
{
    set(state_of(rank), "still", 1);
    return append(state_of(rank), "calls", json_pack("{s:s, s:i}", "call", call, "at", 0));
}

static inline json_t *add_operation(int rank, const char *kind, const char *name, int peer, int tag, int hold)
{
    json_t *calls = json_object_get(state_of(rank), "calls");
    return append(json_array_get(calls, json_array_size(calls) - 1), "operations",
                  json_pack("{s:s, s:s, s:i, s:i, s:i, s:i, s:i}", "kind", kind, "call", name, "at", 0,
                            "comm", 1, "peer", peer, "tag", tag, "hold", hold));
}

static inline json_t *for_receive(int rank, int from, int tag)
{
    posted(rank, from, tag);
    return add_operation(rank, "receive", "MPI_Recv", from, tag, ALWAYS);
}

static inline json_t *for_send(int rank, int to, int tag, int hold)
{
    sent(rank, to, tag);
    return add_operation(rank, "send", "MPI_Send", to, tag, hold);
}

static inline json_t *in_receive(int rank, int from, int tag)
{
    block(rank, "MPI_Recv");
    return for_receive(rank, from, tag);
}

static inline json_t *in_send(int rank, int to, int tag, int hold)
{
    block(rank, "MPI_Send");
    return for_send(rank, to, tag, hold);
}

/* The job's first collective. */
static inline void has_left(int rank, const char *call, int root)
{
    append(set(world_of(rank), "entered", 1), "recent", json_pack("[s,i,i]", call, root, 0));
}

static inline void in_collective(int rank, const char *call, int root, int hold)
{
    has_left(rank, call, root);
    set(world_of(rank), "open", 1);
    block(rank, call);
    set(add_operation(rank, "collective", call, root, LEDGER_NOBODY, hold), "number", 1);
}

static inline void in_barrier(int rank)
{
    in_collective(rank, "MPI_Barrier", NO_ROOT, ALWAYS);
}

static inline void in_finalize(int rank)
{
    flag(state_of(rank), "is_finished");
    block(rank, "MPI_Finalize");
}

/* The "ranks" of a result, which is kept in `found`. */
static inline const char *ranks_in(json_t *result)
{
    json_decref(found);
    found = result;
    return found ? json_text_at(found, "ranks") : "none";
}

static inline const char *text_in(const char *list, size_t index, const char *key)
{
    const char *text = json_text_at(json_array_get(json_object_get(found, list), index), key);
    return text ? text : "none";
}

static inline void assert_cycle(const char *expected)
{
    AUTO(buffer_deinit) struct buffer text = { 0 };
    json_put(&text, json_object_get(found, "cycle"));
    assert_string_equal(buffer_text(&text), expected);
}

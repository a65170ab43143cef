/* The encodings of a debugging run's blocks. */
#include "store/run_tables.h"

bool run_add_events(struct run *run, struct span lines, struct error *err)
{
    return run_add_block(run, lines, &VEC_PUSH(&run->events, (struct run_events){ 0 })->block, err);
}

/* Shares, and does not copy, what the event takes from an earlier one. */
static void add_event(json_t *events, json_t *event)
{
    const json_t *like = json_object_get(event, "like");
    if (json_is_integer(like))
        json_object_update_missing(event, json_array_get(events, (size_t)json_integer_value(like)));
    json_object_del(event, "like");
    json_array_append(events, event);
}

json_t *run_read_events(const struct run *run, struct error *err)
{
    AUTO(json_decref) json_t *events = json_array();
    AUTO(buffer_deinit) struct buffer lines = { 0 };
    VEC_EACH(row, &run->events) {
        if (!run_read_block(run, row->block, &lines, err))
            return NULL;
        for (const char *line = buffer_text(&lines); *line;) {
            size_t length = strcspn(line, "\n");
            AUTO(json_decref) json_t *event = json_parse((struct span){ line, length });
            if (!json_is_object(event)) {
                run_fail_damaged(run, "an event is malformed", err);
                return NULL;
            }
            add_event(events, event);
            line += length + (line[length] == '\n');
        }
    }
    return TAKE(events);
}

void run_put_output_piece(struct buffer *block, struct output_piece piece)
{
    buffer_put_uleb(block, piece.omitted_bytes);
    buffer_put_span(block, piece.bytes);
}

bool run_next_output_piece(struct cursor *block, struct output_piece *piece)
{
    if (!cursor_left(block))
        return false;
    piece->omitted_bytes = cursor_uleb(block);
    piece->bytes = cursor_span(block);
    return !block->failed;
}

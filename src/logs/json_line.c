#include "logs/json_line.h"

#include "logs/scan.h"

typedef struct {
    reeve_entry *entry;
    reeve_span *envelope;
    reeve_span key; /* that awaits its value */
    int depth;
    int response_depth; /* of Caddy's response headers while in them, else 0 */
    int foreign_depth;  /* likewise, of an object that is passed over */
} json_reader;

static bool take_value(json_reader *reader, reeve_span value)
{
    reeve_span key = reader->key;
    reeve_field field = reeve_field_named(key);
    reader->key.length = 0;
    if (field == REEVE_FIELD_ENVELOPE) {
        *reader->envelope = value;
    }
    /* Among Caddy's request headers, that name is the type of the request's body. */
    bool of_response = reeve_span_equals(key, REEVE_SPAN("Content-Type"));
    if (field == REEVE_FIELD_NONE || reader->foreign_depth > 0 ||
        of_response != (reader->response_depth > 0)) {
        return true;
    }
    return reeve_entry_set(reader->entry, field, value) || field != REEVE_FIELD_LOGGER;
}

static bool read_string(json_reader *reader, reeve_span *rest)
{
    reeve_span text = reeve_scan_quoted(rest);
    reeve_scan_byte(rest, '"');
    reeve_scan_byte(rest, ' ');
    if (reeve_scan_byte(rest, ':')) {
        reader->key = text;
        return true;
    }
    return take_value(reader, text);
}

static void open_object(json_reader *reader)
{
    reader->depth++;
    if (reader->foreign_depth == 0 && reeve_field_named(reader->key) == REEVE_FIELD_FOREIGN) {
        reader->foreign_depth = reader->depth;
    } else if (reeve_span_equals(reader->key, REEVE_SPAN("resp_headers"))) {
        reader->response_depth = reader->depth;
    } else if (reeve_span_equals(reader->key, REEVE_SPAN("headers"))) {
        /* All headers are listed, so one that is missing was not sent. */
        reeve_entry_set(reader->entry, REEVE_FIELD_AGENT, REEVE_SPAN(""));
        reeve_entry_set(reader->entry, REEVE_FIELD_REFERRER, REEVE_SPAN(""));
    }
    reader->key.length = 0;
}

static reeve_span scan_number(reeve_span *rest)
{
    reeve_span number = {rest->data, 0};
    while (number.length < rest->length && number.data[number.length] != ',' &&
           number.data[number.length] != '}' && number.data[number.length] != ' ') {
        number.length++;
    }
    *rest = reeve_span_after(*rest, number.length);
    return number;
}

bool reeve_json_line_read(reeve_span line, reeve_entry *entry, reeve_span *envelope)
{
    json_reader reader = {.entry = entry, .envelope = envelope, .depth = 1};
    bool sound = reeve_scan_byte(&line, '{');
    while (sound && reader.depth > 0 && line.length > 0) {
        if (reeve_scan_byte(&line, '"')) {
            sound = read_string(&reader, &line);
        } else if (reeve_scan_is_digit(line.data[0])) {
            sound = take_value(&reader, scan_number(&line));
        } else if (reeve_scan_byte(&line, '{')) {
            open_object(&reader);
        } else if (reeve_scan_byte(&line, '}')) {
            reader.response_depth *= reader.response_depth < reader.depth;
            reader.foreign_depth *= reader.foreign_depth < reader.depth;
            reader.depth--;
        } else {
            line = reeve_span_after(line, 1);
        }
    }
    return sound && reader.depth == 0;
}

#include "config/ranges.h"

#include <jansson.h>

#include "config/text_file.h"

enum {
    FILE_BYTES_MAX = 16 << 20
};

static bool add(reeve_pool *pool, reeve_span text, reeve_networks *networks)
{
    reeve_network network;
    if (!reeve_network_parse(text, &network)) {
        return false;
    }
    *REEVE_LIST_ADD(pool, networks) = network;
    return true;
}

static void collect(reeve_pool *pool, json_t *json, reeve_networks *networks)
{
    if (json_is_string(json)) {
        add(pool, reeve_span_of(json_string_value(json)), networks);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        collect(pool, json_array_get(json, i), networks);
    }
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        collect(pool, json_object_iter_value(at), networks);
    }
}

static bool read_json(reeve_pool *pool, reeve_span text, reeve_networks *networks,
                      reeve_error *error)
{
    json_error_t fault;
    json_t *json = json_loadb(text.data, text.length, 0, &fault);
    if (!json && !fault.text[0]) {
        return REEVE_FAIL(error, " out of memory; raise the limit on this process");
    }
    if (!json) {
        return REEVE_FAIL(error, "%d: the JSON is broken (%s); fetch the file again", fault.line,
                          fault.text);
    }
    collect(pool, json, networks);
    json_decref(json);
    return true;
}

static bool read_lines(reeve_pool *pool, reeve_span text, reeve_networks *networks,
                       reeve_error *error)
{
    for (int number = 1; text.length > 0; number++) {
        reeve_span line = reeve_span_cut(&text, '\n');
        line = reeve_span_trim(reeve_span_cut(&line, '#'));
        if (line.length > 0 && !add(pool, line, networks)) {
            return REEVE_FAIL(error, "%d: '%.*s' is no address or network; write one a line",
                              number, (int)REEVE_MIN(line.length, 80), line.data);
        }
    }
    return true;
}

bool reeve_ranges_read(reeve_pool *pool, const char *path, reeve_networks *networks,
                       reeve_error *error)
{
    reeve_pool scratch = {0};
    reeve_span text;
    size_t before = networks->count;
    bool read = reeve_text_file_read(&scratch, path, FILE_BYTES_MAX, &text, error);
    if (read) {
        char first = text.data[strspn(text.data, " \t\n")];
        read =
            (first == '{' || first == '[' ? read_json : read_lines)(pool, text, networks, error) ||
            REEVE_FAIL(error, "%s:%s", path, error->text);
    }
    reeve_pool_free(&scratch);
    return read && (networks->count > before ||
                    REEVE_FAIL(error, "%s holds no network; list one a line", path));
}

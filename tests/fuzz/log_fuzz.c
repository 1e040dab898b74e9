/*
 * Lines of access logs, up to the decision on each. If the first line has a `$`, it is the format
 * of the others, as `replay --format` takes it. Any other line is read as a field, and as a line of
 * nginx's error log.
 */
#include <stdlib.h>

#include "base/text.h"
#include "logs/escapes.h"
#include "logs/exchange.h"
#include "logs/parser.h"
#include "logs/timestamp.h"
#include "node.h"
#include "serve/nginx_log.h"

#define YEAR_1989 ((reeve_time)599616000 * REEVE_SECOND)
#define YEAR_2101 ((reeve_time)4133980800 * REEVE_SECOND)

void fuzz_prepare(void)
{
    node_model(MODEL_CALM);
}

static void check_printable(reeve_span text)
{
    char shown[64];
    for (const char *byte = reeve_text_printable(text, shown, sizeof shown); *byte; byte++) {
        EXPECT((unsigned char)*byte >= ' ' && *byte != 0x7f);
    }
}

static void check_entry(const reeve_entry *entry, reeve_span line)
{
    const reeve_span texts[] = {entry->method, entry->target,   entry->query, entry->protocol,
                                entry->host,   entry->referrer, entry->agent, entry->user};
    EXPECT(reeve_entry_is_complete(entry));
    EXPECT(entry->time > YEAR_1989 && entry->time < YEAR_2101);
    EXPECT(entry->status <= 999 && entry->size >= -1);
    for (size_t i = 0; i < REEVE_COUNT(texts); i++) {
        EXPECT(texts[i].length <= line.length);
        check_printable(texts[i]);
    }
}

/* In a line, reading past a field's end stays within the line, where ASan does not see it. */
static void read_as_field(reeve_span line)
{
    EXPECT(reeve_unescape_text(line, fuzz_allocate(line.length + 1)).length <= line.length);
    EXPECT(reeve_unescape_path(line, fuzz_allocate(line.length + 1)).length <= line.length);
    reeve_time time = reeve_timestamp_parse(line);
    EXPECT(time == 0 || (time > YEAR_1989 && time < YEAR_2101));
}

static void check_as_error_line(reeve_span line)
{
    char *text = fuzz_allocate(line.length + 1);
    reeve_span_copy(line, text, line.length + 1);
    reeve_nginx_entry entry = reeve_nginx_log_parse(text);
    EXPECT(!entry.severe || (!reeve_span_contains(entry.message, REEVE_SPAN(", client: ")) &&
                             !reeve_span_contains(entry.message, REEVE_SPAN("?"))));
}

static void play(fuzz_node *node, reeve_rebuilder *rebuilder, const reeve_entry *entry)
{
    reeve_exchange exchange;
    node->now = entry->time;
    reeve_exchange_rebuild(rebuilder, entry, node->now, &exchange);
    EXPECT(exchange.request.header_count <= REEVE_EXCHANGE_HEADERS_MAX);
    node_serve(node, &exchange.request, &exchange.response);
}

static void read_lines(reeve_parser *parser, reeve_span input)
{
    static reeve_rebuilder rebuilder;
    fuzz_node *node = NULL;
    /* Getting ready to decide takes ten times as long as reading, so only some inputs do. */
    bool decides = input.length % 4 == 0;
    rebuilder.habits = NULL;
    while (input.length > 0) {
        reeve_span line = fuzz_copy(reeve_span_cut(&input, '\n'));
        reeve_entry entry;
        if (reeve_parser_read(parser, line, &entry) != REEVE_LINE_REQUEST) {
            check_printable(line);
            read_as_field(line);
            check_as_error_line(line);
            continue;
        }
        EXPECT(reeve_parser_format(parser));
        check_entry(&entry, line);
        if (!decides) {
            continue;
        }
        if (!node) {
            node = node_start(node_model(MODEL_CALM));
            rebuilder.habits = reeve_habits_new();
        }
        play(node, &rebuilder, &entry);
    }
    free(rebuilder.habits);
}

void fuzz_one(reeve_span input)
{
    static reeve_pattern pattern;
    reeve_span rest = input;
    reeve_span format = fuzz_copy(reeve_span_cut(&rest, '\n'));
    bool given = reeve_span_contains(format, REEVE_SPAN("$"));
    reeve_error error = {0};
    if (given && !reeve_pattern_compile(&pattern, format, &error)) {
        EXPECT(error.text[0] != '\0' && !strchr(error.text, '\n'));
        return;
    }
    reeve_parser *parser = reeve_parser_new(given ? &pattern : NULL);
    read_lines(parser, given ? rest : input);
    reeve_parser_free(parser);
}

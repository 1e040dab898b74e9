#include "logs/parser.h"

#include <stdio.h>
#include <stdlib.h>

#include "logs/escapes.h"
#include "logs/json_line.h"
#include "logs/lines.h"
#include "logs/url.h"
#include "system/memory.h"

enum {
    PREFIX_WORDS_MAX = 14 /* of syslog's and a container runtime's together */
};

#define COMMON \
    "$remote_addr $remote_identity $remote_user [$time_local] \"$request\" $status $bytes"
#define COMBINED COMMON " \"$http_referer\" \"$http_user_agent\""
#define PROXY_MANAGER                                                                 \
    "$status - $request_method $scheme $host \"$request_uri\" [Client $remote_addr] " \
    "[Length $bytes] [Gzip $_\"$http_user_agent\" \"$http_referer\""
#define IIS_FIELDS                                                               \
    "date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip " \
    "cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken"

typedef enum {
    TRAEFIK,
    PLAIN,
    VIRTUAL_HOST,
    HAPROXY,
    LOAD_BALANCER,
    MANAGED_PROXY,
    MANAGED_HOST,
    W3C,
    JSON,
    GIVEN,
    FORMATS
} format;

/* In the order in which they are tried. */
static const struct {
    const char *name, *pattern;
} formats[FORMATS] = {
    [TRAEFIK] = {"Traefik", COMBINED " $_ \"$_\" \"$_\" ${duration_ms}ms"},
    [PLAIN] = {"common or combined", COMBINED " \"$http_x_forwarded_for\""},
    [VIRTUAL_HOST] = {"common or combined with a virtual host",
                      "$virtual_host " COMBINED " \"$http_x_forwarded_for\""},
    [HAPROXY] = {"HAProxy",
                 "$remote_endpoint [$time] $_ $_ $_/$_/$_/$_/$duration_ms $status $bytes "
                 "$captured_headers\"$request\""},
    [LOAD_BALANCER] = {"AWS load balancer",
                       "$time $_ $remote_endpoint $_ $_ $request_time $_ "
                       "$status $_ $_ $bytes \"$request\" \"$http_user_agent\""},
    [MANAGED_PROXY] = {"Nginx Proxy Manager", "[$time] $_ $_ " PROXY_MANAGER},
    [MANAGED_HOST] = {"Nginx Proxy Manager", "[$time] " PROXY_MANAGER},
    [W3C] = {"W3C"},
    [JSON] = {"JSON"},
    [GIVEN] = {"the given format"},
};

struct reeve_parser {
    const reeve_pattern *given;
    reeve_pattern w3c;
    format format; /* what the last request had, and the next will most likely have */
    size_t prefix_words;
    bool has_agents, has_sizes; /* some line had one */
    char unwrapped[REEVE_LINE_MAX], unescaped[REEVE_LINE_MAX];
};

static const reeve_pattern *built_in(format which)
{
    static reeve_pattern patterns[W3C];
    reeve_pattern *pattern = &patterns[which];
    if (pattern->step_count == 0 &&
        reeve_pattern_compile(pattern, reeve_span_of(formats[which].pattern), &(reeve_error){0}) &&
        (which == PLAIN || which == VIRTUAL_HOST)) {
        reeve_pattern_relax_after(pattern, REEVE_FIELD_SIZE);
    }
    return pattern;
}

/* The date and the time, which are two columns, are read as one. */
static void set_w3c_fields(reeve_parser *parser, reeve_span fields)
{
    char text[REEVE_PATTERN_TEXT_MAX];
    size_t length = 0;
    while (fields.length > 0 && length < sizeof text) {
        reeve_span name = reeve_span_cut(&fields, ' ');
        if (!reeve_span_equals(name, REEVE_SPAN("time"))) {
            length += (size_t)snprintf(text + length, sizeof text - length, "${%.*s} ",
                                       (int)name.length, name.data);
        }
    }
    if (length == 0 ||
        !reeve_pattern_compile(&parser->w3c, (reeve_span){text, length - 1}, &(reeve_error){0})) {
        parser->w3c.step_count = 0;
    }
}

reeve_parser *reeve_parser_new(const reeve_pattern *given)
{
    reeve_parser *parser = reeve_allocate(sizeof *parser);
    parser->given = given;
    parser->format = given ? GIVEN : TRAEFIK;
    set_w3c_fields(parser, REEVE_SPAN(IIS_FIELDS));
    return parser;
}

void reeve_parser_free(reeve_parser *parser)
{
    free(parser);
}

static reeve_span after_word(reeve_span text)
{
    size_t i = 0;
    while (i < text.length && text.data[i] != ' ' && text.data[i] != '\t') {
        i++;
    }
    return reeve_span_trim(reeve_span_after(text, i));
}

static bool match(reeve_parser *parser, format which, reeve_span line, reeve_span body,
                  reeve_entry *entry)
{
    *entry = REEVE_ENTRY_BLANK;
    bool matched;
    if (which == JSON) {
        /* Caddy's console format puts the time in front of the object. */
        matched = reeve_json_line_read(body, entry, &(reeve_span){0}) &&
                  reeve_entry_set(entry, REEVE_FIELD_TIME, line);
    } else {
        const reeve_pattern *pattern = which == GIVEN ? parser->given
                                       : which == W3C ? &parser->w3c
                                                      : built_in(which);
        matched = reeve_pattern_match(pattern, body, entry);
    }
    return matched && reeve_entry_is_complete(entry);
}

static bool match_as_before(reeve_parser *parser, reeve_span line, reeve_entry *entry)
{
    reeve_span body = line;
    for (size_t word = 0; word < parser->prefix_words; word++) {
        body = after_word(body);
    }
    return match(parser, parser->format, line, body, entry);
}

static bool recognise(reeve_parser *parser, reeve_span line, reeve_entry *entry)
{
    reeve_span body = line;
    for (size_t word = 0; word <= PREFIX_WORDS_MAX && body.length > 0; word++) {
        for (format which = parser->given ? GIVEN : 0; which <= (parser->given ? GIVEN : JSON);
             which++) {
            if (match(parser, which, line, body, entry)) {
                parser->format = which;
                parser->prefix_words = word;
                return true;
            }
        }
        body = after_word(body);
    }
    return false;
}

/* The line itself, unless a container runtime or the journal has wrapped it in JSON. */
static reeve_span unwrap(reeve_parser *parser, reeve_span line)
{
    reeve_entry outer = REEVE_ENTRY_BLANK;
    reeve_span envelope = {0};
    if (!reeve_json_line_read(line, &outer, &envelope) || envelope.length == 0 ||
        reeve_entry_is_complete(&outer)) {
        return line;
    }
    reeve_span inner = reeve_unescape_text(envelope, parser->unwrapped);
    while (inner.length > 0 && strchr("\r\n", inner.data[inner.length - 1])) {
        inner.length--;
    }
    return inner;
}

static void undo_quirks(reeve_parser *parser, reeve_span line, reeve_entry *entry)
{
    if (parser->format == W3C) {
        entry->agent = entry->agent.data ? reeve_unescape_spaces(entry->agent, parser->unescaped)
                                         : entry->agent;
        return;
    }
    if (parser->format == LOAD_BALANCER) {
        entry->host = reeve_url_take_authority(&entry->target);
    }
    if (!memchr(line.data, '\\', line.length)) {
        return;
    }
    reeve_span *texts[] = {&entry->target,   &entry->query,    &entry->agent,
                           &entry->referrer, &entry->protocol, &entry->content_type};
    char *room = parser->unescaped;
    for (size_t i = 0; i < REEVE_COUNT(texts); i++) {
        if (texts[i]->length > 0) {
            *texts[i] = reeve_unescape_text(*texts[i], room);
            room += texts[i]->length;
        }
    }
}

/* Traefik by default, and many a privacy setting, keep a field's place but never fill it. */
static void forget_unlogged(reeve_parser *parser, reeve_entry *entry)
{
    parser->has_agents |= entry->agent.length > 0;
    parser->has_sizes |= entry->size > 0;
    if (!parser->has_agents) {
        entry->agent = (reeve_span){0};
        entry->referrer = entry->referrer.length > 0 ? entry->referrer : (reeve_span){0};
    }
    entry->size = parser->has_sizes ? entry->size : -1;
}

static bool read_directive(reeve_parser *parser, reeve_span line)
{
    static const char *const names[] = {
        "#Software:", "#Version:", "#Date:", "#Start-Date:", "#End-Date:", "#Remark:", "#Fields:"};
    for (size_t i = 0; line.data[0] == '#' && i < REEVE_COUNT(names); i++) {
        if (reeve_span_starts(line, reeve_span_of(names[i]))) {
            if (i == REEVE_COUNT(names) - 1) {
                set_w3c_fields(parser, after_word(line));
            }
            return true;
        }
    }
    return false;
}

reeve_line_sort reeve_parser_read(reeve_parser *parser, reeve_span line, reeve_entry *entry)
{
    if (line.length == 0 || read_directive(parser, line)) {
        return REEVE_LINE_FILLER;
    }
    if (!match_as_before(parser, line, entry)) {
        line = unwrap(parser, line);
        if (!match_as_before(parser, line, entry) && !recognise(parser, line, entry)) {
            return REEVE_LINE_UNREADABLE;
        }
    }
    undo_quirks(parser, line, entry);
    forget_unlogged(parser, entry);
    return REEVE_LINE_REQUEST;
}

const char *reeve_parser_format(const reeve_parser *parser)
{
    return formats[parser->format].name;
}

#include "logs/pattern.h"

#include <ctype.h>

#include "logs/scan.h"

#define LOCAL_TIME_UP_TO_ZONE "10/Oct/2025:13:55:36 +"

/* nginx.conf splits a format into quoted pieces. */
static reeve_span join_pieces(reeve_span directive, char *text)
{
    size_t length = 0;
    char quote = '\0';
    for (size_t i = 0; i < directive.length; i++) {
        char byte = directive.data[i];
        if (quote == '\0') {
            quote = byte == '\'' || byte == '"' ? byte : '\0';
        } else if (byte == quote) {
            quote = '\0';
        } else {
            text[length++] = byte;
            if (byte == '\\' && i + 1 < directive.length && strchr("'\"", directive.data[i + 1])) {
                text[length - 1] = directive.data[++i];
            }
        }
    }
    return (reeve_span){text, length};
}

/* Appends what precedes the next variable to the pattern's text, and returns its length. */
static size_t take_literal(reeve_span *rest, char *text)
{
    size_t length = 0;
    while (rest->length > 0 && rest->data[0] != '$') {
        bool tab = reeve_span_starts(*rest, REEVE_SPAN("\\t"));
        text[length++] = tab ? '\t' : rest->data[0];
        *rest = reeve_span_after(*rest, tab ? 2 : 1);
    }
    return length;
}

static reeve_span take_name(reeve_span *rest)
{
    if (reeve_scan_byte(rest, '{')) {
        return reeve_span_cut(rest, '}');
    }
    reeve_span name = {rest->data, 0};
    while (name.length < rest->length &&
           (isalnum((unsigned char)name.data[name.length]) || name.data[name.length] == '_')) {
        name.length++;
    }
    *rest = reeve_span_after(*rest, name.length);
    return name;
}

/* Variables with nothing between them are read as one, as in $uri$is_args$args. */
static reeve_pattern_step *add_step(reeve_pattern *pattern, reeve_span name)
{
    reeve_field field = reeve_field_named(name);
    reeve_pattern_step *step = &pattern->steps[pattern->step_count];
    if (pattern->step_count > 0 && step[-1].length == 0) {
        if (field != REEVE_FIELD_TARGET && field != REEVE_FIELD_PATH) {
            return step - 1;
        }
        step[-1].ends_at_path = true;
    }
    pattern->step_count++;
    step->field = (uint8_t)field;
    if (reeve_span_equals(name, REEVE_SPAN("time_local"))) {
        step->least_length = sizeof LOCAL_TIME_UP_TO_ZONE - 1;
    } else if (reeve_span_equals(name, REEVE_SPAN("date"))) {
        step->least_length = sizeof "2025-10-10 1" - 1;
    }
    return step;
}

static size_t find_step(const reeve_pattern *pattern, reeve_field field)
{
    size_t i = 0;
    while (i < pattern->step_count && pattern->steps[i].field != field) {
        i++;
    }
    return i;
}

static bool has(const reeve_pattern *pattern, reeve_field field)
{
    return find_step(pattern, field) < pattern->step_count;
}

static const char *missing_variable(const reeve_pattern *pattern)
{
    if (!has(pattern, REEVE_FIELD_ADDRESS) && !has(pattern, REEVE_FIELD_ENDPOINT)) {
        return "$remote_addr";
    }
    if (!has(pattern, REEVE_FIELD_TIME)) {
        return "$time_local, $time_iso8601 or $msec";
    }
    if (!has(pattern, REEVE_FIELD_REQUEST) && !has(pattern, REEVE_FIELD_TARGET) &&
        !has(pattern, REEVE_FIELD_PATH)) {
        return "$request, $request_uri or $uri";
    }
    return has(pattern, REEVE_FIELD_STATUS) ? NULL : "$status";
}

bool reeve_pattern_compile(reeve_pattern *pattern, reeve_span format, reeve_error *error)
{
    char joined[REEVE_PATTERN_TEXT_MAX];
    if (format.length > sizeof joined) {
        return REEVE_FAIL(error, "the format is longer than %zu bytes", sizeof joined);
    }
    reeve_span trimmed = reeve_span_trim(format);
    if (reeve_span_starts(trimmed, REEVE_SPAN("log_format ")) ||
        reeve_span_starts(trimmed, REEVE_SPAN("'"))) {
        format = join_pieces(format, joined);
    }
    memset(pattern, 0, sizeof *pattern);
    size_t used = pattern->opening_length = take_literal(&format, pattern->text);
    while (reeve_scan_byte(&format, '$')) {
        if (pattern->step_count == REEVE_PATTERN_STEPS_MAX) {
            return REEVE_FAIL(error, "the format has more than %d variables",
                              REEVE_PATTERN_STEPS_MAX);
        }
        reeve_pattern_step *step = add_step(pattern, take_name(&format));
        step->start = (uint16_t)used;
        step->length = (uint16_t)take_literal(&format, pattern->text + used);
        used += step->length;
        step->precedes_request = step->field == REEVE_FIELD_USER && step->length == 2 &&
                                 pattern->text[used - 1] == '[' &&
                                 (reeve_span_starts(format, REEVE_SPAN("$time_local] \"")));
    }
    pattern->required_count = pattern->step_count;
    const char *missing = missing_variable(pattern);
    return !missing || REEVE_FAIL(error,
                                  "the format lacks %s; give the text of nginx's log_format in "
                                  "single quotes, or no --format for the usual ones",
                                  missing);
}

void reeve_pattern_relax_after(reeve_pattern *pattern, reeve_field field)
{
    pattern->required_count = find_step(pattern, field) + 1;
}

/* Servers that do not escape quotes leave some inside a value, where no separator follows them. */
static size_t quoted_length(reeve_span line, reeve_span literal)
{
    reeve_span rest = line;
    do {
        reeve_scan_quoted(&rest);
    } while (rest.length > 1 && rest.data[1] != ' ' && literal.length > 1 &&
             rest.data[1] != literal.data[1] && reeve_scan_byte(&rest, '"'));
    return line.length - rest.length;
}

/* Literals are a byte or three, for which memcmp is mostly the cost of its call. */
static bool continues_with(reeve_span line, size_t at, reeve_span literal)
{
    size_t same = 0;
    while (same < literal.length && at + same < line.length &&
           line.data[at + same] == literal.data[same]) {
        same++;
    }
    return same == literal.length;
}

/* nginx writes lists as "a, b", also where spaces separate the fields. */
static size_t plain_length(reeve_span line, reeve_span literal, size_t least)
{
    for (size_t i = literal.data[0] == ' ' ? least : 0; i < line.length; i++) {
        const char *found = memchr(line.data + i, literal.data[0], line.length - i);
        i = found ? (size_t)(found - line.data) : line.length;
        if (!found ||
            (continues_with(line, i, literal) && (i == 0 || found[-1] != ',' || found[0] != ' '))) {
            return i;
        }
    }
    return line.length;
}

/* A client chooses its user name, and can put in it what ends the name, but no bare quote. */
static size_t user_length(reeve_span line, reeve_span literal)
{
    reeve_span rest = reeve_span_after(line, reeve_span_starts(line, REEVE_SPAN("\"\"")) ? 2 : 0);
    reeve_scan_quoted(&rest);
    const char *bracket = memrchr(line.data, '[', line.length - rest.length);
    size_t end = bracket ? (size_t)(bracket - line.data) : 0;
    return end > 0 ? end - 1 : plain_length(line, literal, 0);
}

static size_t value_length(const reeve_pattern_step *step, reeve_span line, reeve_span literal)
{
    if (literal.length == 0) {
        return step->ends_at_path ? plain_length(line, REEVE_SPAN("/"), 0) : line.length;
    }
    if (step->precedes_request) {
        return user_length(line, literal);
    }
    return literal.data[0] == '"' ? quoted_length(line, literal)
                                  : plain_length(line, literal, step->least_length);
}

bool reeve_pattern_match(const reeve_pattern *pattern, reeve_span line, reeve_entry *entry)
{
    if (!reeve_span_starts(line, (reeve_span){pattern->text, pattern->opening_length})) {
        return false;
    }
    line = reeve_span_after(line, pattern->opening_length);
    for (size_t i = 0; i < pattern->step_count; i++) {
        const reeve_pattern_step *step = &pattern->steps[i];
        reeve_span literal = {pattern->text + step->start, step->length};
        size_t length = value_length(step, line, literal);
        if (!reeve_entry_set(entry, step->field, (reeve_span){line.data, length})) {
            return i >= pattern->required_count;
        }
        if (!continues_with(line, length, literal)) {
            return i + 1 >= pattern->required_count;
        }
        line = reeve_span_after(line, length + literal.length);
    }
    return true;
}

#include "logs/entry.h"

#include <ctype.h>

#include "logs/memo.h"
#include "logs/scan.h"
#include "logs/timestamp.h"

enum {
    NUMBER_DIGITS_MAX = 15,
    SIZE_DIGITS_MAX = 12, /* so that sums of sizes cannot overflow */
    METHOD_LENGTH_MAX = 24
};

static bool is_dash(reeve_span value)
{
    return value.length == 1 && value.data[0] == '-';
}

static bool set_text(reeve_span *text, reeve_span value)
{
    *text = value.length == 0 || is_dash(value) ? REEVE_SPAN("") : value;
    return true;
}

static bool set_address(reeve_entry *entry, reeve_span text)
{
    if (reeve_scan_byte(&text, '[')) {
        text = reeve_span_cut(&text, ']');
    }
    reeve_address address;
    if (!reeve_address_parse(text, &address) &&
        !reeve_address_parse(reeve_span_cut(&text, '%'), &address)) {
        return false;
    }
    entry->address = address;
    entry->has_address = true;
    return true;
}

static bool set_endpoint(reeve_entry *entry, reeve_span text)
{
    const char *colon = memrchr(text.data, ':', text.length);
    return colon && set_address(entry, (reeve_span){text.data, (size_t)(colon - text.data)});
}

/* Behind a load balancer, X-Forwarded-For is often logged in the client's place. */
static bool set_last_of_list(reeve_entry *entry, reeve_span list)
{
    const char *comma = memrchr(list.data, ',', list.length);
    size_t length = comma ? (size_t)(comma - list.data) : 0;
    return comma && set_address(entry, reeve_span_trim(reeve_span_after(list, length + 1))) &&
           set_text(&entry->forwarded_for, (reeve_span){list.data, length});
}

static bool set_client(reeve_entry *entry, reeve_span text)
{
    static _Thread_local reeve_memo memo;
    static _Thread_local reeve_address known;
    if (reeve_memo_holds(&memo, text)) {
        entry->address = known;
        entry->has_address = true;
        return true;
    }
    if (!set_address(entry, text)) {
        return set_endpoint(entry, text) || set_last_of_list(entry, text);
    }
    reeve_memo_keep(&memo, text);
    known = entry->address;
    return true;
}

static bool set_time(reeve_entry *entry, reeve_span text)
{
    static _Thread_local reeve_memo memo;
    static _Thread_local reeve_time known;
    if (!reeve_memo_holds(&memo, text)) {
        reeve_memo_keep(&memo, text);
        known = reeve_timestamp_parse(text);
    }
    entry->time = known;
    return known != 0;
}

static bool is_method(reeve_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((text.data[i] < 'A' || text.data[i] > 'Z') && text.data[i] != '-' &&
            text.data[i] != '_') {
            return false;
        }
    }
    return text.length > 1 && text.length <= METHOD_LENGTH_MAX;
}

static bool set_request(reeve_entry *entry, reeve_span line)
{
    reeve_span target = line;
    reeve_span method = reeve_span_cut(&target, ' ');
    if (!is_method(method) || target.length == 0) {
        return set_text(&entry->target, line);
    }
    const char *space = memrchr(target.data, ' ', target.length);
    reeve_span last = reeve_span_after(target, space ? (size_t)(space - target.data) + 1 : 0);
    if (space && reeve_span_starts(last, REEVE_SPAN("HTTP/"))) {
        entry->protocol = last;
        target.length -= last.length + 1;
    }
    entry->method = method;
    entry->target = target;
    return true;
}

static bool is_virtual_host(reeve_span text)
{
    bool qualified = reeve_span_equals(text, REEVE_SPAN("localhost"));
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (!isalnum((unsigned char)byte) && !strchr(".:-_*[]", byte)) {
            return false;
        }
        qualified = qualified || byte == '.' || byte == ':';
    }
    /* Syslog tags end in a colon, and times begin with a year. */
    return qualified && isalnum((unsigned char)text.data[text.length - 1]) &&
           reeve_timestamp_parse(text) == 0;
}

/* The configuration that names them is not in the log, so each is known by its look. */
static bool set_captures(reeve_entry *entry, reeve_span text)
{
    reeve_span_cut(&text, '{');
    for (reeve_span rest = reeve_span_cut(&text, '}'); rest.length > 0;) {
        reeve_span header = reeve_span_cut(&rest, '|');
        reeve_span version = header;
        reeve_span_cut(&version, '/');
        if (reeve_span_starts(header, REEVE_SPAN("http://")) ||
            reeve_span_starts(header, REEVE_SPAN("https://"))) {
            entry->referrer = header;
        } else if (reeve_scan_number(&version, 1) >= 0) {
            entry->agent = header;
        }
    }
    return true;
}

static bool set_status(reeve_entry *entry, reeve_span text)
{
    bool unanswered = is_dash(text) || reeve_span_equals(text, REEVE_SPAN("-1"));
    int64_t status = unanswered ? 0 : reeve_scan_number(&text, 3);
    if (!unanswered && (status < 0 || text.length > 0)) {
        return false;
    }
    entry->status = (unsigned)status;
    entry->has_status = true;
    return true;
}

static bool set_size(reeve_entry *entry, reeve_span text)
{
    reeve_scan_byte(&text, '+');
    entry->size = is_dash(text) ? 0 : reeve_scan_number(&text, SIZE_DIGITS_MAX);
    return entry->size >= 0;
}

static bool set_duration(reeve_entry *entry, reeve_span text, int64_t units_per_second)
{
    int64_t whole = reeve_scan_number(&text, NUMBER_DIGITS_MAX);
    int64_t thousandths = REEVE_MAX(whole, 0) * 1000 + reeve_scan_thousandths(&text);
    /* An exponent is only ever written for less than a millisecond. */
    bool tiny = reeve_scan_byte(&text, 'e');
    entry->duration_ms = tiny ? 0 : (uint32_t)REEVE_MIN(thousandths / units_per_second, REEVE_DAY);
    return true;
}

bool reeve_entry_set(reeve_entry *entry, reeve_field field, reeve_span value)
{
    switch (field) {
    case REEVE_FIELD_TIME:
        return entry->time != 0 || set_time(entry, value);
    case REEVE_FIELD_ADDRESS:
        return set_client(entry, value);
    case REEVE_FIELD_PEER:
        return entry->has_address || set_address(entry, value);
    case REEVE_FIELD_ENDPOINT:
        return entry->has_address || set_endpoint(entry, value);
    case REEVE_FIELD_IDENTITY:
        /* If it is an address, what came before it was a virtual host. */
        return is_dash(value) || !set_address(&(reeve_entry){0}, value);
    case REEVE_FIELD_REQUEST:
        return set_request(entry, value);
    case REEVE_FIELD_METHOD:
        return set_text(&entry->method, value);
    case REEVE_FIELD_TARGET:
        return (value.length == 0 && entry->target.data) || set_text(&entry->target, value);
    case REEVE_FIELD_PATH:
        return entry->target.length > 0 || set_text(&entry->target, value);
    case REEVE_FIELD_QUERY:
        return set_text(&entry->query, value);
    case REEVE_FIELD_PROTOCOL:
        return set_text(&entry->protocol, value);
    case REEVE_FIELD_HOST:
        return entry->host.length > 0 || set_text(&entry->host, value);
    case REEVE_FIELD_VIRTUAL_HOST:
        return is_virtual_host(value) && set_text(&entry->host, value);
    case REEVE_FIELD_AGENT:
        return set_text(&entry->agent, value);
    case REEVE_FIELD_REFERRER:
        return set_text(&entry->referrer, value);
    case REEVE_FIELD_USER:
        return set_text(&entry->user, value);
    case REEVE_FIELD_FORWARDED_FOR:
        return entry->forwarded_for.length > 0 || set_text(&entry->forwarded_for, value);
    case REEVE_FIELD_CAPTURES:
        return set_captures(entry, value);
    case REEVE_FIELD_CONTENT_TYPE:
        return set_text(&entry->content_type, value);
    case REEVE_FIELD_STATUS:
        return set_status(entry, value);
    case REEVE_FIELD_SIZE:
        return set_size(entry, value);
    case REEVE_FIELD_SECONDS:
        return set_duration(entry, value, 1);
    case REEVE_FIELD_MILLISECONDS:
        return set_duration(entry, value, 1000);
    case REEVE_FIELD_NANOSECONDS:
        return set_duration(entry, value, 1000000000);
    case REEVE_FIELD_LOGGER:
        return !reeve_span_starts(value, REEVE_SPAN("http.")) ||
               reeve_span_starts(value, REEVE_SPAN("http.log.access"));
    default:
        return true;
    }
}

#define TEXTS_OF(entry)                                                                          \
    {                                                                                            \
        &(entry)->method, &(entry)->target, &(entry)->query, &(entry)->protocol, &(entry)->host, \
            &(entry)->agent, &(entry)->referrer, &(entry)->user, &(entry)->forwarded_for,        \
            &(entry)->content_type                                                               \
    }

size_t reeve_entry_text_length(const reeve_entry *entry)
{
    const reeve_span *texts[] = TEXTS_OF(entry);
    size_t length = 0;
    for (size_t i = 0; i < REEVE_COUNT(texts); i++) {
        length += texts[i]->length;
    }
    return length;
}

void reeve_entry_copy(const reeve_entry *entry, reeve_entry *copy, char *room)
{
    *copy = *entry;
    reeve_span *texts[] = TEXTS_OF(copy);
    for (size_t i = 0; i < REEVE_COUNT(texts); i++) {
        if (texts[i]->length > 0) {
            texts[i]->data = memcpy(room, texts[i]->data, texts[i]->length);
            room += texts[i]->length;
        } else if (texts[i]->data) {
            texts[i]->data = "";
        }
    }
}

bool reeve_entry_is_complete(const reeve_entry *entry)
{
    return entry->time != 0 && entry->has_address && entry->target.data && entry->has_status;
}

/* What servers call the fields of their logs. */
#include "logs/entry.h"

enum {
    INDEX_SLOTS = 512
};

static const char *const names[] = {
    [REEVE_FIELD_TIME] = "time_local time_iso8601 msec time timestamp @timestamp ts StartUTC date",
    [REEVE_FIELD_ADDRESS] = ("remote_addr client_ip clientip client ip remote_address "
                             "ClientHost c-ip"),
    [REEVE_FIELD_PEER] = "remote_ip",
    [REEVE_FIELD_ENDPOINT] = "remote_endpoint ClientAddr",
    [REEVE_FIELD_IDENTITY] = "remote_identity",
    [REEVE_FIELD_REQUEST] = "request request_line",
    [REEVE_FIELD_METHOD] = "request_method method http_method RequestMethod cs-method",
    [REEVE_FIELD_TARGET] = "request_uri RequestPath",
    [REEVE_FIELD_PATH] = "uri document_uri path url request_path cs-uri-stem",
    [REEVE_FIELD_QUERY] = "args query_string query cs-uri-query",
    [REEVE_FIELD_PROTOCOL] = ("server_protocol protocol proto request_proto RequestProtocol "
                              "cs-version"),
    [REEVE_FIELD_HOST] = "host http_host server_name vhost RequestHost cs-host",
    [REEVE_FIELD_VIRTUAL_HOST] = "virtual_host",
    [REEVE_FIELD_AGENT] = ("http_user_agent user_agent useragent userAgent agent ua User-Agent "
                           "request_User-Agent cs(User-Agent)"),
    [REEVE_FIELD_REFERRER] = ("http_referer http_referrer referer referrer Referer request_Referer "
                              "cs(Referer) cs(Referrer)"),
    [REEVE_FIELD_USER] = "remote_user user_id ClientUsername cs-username",
    [REEVE_FIELD_FORWARDED_FOR] = ("http_x_forwarded_for x_forwarded_for forwarded_for xff "
                                   "http_cf_connecting_ip X-Forwarded-For request_X-Forwarded-For "
                                   "cs(X-Forwarded-For)"),
    [REEVE_FIELD_CAPTURES] = "captured_headers",
    [REEVE_FIELD_CONTENT_TYPE] = "sent_http_content_type Content-Type downstream_Content-Type",
    [REEVE_FIELD_STATUS] = ("status status_code statusCode http_status response response_code "
                            "response_status DownstreamStatus sc-status"),
    [REEVE_FIELD_SIZE] = "body_bytes_sent bytes_sent bytes size DownstreamContentSize sc-bytes",
    [REEVE_FIELD_SECONDS] = "request_time duration",
    [REEVE_FIELD_MILLISECONDS] = "duration_ms time-taken",
    [REEVE_FIELD_NANOSECONDS] = "Duration",
    [REEVE_FIELD_LOGGER] = "logger",
    [REEVE_FIELD_ENVELOPE] = "log message MESSAGE",
    [REEVE_FIELD_FOREIGN] = "upstream backend server destination kubernetes",
};

typedef struct {
    reeve_span name;
    reeve_field field;
} index_slot;

/* JSON logs name every field on every line, so a search through the list would not do. */
static index_slot name_index[INDEX_SLOTS];

static index_slot *slot_for(reeve_span name)
{
    const uint8_t *bytes = (const uint8_t *)name.data;
    size_t slot = name.length * 61 + bytes[0] * 17U + bytes[name.length - 1];
    while (name_index[slot % INDEX_SLOTS].field != REEVE_FIELD_NONE &&
           !reeve_span_equals(name_index[slot % INDEX_SLOTS].name, name)) {
        slot++;
    }
    return &name_index[slot % INDEX_SLOTS];
}

reeve_field reeve_field_named(reeve_span name)
{
    static bool indexed;
    for (reeve_field field = REEVE_FIELD_TIME; !indexed && field < REEVE_COUNT(names); field++) {
        for (reeve_span rest = reeve_span_of(names[field]); rest.length > 0;) {
            reeve_span known = reeve_span_cut(&rest, ' ');
            *slot_for(known) = (index_slot){known, field};
        }
    }
    indexed = true;
    return name.length > 0 ? slot_for(name)->field : REEVE_FIELD_NONE;
}

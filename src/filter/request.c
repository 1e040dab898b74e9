#include "filter/request.h"

typedef enum {
    HOST,
    AGENT,
    ACCEPT,
    ENCODING,
    LANGUAGE,
    CONNECTION,
    REFERER,
    ORIGIN,
    COOKIE,
    AUTHORIZATION,
    CONTENT_TYPE,
    FETCH_SITE,
    FETCH_MODE,
    PURPOSE,
    UPGRADE_INSECURE,
    REQUESTED_WITH,
    PREFLIGHT,
    FORWARDED_FOR,
    FORWARDED_PROTO,
    INCIDENTAL,
    OTHER,
    FIELDS
} field;

/* What a header adds to the shape. Those that vary between one client's requests add nothing. */
typedef enum {
    NOTHING,
    NAME,
    NAME_AND_VALUE
} shape_part;

typedef struct {
    reeve_span name;
    field field;
    shape_part part;
} known_header;

#define KNOWN(name, field, part)              \
    {                                         \
        {name, sizeof(name) - 1}, field, part \
    }
static const known_header known_headers[] = {
    KNOWN("host", HOST, NOTHING),
    KNOWN("user-agent", AGENT, NAME),
    KNOWN("accept", ACCEPT, NAME_AND_VALUE),
    KNOWN("accept-encoding", ENCODING, NAME_AND_VALUE),
    KNOWN("accept-language", LANGUAGE, NAME),
    KNOWN("connection", CONNECTION, NAME_AND_VALUE),
    KNOWN("referer", REFERER, NOTHING),
    KNOWN("cookie", COOKIE, NOTHING),
    KNOWN("sec-fetch-site", FETCH_SITE, NAME),
    KNOWN("sec-fetch-mode", FETCH_MODE, NAME),
    KNOWN("sec-fetch-user", INCIDENTAL, NOTHING),
    KNOWN("upgrade-insecure-requests", UPGRADE_INSECURE, NAME),
    KNOWN("origin", ORIGIN, NOTHING),
    KNOWN("authorization", AUTHORIZATION, NOTHING),
    KNOWN("x-api-key", AUTHORIZATION, NOTHING),
    KNOWN("content-type", CONTENT_TYPE, NAME),
    KNOWN("sec-purpose", PURPOSE, NAME),
    KNOWN("x-requested-with", REQUESTED_WITH, NAME),
    KNOWN("access-control-request-method", PREFLIGHT, NAME),
    KNOWN("x-forwarded-for", FORWARDED_FOR, NOTHING),
    KNOWN("x-forwarded-proto", FORWARDED_PROTO, NAME),
    KNOWN("cache-control", INCIDENTAL, NOTHING),
    KNOWN("pragma", INCIDENTAL, NOTHING),
    KNOWN("if-none-match", INCIDENTAL, NOTHING),
    KNOWN("if-modified-since", INCIDENTAL, NOTHING),
    KNOWN("range", INCIDENTAL, NOTHING),
    KNOWN("if-range", INCIDENTAL, NOTHING),
};
static const known_header other_header = KNOWN("", OTHER, NAME);

static const known_header *identify(const reeve_header *header)
{
    /* Unrolled, this is a switch on the length. */
#pragma GCC unroll 32
    for (size_t i = 0; i < REEVE_COUNT(known_headers); i++) {
        if (reeve_header_is(header, known_headers[i].name)) {
            return &known_headers[i];
        }
    }
    return &other_header;
}

static void collect(const reeve_request *request, reeve_span fields[FIELDS],
                    reeve_shape_text *shape, reeve_reading *reading)
{
    for (size_t i = 0; i < request->header_count; i++) {
        const reeve_header *header = &request->headers[i];
        const known_header *known = identify(header);
        fields[known->field] = header->value;
        if (known->field == COOKIE && reading->cookie_count < REEVE_COOKIE_HEADERS_MAX) {
            reading->cookies[reading->cookie_count++] = header->value;
        }
        if (known->part != NOTHING) {
            reeve_shape_append(shape, header->name);
        }
        if (known->part == NAME_AND_VALUE) {
            reeve_shape_append(shape, header->value);
        }
    }
}

/* Robots that borrow the browsers' prefix say so with "compatible" or a link to their owner. */
static bool names_robot(reeve_span agent)
{
    return reeve_span_contains(agent, REEVE_SPAN("compatible")) ||
           reeve_span_contains(agent, REEVE_SPAN("://"));
}

static bool names_browser(reeve_span agent)
{
    return reeve_span_starts(agent, REEVE_SPAN("Mozilla/")) && !names_robot(agent);
}

reeve_span reeve_url_authority(reeve_span url)
{
    reeve_span_cut(&url, '/');
    reeve_span_cut(&url, '/');
    return reeve_span_cut(&url, '/');
}

static reeve_referrer referrer_kind(const reeve_span fields[FIELDS])
{
    reeve_span source = fields[REFERER].length > 0 ? fields[REFERER] : fields[ORIGIN];
    if (source.length == 0) {
        return REEVE_REFERRER_NONE;
    }
    bool own = reeve_span_equals_caseless(reeve_url_authority(source), fields[HOST]) ||
               reeve_span_starts(fields[FETCH_SITE], REEVE_SPAN("same-"));
    return own ? REEVE_REFERRER_OWN : REEVE_REFERRER_FOREIGN;
}

static bool is_navigation(const reeve_span fields[FIELDS], reeve_referrer referrer)
{
    if (!reeve_span_starts(fields[ACCEPT], REEVE_SPAN("text/html")) || fields[PURPOSE].length > 0) {
        return false;
    }
    if (fields[UPGRADE_INSECURE].length > 0) {
        return true;
    }
    if (fields[FETCH_MODE].length > 0) {
        return reeve_span_equals(fields[FETCH_MODE], REEVE_SPAN("navigate"));
    }
    /* Over plain HTTP, only the browser's full list of types tells a link from a script's call. */
    return !reeve_span_equals(fields[REQUESTED_WITH], REEVE_SPAN("XMLHttpRequest")) &&
           (referrer != REEVE_REFERRER_OWN ||
            reeve_span_contains(fields[ACCEPT], REEVE_SPAN("application/xml")));
}

static bool only_reads(reeve_span method)
{
    static const char *const methods[] = {"GET", "HEAD", "OPTIONS", "PROPFIND", "REPORT"};
    for (size_t i = 0; i < REEVE_COUNT(methods); i++) {
        if (reeve_span_equals(method, reeve_span_of(methods[i]))) {
            return true;
        }
    }
    return false;
}

static reeve_kind request_kind(const reeve_request *request, const reeve_span fields[FIELDS],
                               bool claims_browser, reeve_referrer referrer)
{
    bool reads = only_reads(request->method);
    if (claims_browser && is_navigation(fields, referrer)) {
        return reads ? REEVE_KIND_NAVIGATION : REEVE_KIND_FORM;
    }
    bool from_page = fields[FETCH_SITE].length > 0 ||
                     (referrer != REEVE_REFERRER_NONE && fields[LANGUAGE].length > 0);
    if (claims_browser && from_page) {
        return reads ? REEVE_KIND_FETCH : REEVE_KIND_SAVE;
    }
    return reads ? REEVE_KIND_READ : REEVE_KIND_WRITE;
}

static uint8_t browser_fit(const reeve_request *request, const reeve_span fields[FIELDS],
                           bool claims_browser)
{
    bool preflight =
        fields[PREFLIGHT].length > 0 && reeve_span_equals(request->method, REEVE_SPAN("OPTIONS"));
    return (uint8_t)((claims_browser ? REEVE_FIT_NAME : 0) |
                     (fields[LANGUAGE].length > 1 ? REEVE_FIT_LANGUAGE : 0) |
                     (reeve_span_starts(fields[ENCODING], REEVE_SPAN("gzip,")) ? REEVE_FIT_ENCODING
                                                                               : 0) |
                     (fields[FETCH_SITE].length > 0 ? REEVE_FIT_METADATA : 0) |
                     (preflight ? REEVE_FIT_PREFLIGHT : 0));
}

/* Had nginx trusted the proxy, the address would be one of those that the proxy listed. */
static bool ignores_proxy(reeve_span forwarded_for, const reeve_address *address)
{
    for (reeve_span rest = forwarded_for; rest.length > 0;) {
        reeve_address listed;
        if (reeve_address_parse(reeve_span_trim(reeve_span_cut(&rest, ',')), &listed) &&
            memcmp(&listed, address, sizeof listed) == 0) {
            return false;
        }
    }
    return forwarded_for.length > 0;
}

static void read_provenance(const reeve_span fields[FIELDS], reeve_referrer referrer,
                            reeve_reading *reading)
{
    if (fields[FETCH_SITE].length > 0) {
        reading->same_origin = reeve_span_equals(fields[FETCH_SITE], REEVE_SPAN("same-origin"));
        reading->induced =
            !reading->same_origin && !reeve_span_equals(fields[FETCH_SITE], REEVE_SPAN("none"));
        return;
    }
    reading->same_origin =
        fields[HOST].length > 0 &&
        reeve_span_equals_caseless(reeve_url_authority(fields[ORIGIN]), fields[HOST]);
    /* A page can hide its address, but its images still ask for images. */
    bool unsigned_image =
        referrer == REEVE_REFERRER_NONE && reeve_span_starts(fields[ACCEPT], REEVE_SPAN("image/"));
    reading->induced =
        reading->claims_browser && (referrer == REEVE_REFERRER_FOREIGN || unsigned_image);
}

void reeve_request_read(const reeve_request *request, const reeve_key *key, reeve_shapes *shapes,
                        reeve_context *context, reeve_reading *reading)
{
    reeve_span fields[FIELDS] = {0};
    reeve_shape_text shape;
    shape.length = 0;
    *reading = (reeve_reading){0};
    collect(request, fields, &shape, reading);
    reading->host = fields[HOST];
    reading->agent = fields[AGENT];
    reading->origin = fields[ORIGIN];
    reading->credentials = fields[AUTHORIZATION];
    reading->content_type = fields[CONTENT_TYPE];
    /* Believed from anyone, as a false claim only makes the claimant's own cookie stricter. */
    reading->secure =
        request->encrypted || reeve_span_equals(fields[FORWARDED_PROTO], REEVE_SPAN("https"));
    reading->claims_browser = fields[FETCH_SITE].length > 0 || names_browser(fields[AGENT]);
    reading->reads_pages = reeve_span_equals(request->method, REEVE_SPAN("GET")) &&
                           fields[LANGUAGE].length > 0 && fields[FETCH_MODE].length == 0 &&
                           reeve_span_starts(fields[ACCEPT], REEVE_SPAN("text/html")) &&
                           !reading->claims_browser && !names_robot(fields[AGENT]);
    reeve_referrer referrer = referrer_kind(fields);
    read_provenance(fields, referrer, reading);

    uint64_t shape_hash = reeve_shapes_hash(shapes, key, &shape);
    uint64_t query_hash = request->query.length > 0 ? reeve_hash_span(key, request->query) : 0;
    *context = (reeve_context){
        .address = request->address,
        .shape = (uint32_t)reeve_hash_mix(shape_hash, request->http_version),
        .language = (uint32_t)reeve_hash_span(key, fields[LANGUAGE]),
        .target = (uint32_t)reeve_hash_mix(reeve_hash_span(key, request->path), query_hash),
        .kind = (uint8_t)request_kind(request, fields, reading->claims_browser, referrer),
        .referrer = (uint8_t)referrer,
        .fit = browser_fit(request, fields, reading->claims_browser),
        .has_cookies = reading->cookie_count > 0,
        .has_query = request->query.length > 0,
        .has_credentials = fields[AUTHORIZATION].length > 0,
        .forwarded = ignores_proxy(fields[FORWARDED_FOR], &request->address),
        .observed = request->observe,
    };
    reeve_span_copy(request->site, context->site, sizeof context->site);
    reeve_span_copy(request->method, context->method, sizeof context->method);
    reeve_span_copy(request->path, context->path, sizeof context->path);
    reeve_span_copy(fields[AGENT], context->agent, sizeof context->agent);
}

bool reeve_reading_next_cookie(const reeve_reading *reading, reeve_cookie_cursor *cursor,
                               reeve_span *pair)
{
    while (cursor->rest.length == 0) {
        if (cursor->next_header == reading->cookie_count) {
            return false;
        }
        cursor->rest = reading->cookies[cursor->next_header++];
    }
    *pair = reeve_span_trim(reeve_span_cut(&cursor->rest, ';'));
    return true;
}

#include "logs/exchange.h"

#include "logs/escapes.h"
#include "logs/url.h"

#define UNKNOWN_HOST "site"

enum {
    NGINX_HUNG_UP = 444,
    OTHER_FAULT = 422
};

static void add_header(reeve_exchange *exchange, reeve_span name, reeve_span value)
{
    if (value.length > 0) {
        exchange->headers[exchange->request.header_count++] = (reeve_header){name, value};
    }
}

#define ADD(name, value) add_header(exchange, REEVE_SPAN(name), value)

static void add_browser_headers(const reeve_entry *entry, const reeve_clues *clues,
                                reeve_exchange *exchange)
{
    bool navigates = clues->content == REEVE_CONTENT_PAGE || clues->content == REEVE_CONTENT_FILE ||
                     clues->typed;
    ADD("Accept", navigates                               ? REEVE_SPAN("text/html,application/xml")
                  : clues->content == REEVE_CONTENT_MEDIA ? REEVE_SPAN("image/*")
                                                          : REEVE_SPAN("*/*"));
    ADD("Accept-Encoding", REEVE_SPAN("gzip, br"));
    ADD("Accept-Language", REEVE_SPAN("und"));
    ADD("Access-Control-Request-Method", clues->preflight ? REEVE_SPAN("GET") : REEVE_SPAN(""));
    /* Only browsers send it, so it does what the agent would have. */
    if (!entry->agent.data) {
        ADD("Sec-Fetch-Site",
            clues->from_own_page ? REEVE_SPAN("same-origin") : REEVE_SPAN("none"));
    }
}

static void add_headers(const reeve_entry *entry, const reeve_clues *clues,
                        reeve_exchange *exchange)
{
    ADD("Host", clues->from_own_page && entry->referrer.data ? reeve_url_authority(entry->referrer)
                                                             : REEVE_SPAN(UNKNOWN_HOST));
    ADD("User-Agent", entry->agent);
    if (clues->browser) {
        add_browser_headers(entry, clues, exchange);
    }
    ADD("Referer", clues->from_own_page && !entry->referrer.data
                       ? REEVE_SPAN("http://" UNKNOWN_HOST "/")
                       : entry->referrer);
    if (clues->writes) {
        ADD("Content-Type", clues->content == REEVE_CONTENT_PAGE
                                ? REEVE_SPAN("application/x-www-form-urlencoded")
                                : REEVE_SPAN("application/octet-stream"));
    }
    if (entry->user.length > 0) {
        exchange->password = clues->password;
        ADD("Authorization",
            ((reeve_span){(const char *)&exchange->password, sizeof exchange->password}));
    }
}

static void read_request_line(reeve_rebuilder *rebuilder, const reeve_entry *entry,
                              reeve_request *request)
{
    reeve_span target = entry->target;
    if (!reeve_span_starts(target, REEVE_SPAN("/"))) {
        reeve_url_take_authority(&target);
    }
    reeve_span query = target;
    reeve_span path = reeve_span_cut(&query, '?');
    bool plain =
        !memchr(path.data, '%', path.length) && !reeve_span_contains(path, REEVE_SPAN("//"));
    reeve_span version = reeve_span_after(entry->protocol, sizeof "HTTP/" - 1);
    *request = (reeve_request){
        .address = entry->address,
        .method = entry->method.length > 0 ? entry->method : REEVE_SPAN("GET"),
        .target = target,
        .path = plain ? path : reeve_unescape_path(path, rebuilder->path),
        .query = query.length > 0 ? query : entry->query,
        .body_length = -1,
        .http_version = reeve_span_starts(version, REEVE_SPAN("2"))     ? 2000
                        : reeve_span_starts(version, REEVE_SPAN("3"))   ? 3000
                        : reeve_span_equals(version, REEVE_SPAN("1.0")) ? 1000
                                                                        : 1001,
        .observe = true,
    };
}

static unsigned telling_status(const reeve_entry *entry, const reeve_clues *clues)
{
    /* A refused call with no user and no sign of a password is a fault, but need not be a guess. */
    if (entry->status == 401 && clues->writes && clues->content == REEVE_CONTENT_DATA &&
        entry->user.length == 0) {
        return OTHER_FAULT;
    }
    return entry->status == NGINX_HUNG_UP ? 403 : entry->status;
}

static reeve_response rebuild_response(const reeve_entry *entry, const reeve_clues *clues)
{
    static const char *const types[REEVE_CONTENTS] = {"text/html", "text/css", "image/png",
                                                      "application/json", "application/zip"};
    reeve_content content = clues->content;
    return (reeve_response){
        .status = telling_status(entry, clues),
        .content_type =
            entry->content_type.length > 0 ? entry->content_type : reeve_span_of(types[content]),
        .length = entry->size > 0 || clues->writes ? entry->size : -1,
        .has_modification_time = content == REEVE_CONTENT_FILE,
        .origin_ms = entry->duration_ms,
    };
}

void reeve_exchange_rebuild(reeve_rebuilder *rebuilder, const reeve_entry *entry, reeve_time now,
                            reeve_exchange *exchange)
{
    reeve_request *request = &exchange->request;
    read_request_line(rebuilder, entry, request);
    request->headers = exchange->headers;
    reeve_clues clues = reeve_clues_gather(rebuilder->habits, entry, request, now);
    add_headers(entry, &clues, exchange);
    exchange->response = rebuild_response(entry, &clues);
    /* Where a redirect leads is not logged. Feeds move one by one, so not all to one place. */
    if (clues.feed && entry->status / 100 == 3) {
        exchange->location =
            (reeve_header){REEVE_SPAN("Location"), reeve_span_after(request->path, 1)};
        exchange->response.headers = &exchange->location;
        exchange->response.header_count = 1;
    }
    /* Browsers open spare connections and close them unused. */
    exchange->telling = entry->target.length > 0;
    exchange->shows_agent = entry->agent.data != NULL;
    exchange->shows_assets = clues.site_shows_assets;
}

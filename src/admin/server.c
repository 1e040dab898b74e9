#include "admin/server.h"

#include <event2/bufferevent.h>
#include <event2/keyvalq_struct.h>
#include <stdlib.h>

#include "admin/api.h"
#include "admin/connections.h"
#include "admin/guard.h"
#include "admin/metrics.h"
#include "base/asset.h"
#include "store/state.h"
#include "system/json.h"
#include "system/memory.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    HEADERS_SIZE_MAX = 32768, /* a browser adds the cookies of every other port of the host */
    BODY_SIZE_MAX = 4096,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403
};

struct reeve_admin {
    reeve_admin_options daemon;
    struct evhttp *http;
    reeve_guard guard;
    char token[REEVE_ADMIN_TOKEN_LENGTH + 1];
    bool token_is_stale; /* it has not been read since the last tick */
    reeve_connections connections;
};

static void reply(struct evhttp_request *request, int status, const char *type)
{
    static const char *const always[][2] = {
        {"Cache-Control", "no-store"},
        {"Connection", "close"},
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; "
                                    "frame-ancestors 'none'; object-src 'none'; "
                                    "require-trusted-types-for 'script'; trusted-types 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
    };
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    evhttp_add_header(headers, "Content-Type", type);
    for (size_t i = 0; i < REEVE_COUNT(always); i++) {
        evhttp_add_header(headers, always[i][0], always[i][1]);
    }
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) {
        evbuffer_drain(body, evbuffer_get_length(body));
    }
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    evhttp_send_reply(request, status, NULL, NULL);
    /* libevent would drop the rest of the answer when a client closes its own direction. */
    bufferevent_disable(evhttp_connection_get_bufferevent(connection), EV_READ);
}

static void reply_line(struct evhttp_request *request, int status, const char *line)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", line);
    reply(request, status, PLAIN_TEXT);
}

static void ask_for_token(struct evhttp_request *request)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate", "Bearer");
    reply_line(request, HTTP_UNAUTHORIZED,
               "This needs the admin token. `portreeve dashboard` prints a link that has it.");
}

static void serve_health(const reeve_admin *admin, struct evhttp_request *request)
{
    json_t *status = admin->daemon.status(admin->daemon.user, "");
    bool healthy = json_is_true(json_object_get(status, "healthy"));
    json_decref(status);
    reply_line(request, healthy ? HTTP_OK : HTTP_SERVUNAVAIL,
               healthy ? "ok" : "The daemon cannot publish or save; `portreeve status` says why.");
}

static void serve_metrics(const reeve_admin *admin, struct evhttp_request *request)
{
    json_t *status = admin->daemon.status(admin->daemon.user, "");
    reeve_metrics_write(status, evhttp_request_get_output_buffer(request));
    json_decref(status);
    reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

static int append(const char *bytes, size_t size, void *buffer)
{
    return evbuffer_add(buffer, bytes, size);
}

static void serve_api(const reeve_admin *admin, struct evhttp_request *request, const char *name,
                      const struct evkeyvalq *query)
{
    if (reeve_guard_is_cross_site(request)) {
        reply_line(request, HTTP_FORBIDDEN, "Another site's page may not use this.");
        return;
    }
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    const char *body = (const char *)evbuffer_pullup(input, -1);
    reeve_api_call call = {&admin->daemon,
                           name,
                           evhttp_request_get_command(request) == EVHTTP_REQ_POST,
                           query,
                           {body ? body : "", evbuffer_get_length(input)}};
    json_t *answer;
    int status = reeve_api_answer(&call, &answer);
    json_dump_callback(answer, append, evhttp_request_get_output_buffer(request),
                       JSON_COMPACT | JSON_REAL_PRECISION(REEVE_JSON_DIGITS));
    json_decref(answer);
    reply(request, status, "application/json");
}

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < REEVE_COUNT(types); i++) {
        if (strcmp(ending, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return PLAIN_TEXT;
}

static void serve_file(struct evhttp_request *request, const char *name)
{
    const reeve_asset *file = reeve_asset_find(reeve_assets_dashboard, *name ? name : "index.html");
    if (!file) {
        reply_line(request, HTTP_NOTFOUND, "There is no such page.");
        return;
    }
    evbuffer_add(evhttp_request_get_output_buffer(request), file->content.data,
                 file->content.length);
    reply(request, HTTP_OK, type_of(file->name));
}

/* A store that cannot be read leaves the token as it was. */
static void follow_token(reeve_admin *admin)
{
    char token[sizeof admin->token];
    reeve_error ignored;
    if (admin->token_is_stale &&
        reeve_state_admin_token(admin->daemon.store(admin->daemon.user), token, &ignored)) {
        memcpy(admin->token, token, sizeof token);
        admin->guard = reeve_guard_make(admin->token, admin->daemon.listener);
    }
    admin->token_is_stale = false;
}

static void route(const reeve_admin *admin, struct evhttp_request *request, const char *name,
                  const struct evkeyvalq *query)
{
    bool is_api = reeve_span_starts(reeve_span_of(name), REEVE_SPAN("api/"));
    bool is_health = strcmp(name, "healthz") == 0;
    bool is_metrics = strcmp(name, "metrics") == 0;
    bool admitted = is_api ? reeve_guard_has_token(&admin->guard, request)
                           : is_health || is_metrics ||
                                 reeve_guard_opens_files(&admin->guard, request,
                                                         evhttp_find_header(query, "token"));
    if (!admitted) {
        ask_for_token(request);
    } else if (!reeve_guard_trusts_host(&admin->guard, request)) {
        reply_line(request, HTTP_FORBIDDEN,
                   "Address this listener by its IP address or as localhost.");
    } else if (is_api) {
        serve_api(admin, request, name + strlen("api/"), query);
    } else if (is_health) {
        serve_health(admin, request);
    } else if (is_metrics) {
        serve_metrics(admin, request);
    } else {
        serve_file(request, name);
    }
}

static void on_request(struct evhttp_request *request, void *admin)
{
    const struct evhttp_uri *target = evhttp_request_get_evhttp_uri(request);
    const char *path = evhttp_uri_get_path(target);
    const char *query_text = evhttp_uri_get_query(target);
    struct evkeyvalq query;
    if (evhttp_parse_query_str(query_text ? query_text : "", &query) != 0) {
        reply_line(request, HTTP_BADREQUEST, "Each part of the query must be NAME=VALUE.");
        return;
    }
    follow_token(admin);
    route(admin, request, path && *path == '/' ? path + 1 : "", &query);
    evhttp_clear_headers(&query);
}

reeve_admin *reeve_admin_new(const reeve_admin_options *options)
{
    reeve_admin *admin = reeve_allocate(sizeof *admin);
    admin->daemon = *options;
    admin->guard = reeve_guard_make(options->token, options->listener);
    admin->http = evhttp_new(options->events);
    evhttp_set_allowed_methods(admin->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(admin->http, HEADERS_SIZE_MAX);
    evhttp_set_max_body_size(admin->http, BODY_SIZE_MAX);
    evhttp_set_gencb(admin->http, on_request, admin);
    reeve_connections_watch(&admin->connections, options->events, admin->http, options->listener);
    return admin;
}

void reeve_admin_free(reeve_admin *admin)
{
    if (admin) {
        reeve_connections_free(&admin->connections);
        evhttp_free(admin->http);
    }
    free(admin);
}

void reeve_admin_tick(reeve_admin *admin)
{
    admin->token_is_stale = true;
    reeve_connections_tick(&admin->connections);
}

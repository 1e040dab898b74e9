/*
 * Forward-auth: a front end describes a request in X-Forwarded-* headers, serves it on a 2xx, and
 * passes any other answer on to the visitor. The site's own response never comes here.
 */
#include "nginx/module.h"

/* Has nginx decode and normalise the target as it would one of its own, into `parsed`. */
static bool parse_target(const ngx_http_request_t *r, reeve_span target, ngx_http_request_t *parsed)
{
    *parsed = (ngx_http_request_t){
        .connection = r->connection,
        .pool = r->pool,
        .loc_conf = r->loc_conf,
        .uri_start = (u_char *)target.data,
        .uri_end = (u_char *)target.data + target.length,
        .uri.data = ngx_pnalloc(r->pool, target.length + 1),
    };
    if (target.length == 0 || !parsed->uri.data || ngx_http_parse_uri(parsed) != NGX_OK ||
        ngx_http_parse_complex_uri(parsed, 1) != NGX_OK) {
        return false;
    }
    if (parsed->args_start) {
        parsed->args = (ngx_str_t){parsed->uri_end - parsed->args_start, parsed->args_start};
    }
    return true;
}

static ngx_int_t describe_held_request(const ngx_http_request_t *r, reeve_exchange *exchange,
                                       ngx_http_request_t *parsed)
{
    reeve_request *request = &exchange->request;
    reeve_span host = reeve_exchange_header(exchange, REEVE_SPAN("x-forwarded-host"));
    request->method = reeve_exchange_header(exchange, REEVE_SPAN("x-forwarded-method"));
    request->target = reeve_exchange_header(exchange, REEVE_SPAN("x-forwarded-uri"));
    if (host.length == 0 || request->method.length == 0 || request->target.length == 0) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "portreeve: forward-auth needs X-Forwarded-Host, -Method and -Uri; send "
                      "only the front end's questions and " REEVE_OWN_PATHS " here");
        return NGX_HTTP_BAD_REQUEST;
    }
    if (!parse_target(r, request->target, parsed)) {
        return NGX_HTTP_BAD_REQUEST;
    }
    reeve_exchange_set_host(exchange, host);
    request->path = reeve_span_of_ngx(parsed->uri);
    request->query = reeve_span_of_ngx(parsed->args);
    request->body_length = -1;
    /* The 2xx of one of the filter's own URLs would be taken for leave to serve the request. */
    return reeve_path_is_own(request->path) ? NGX_HTTP_NOT_FOUND : NGX_OK;
}

/* Stands in for the site's response with the mildest one that such a request usually gets. */
static void presume_response(reeve_exchange *exchange, ngx_http_request_t *parsed)
{
    /* A policy that admits no image: nothing here can put the beacon into the real response. */
    const reeve_header no_beacon = {REEVE_SPAN("content-security-policy"),
                                    REEVE_SPAN("img-src 'none'")};
    reeve_response response = {
        .status = NGX_HTTP_OK, .length = -1, .headers = &no_beacon, .header_count = 1};
    const ngx_http_core_loc_conf_t *core =
        ngx_http_get_module_loc_conf(parsed, ngx_http_core_module);
    reeve_kind kind = exchange->decision.context.kind;
    if (reeve_kind_writes(kind)) {
        response.status = kind == REEVE_KIND_FORM ? NGX_HTTP_SEE_OTHER : NGX_HTTP_ACCEPTED;
    } else if (kind == REEVE_KIND_NAVIGATION) {
        response.content_type = REEVE_SPAN("text/html");
    } else if (ngx_http_set_content_type(parsed) == NGX_OK &&
               parsed->headers_out.content_type.data != core->default_type.data) {
        response.content_type = reeve_span_of_ngx(parsed->headers_out.content_type);
        response.has_modification_time = true;
    }
    reeve_filter_see_response(reeve_worker_filter, &exchange->request, &exchange->decision,
                              &response, reeve_nginx_now());
}

/* Traefik would resolve a relative redirect against the address that it asked. */
static reeve_span origin_of(const ngx_http_request_t *r, const reeve_exchange *exchange)
{
    ngx_str_t host = reeve_ngx_of_span(exchange->host->value);
    u_char *origin = ngx_pnalloc(r->pool, sizeof "https://" + host.len);
    if (!origin) {
        return REEVE_SPAN("");
    }
    const u_char *end =
        ngx_sprintf(origin, "%s://%V", exchange->decision.reading.secure ? "https" : "http", &host);
    return (reeve_span){(const char *)origin, (size_t)(end - origin)};
}

ngx_int_t reeve_forward_auth_answer(ngx_http_request_t *r, reeve_exchange *exchange)
{
    const reeve_location_conf *conf = ngx_http_get_module_loc_conf(r, ngx_http_portreeve_module);
    /* No `error_page` may turn a refusal into a 2xx. */
    r->error_page = 1;
    ngx_http_request_t parsed;
    ngx_int_t result = describe_held_request(r, exchange, &parsed);
    if (result != NGX_OK) {
        return result;
    }
    if (conf->mode != REEVE_MODE_OFF && reeve_exchange_decide(r)) {
        if (exchange->decision.delay > 0) {
            return NGX_BUSY;
        }
        if (exchange->decision.action != REEVE_ACTION_PROCEED) {
            return reeve_nginx_send_answer(r, exchange, origin_of(r, exchange));
        }
        presume_response(exchange, &parsed);
    }
    return NGX_HTTP_NO_CONTENT;
}

/* Where nginx calls the module: before a request is served, and when it is answered. */
#include "nginx/module.h"

#include "filter/answer.h"

enum {
    USUAL_ANSWER_BYTES = 2048
};

static ngx_http_output_header_filter_pt next_header_filter;

static ngx_str_t ngx_of(reeve_span span)
{
    return (ngx_str_t){span.length, (u_char *)span.data};
}

static bool add_header(ngx_http_request_t *r, reeve_header header)
{
    ngx_table_elt_t *added = ngx_list_push(&r->headers_out.headers);
    if (added) {
        *added =
            (ngx_table_elt_t){.hash = 1, .key = ngx_of(header.name), .value = ngx_of(header.value)};
    }
    return added != NULL;
}

static bool build_answer(ngx_http_request_t *r, const reeve_exchange *exchange,
                         reeve_answer *answer)
{
    for (size_t capacity = USUAL_ANSWER_BYTES;;) {
        char *buffer = ngx_pnalloc(r->pool, capacity);
        if (!buffer) {
            return false;
        }
        size_t needed = reeve_answer_build(reeve_worker_filter, &exchange->request,
                                           &exchange->decision, buffer, capacity, answer);
        if (needed <= capacity) {
            return true;
        }
        capacity = needed;
    }
}

static ngx_int_t send_answer(ngx_http_request_t *r, const reeve_exchange *exchange)
{
    ngx_int_t result = ngx_http_discard_request_body(r);
    if (result != NGX_OK) {
        return result;
    }
    reeve_answer answer;
    ngx_buf_t *body = ngx_calloc_buf(r->pool);
    if (!body || !build_answer(r, exchange, &answer)) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }
    for (size_t i = 0; i < answer.header_count; i++) {
        if (!add_header(r, answer.headers[i])) {
            return NGX_HTTP_INTERNAL_SERVER_ERROR;
        }
    }
    r->err_status = 0;
    r->disable_not_modified = 1;
    r->headers_out.status = answer.status;
    r->headers_out.content_type = ngx_of(answer.content_type);
    r->headers_out.content_type_len =
        strcspn(answer.content_type.length > 0 ? answer.content_type.data : "", ";");
    r->headers_out.content_length_n = (off_t)answer.body.length;
    result = ngx_http_send_header(r);
    if (result == NGX_ERROR || result > NGX_OK || r->header_only) {
        return result;
    }
    body->pos = (u_char *)answer.body.data;
    body->last = answer.body.length > 0 ? body->pos + answer.body.length : body->pos;
    body->memory = answer.body.length > 0;
    body->last_buf = 1;
    return ngx_http_output_filter(r, &(ngx_chain_t){body, NULL});
}

static ngx_int_t enforce(ngx_http_request_t *r)
{
    reeve_exchange *exchange = r == r->main ? reeve_exchange_decide(r) : NULL;
    if (!exchange || exchange->enforced) {
        return NGX_DECLINED;
    }
    exchange->enforced = true;
    if (exchange->decision.action == REEVE_ACTION_PROCEED) {
        return NGX_DECLINED;
    }
    /* Returning the status instead would let `error_page` turn a refusal into a 200. */
    ngx_http_finalize_request(r, send_answer(r, exchange));
    return NGX_DONE;
}

/* The filter's own URLs work wherever the server uses it, whichever location they would match. */
static ngx_int_t handle_own_paths(ngx_http_request_t *r)
{
    const reeve_server_conf *server = ngx_http_get_module_srv_conf(r, ngx_http_portreeve_module);
    bool own =
        server->used && reeve_span_starts(reeve_span_of_ngx(r->uri), REEVE_SPAN(REEVE_OWN_PATHS));
    return own ? enforce(r) : NGX_DECLINED;
}

static ngx_int_t handle_request(ngx_http_request_t *r)
{
    const reeve_location_conf *conf = ngx_http_get_module_loc_conf(r, ngx_http_portreeve_module);
    if (conf->mode == REEVE_MODE_OBSERVE && r == r->main) {
        reeve_exchange_decide(r);
    }
    return conf->mode == REEVE_MODE_ON ? enforce(r) : NGX_DECLINED;
}

static void limit_bandwidth(ngx_http_request_t *r, size_t bytes_per_second)
{
    if (r->limit_rate_set && r->limit_rate != 0 && r->limit_rate < bytes_per_second) {
        return;
    }
    r->limit_rate = bytes_per_second;
    r->limit_rate_set = 1;
    /* nginx limits only buffered answers. One of known length is no stream, so it can be buffered.
     */
    if (r->upstream && r->upstream->pipe && !r->cache && r->headers_out.content_length_n > 0) {
        r->upstream->buffering = 1;
    }
}

static ngx_int_t filter_headers(ngx_http_request_t *r)
{
    reeve_exchange *exchange = r == r->main ? reeve_exchange_find(r) : NULL;
    if (exchange && exchange->decision.bytes_per_second > 0) {
        limit_bandwidth(r, exchange->decision.bytes_per_second);
    }
    if (exchange && reeve_exchange_see_response(exchange, r, r->headers_out.status) &&
        !add_header(r, (reeve_header){REEVE_SPAN("Link"), REEVE_SPAN(REEVE_BEACON_LINK)})) {
        return NGX_ERROR;
    }
    return next_header_filter(r);
}

/* A client that leaves before its answer has cost the site all the same. */
static ngx_int_t note_abandoned(ngx_http_request_t *r)
{
    reeve_exchange *exchange = r == r->main ? reeve_exchange_find(r) : NULL;
    if (exchange) {
        reeve_exchange_see_response(exchange, r, NGX_HTTP_CLIENT_CLOSED_REQUEST);
    }
    return NGX_OK;
}

ngx_int_t reeve_handlers_install(ngx_conf_t *cf)
{
    /* Any `return` goes round the access phases, so the filter acts in the rewrite phase. */
    static const struct {
        ngx_http_phases phase;
        ngx_http_handler_pt handler;
    } handlers[] = {{NGX_HTTP_SERVER_REWRITE_PHASE, handle_own_paths},
                    {NGX_HTTP_REWRITE_PHASE, handle_request},
                    {NGX_HTTP_LOG_PHASE, note_abandoned}};
    ngx_http_core_main_conf_t *core = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    for (size_t i = 0; i < REEVE_COUNT(handlers); i++) {
        ngx_http_handler_pt *place = ngx_array_push(&core->phases[handlers[i].phase].handlers);
        if (!place) {
            return NGX_ERROR;
        }
        *place = handlers[i].handler;
    }
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = filter_headers;
    return NGX_OK;
}

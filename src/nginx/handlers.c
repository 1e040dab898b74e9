/* Where nginx calls the module: before a request is served, and when it is answered. */
#include "nginx/module.h"

static ngx_http_output_header_filter_pt next_header_filter;

static void end_delay(ngx_http_request_t *r)
{
    if (!r->connection->write->delayed) {
        r->write_event_handler = ngx_http_core_run_phases;
        ngx_http_core_run_phases(r);
    } else if (ngx_handle_write_event(r->connection->write, 0) != NGX_OK) {
        ngx_http_finalize_request(r, NGX_HTTP_INTERNAL_SERVER_ERROR);
    }
}

/* As limit_req delays a request, but too briefly to watch for a client that leaves. The phase's
 * handler is then called again. */
static ngx_int_t begin_delay(ngx_http_request_t *r, reeve_decision *decision)
{
    r->write_event_handler = end_delay;
    r->connection->write->delayed = 1;
    ngx_add_timer(r->connection->write, (ngx_msec_t)decision->delay);
    decision->delay = 0;
    return NGX_DONE;
}

static ngx_int_t enforce(ngx_http_request_t *r)
{
    reeve_exchange *exchange = r == r->main ? reeve_exchange_decide(r) : NULL;
    if (!exchange || exchange->enforced) {
        return NGX_DECLINED;
    }
    if (exchange->decision.delay > 0) {
        return begin_delay(r, &exchange->decision);
    }
    exchange->enforced = true;
    if (exchange->decision.action == REEVE_ACTION_PROCEED) {
        return NGX_DECLINED;
    }
    /* Returning the status instead would let `error_page` turn a refusal into a 200. */
    ngx_http_finalize_request(r, reeve_nginx_send_answer(r, exchange, REEVE_SPAN("")));
    return NGX_DONE;
}

/* The filter's own URLs work wherever the server uses it, whichever location they would match. */
static ngx_int_t handle_arrival(ngx_http_request_t *r)
{
    const reeve_server_conf *server = ngx_http_get_module_srv_conf(r, ngx_http_portreeve_module);
    bool arrives = (server->used || server->forward_auth) && r == r->main && !r->internal;
    reeve_exchange *exchange = arrives ? reeve_exchange_open(r) : NULL;
    bool own = exchange && reeve_path_is_own(exchange->request.path);
    if (!own && !(exchange && server->forward_auth)) {
        return NGX_DECLINED;
    }
    /* Applies the server's limits on keep-alive, which nginx does only once it has a location. */
    ngx_http_update_location_config(r);
    if (own) {
        return enforce(r);
    }
    ngx_int_t result = reeve_forward_auth_answer(r, exchange);
    if (result == NGX_BUSY) {
        return begin_delay(r, &exchange->decision);
    }
    ngx_http_finalize_request(r, result);
    return NGX_DONE;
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
    /* nginx reads `limit_rate` only when it first writes, and not at all once a rate is set. */
    const ngx_http_core_loc_conf_t *core = ngx_http_get_module_loc_conf(r, ngx_http_core_module);
    size_t own_rate =
        r->limit_rate_set ? r->limit_rate : ngx_http_complex_value_size(r, core->limit_rate, 0);
    if (own_rate != 0 && own_rate < bytes_per_second) {
        return;
    }
    r->limit_rate = bytes_per_second;
    r->limit_rate_set = 1;
    /* nginx limits only buffered answers. One of known length is no stream, so buffer it. */
    if (r->upstream && r->upstream->pipe && !r->cache && r->headers_out.content_length_n > 0) {
        r->upstream->buffering = 1;
    }
}

static reeve_exchange *find_decided(ngx_http_request_t *r)
{
    reeve_exchange *exchange = r == r->main ? reeve_exchange_find(r) : NULL;
    return exchange && exchange->decided ? exchange : NULL;
}

static ngx_int_t filter_headers(ngx_http_request_t *r)
{
    reeve_exchange *exchange = find_decided(r);
    if (!exchange) {
        return next_header_filter(r);
    }
    if (exchange->answered) {
        reeve_nginx_forbid_storing(r);
    }
    if (exchange->decision.bytes_per_second > 0) {
        limit_bandwidth(r, exchange->decision.bytes_per_second);
    }
    if (reeve_exchange_see_response(exchange, r, r->headers_out.status) &&
        !reeve_nginx_add_header(
            r, (reeve_header){REEVE_SPAN("Link"), REEVE_SPAN(REEVE_BEACON_LINK)})) {
        return NGX_ERROR;
    }
    return next_header_filter(r);
}

/* A client that leaves early has cost the site all the same, and `return 444` refuses one. */
static ngx_int_t note_unanswered(ngx_http_request_t *r)
{
    reeve_exchange *exchange = find_decided(r);
    if (exchange) {
        reeve_exchange_see_response(exchange, r,
                                    r->headers_out.status == NGX_HTTP_CLOSE
                                        ? NGX_HTTP_FORBIDDEN
                                        : NGX_HTTP_CLIENT_CLOSED_REQUEST);
    }
    return NGX_OK;
}

ngx_int_t reeve_handlers_install(ngx_conf_t *cf)
{
    /* Any `return` goes round the access phases, so the filter acts in the rewrite phase. */
    static const struct {
        ngx_http_phases phase;
        ngx_http_handler_pt handler;
    } handlers[] = {{NGX_HTTP_SERVER_REWRITE_PHASE, handle_arrival},
                    {NGX_HTTP_REWRITE_PHASE, handle_request},
                    {NGX_HTTP_LOG_PHASE, note_unanswered}};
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

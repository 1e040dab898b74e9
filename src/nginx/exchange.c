/* Puts nginx's requests and responses into the filter's terms. */
#include "nginx/module.h"

/* Those of ended requests. A request's own pool has no room for one, and would call malloc. */
static reeve_exchange *spares;

static reeve_exchange *take_spare(ngx_log_t *log)
{
    reeve_exchange *exchange = spares;
    if (!exchange) {
        return ngx_alloc(sizeof *exchange, log);
    }
    spares = exchange->next_spare;
    return exchange;
}

static void make_spare(void *ended)
{
    reeve_exchange *exchange = ended;
    exchange->next_spare = spares;
    spares = exchange;
}

reeve_exchange *reeve_exchange_find(ngx_http_request_t *r)
{
    r = r->main;
    reeve_exchange *exchange = ngx_http_get_module_ctx(r, ngx_http_portreeve_module);
    /* An internal redirect clears a module's context, but not the pool's clean-ups. */
    for (const ngx_pool_cleanup_t *cleanup = r->pool->cleanup; cleanup && !exchange;
         cleanup = cleanup->next) {
        exchange = cleanup->handler == make_spare ? cleanup->data : NULL;
    }
    return exchange;
}

/* Lists the headers, in `room` if they fit, and leaves space for one more. NULL if memory is short.
 */
static reeve_header *list_headers(ngx_pool_t *pool, const ngx_list_t *list,
                                  reeve_header room[REEVE_USUAL_HEADERS], size_t *count)
{
    size_t capacity = 1;
    for (const ngx_list_part_t *part = &list->part; part; part = part->next) {
        capacity += part->nelts;
    }
    reeve_header *headers =
        capacity <= REEVE_USUAL_HEADERS ? room : ngx_palloc(pool, capacity * sizeof *headers);
    *count = 0;
    for (const ngx_list_part_t *part = &list->part; part && headers; part = part->next) {
        const ngx_table_elt_t *header = part->elts;
        for (const ngx_table_elt_t *end = header + part->nelts; header < end; header++) {
            if (header->hash != 0) {
                headers[(*count)++] = (reeve_header){reeve_span_of_ngx(header->key),
                                                     reeve_span_of_ngx(header->value)};
            }
        }
    }
    return headers;
}

/* A client on a Unix socket has no address, and counts as the unspecified one. */
static reeve_address address_of(const struct sockaddr *peer)
{
    reeve_address address = {0};
    if (peer->sa_family == AF_INET) {
        address = reeve_address_from_ipv4(&((const struct sockaddr_in *)peer)->sin_addr);
    } else if (peer->sa_family == AF_INET6) {
        memcpy(address.bytes, &((const struct sockaddr_in6 *)peer)->sin6_addr,
               sizeof address.bytes);
    }
    return address;
}

static reeve_span site_of(ngx_http_request_t *r)
{
    const ngx_http_core_srv_conf_t *server = ngx_http_get_module_srv_conf(r, ngx_http_core_module);
    reeve_span name = reeve_span_of_ngx(server->server_name);
    return reeve_span_equals(name, REEVE_SPAN("_")) ? REEVE_SPAN("") : name;
}

reeve_span reeve_exchange_header(const reeve_exchange *exchange, reeve_span name)
{
    for (size_t i = exchange->request.header_count; i-- > 0;) {
        const reeve_header *header = &exchange->request.headers[i];
        if (reeve_header_is(header, name)) {
            return header->value;
        }
    }
    return REEVE_SPAN("");
}

void reeve_exchange_set_host(reeve_exchange *exchange, reeve_span host)
{
    *exchange->host = (reeve_header){REEVE_SPAN("host"), host};
    exchange->request.header_count = (size_t)(exchange->host - exchange->request.headers) + 1;
}

static bool describe_request(ngx_http_request_t *r, reeve_exchange *exchange)
{
    size_t count;
    reeve_header *headers =
        list_headers(r->pool, &r->headers_in.headers, exchange->headers, &count);
    if (!headers) {
        return false;
    }
    exchange->request = (reeve_request){
        .site = site_of(r),
        .address = address_of(r->connection->sockaddr),
        .method = reeve_span_of_ngx(r->method_name),
        .target = reeve_span_of_ngx(r->unparsed_uri),
        .path = reeve_span_of_ngx(r->uri),
        .query = reeve_span_of_ngx(r->args),
        .headers = headers,
        .header_count = count,
        .body_length = r->headers_in.chunked ? -1 : REEVE_MAX(r->headers_in.content_length_n, 0),
        .http_version = (unsigned)r->http_version,
        .encrypted = r->connection->ssl != NULL,
    };
    exchange->host = &headers[count];
    if (!r->headers_in.host) {
        /* HTTP/3's :authority. Unlike `headers_in.server` it has its port, as a referrer does. */
        reeve_span authority = {(const char *)r->host_start,
                                r->host_end ? r->host_end - r->host_start : 0};
        reeve_exchange_set_host(exchange, authority);
    }
    return true;
}

reeve_exchange *reeve_exchange_open(ngx_http_request_t *r)
{
    reeve_exchange *exchange = reeve_exchange_find(r);
    /* A request may be too malformed to have a URI. */
    if (exchange || !reeve_worker_filter || r->uri.len == 0) {
        return exchange;
    }
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, 0);
    exchange = cleanup ? take_spare(r->connection->log) : NULL;
    if (!exchange) {
        return NULL;
    }
    if (!describe_request(r, exchange)) {
        make_spare(exchange);
        return NULL;
    }
    exchange->decided = exchange->enforced = exchange->answered = false;
    cleanup->handler = make_spare;
    cleanup->data = exchange;
    ngx_http_set_ctx(r, exchange, ngx_http_portreeve_module);
    return exchange;
}

reeve_exchange *reeve_exchange_decide(ngx_http_request_t *r)
{
    r = r->main;
    /* With such a status it has been served elsewhere, and this is its error page or its log. */
    bool over = r->err_status >= NGX_HTTP_SPECIAL_RESPONSE || r->headers_out.status != 0;
    reeve_exchange *exchange = over ? reeve_exchange_find(r) : reeve_exchange_open(r);
    if (!exchange || exchange->decided) {
        return exchange;
    }
    if (over) {
        return NULL;
    }
    const reeve_location_conf *conf = ngx_http_get_module_loc_conf(r, ngx_http_portreeve_module);
    exchange->decided = true;
    exchange->request.observe = conf->mode != REEVE_MODE_ON;
    reeve_filter_decide(reeve_worker_filter, &exchange->request, reeve_nginx_now(),
                        &exchange->decision);
    return exchange;
}

bool reeve_exchange_see_response(reeve_exchange *exchange, ngx_http_request_t *r, ngx_uint_t status)
{
    if (!exchange->decision.judged) {
        return false;
    }
    const ngx_http_headers_out_t *out = &r->headers_out;
    reeve_time now = reeve_nginx_now();
    if (now != exchange->decision.id.time) {
        reeve_filter_expect_response(&exchange->decision);
    }
    reeve_response response = {
        .status = (unsigned)status,
        .content_type = reeve_span_of_ngx(out->content_type),
        .length = out->content_length_n,
        .etag = out->etag ? reeve_span_of_ngx(out->etag->value) : REEVE_SPAN(""),
        .has_modification_time = out->last_modified || out->last_modified_time != -1,
        .origin_ms = (uint32_t)REEVE_MAX(now - exchange->decision.id.time, 0),
    };
    reeve_header room[REEVE_USUAL_HEADERS];
    response.headers = list_headers(r->pool, &out->headers, room, &response.header_count);
    return reeve_filter_see_response(reeve_worker_filter, &exchange->request, &exchange->decision,
                                     &response, now);
}

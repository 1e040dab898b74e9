/* Sends the filter's own answers: refusals, redirects and the check's files. */
#include "filter/answer.h"

#include "nginx/module.h"

enum {
    USUAL_ANSWER_BYTES = 2048
};

bool reeve_nginx_add_header(ngx_http_request_t *r, reeve_header header)
{
    ngx_table_elt_t *added = ngx_list_push(&r->headers_out.headers);
    if (added) {
        *added = (ngx_table_elt_t){.hash = 1,
                                   .key = reeve_ngx_of_span(header.name),
                                   .value = reeve_ngx_of_span(header.value)};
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

static bool add_headers(ngx_http_request_t *r, const reeve_answer *answer, reeve_span origin)
{
    for (size_t i = 0; i < answer->header_count; i++) {
        reeve_header header = answer->headers[i];
        if (origin.length > 0 && reeve_span_equals(header.name, REEVE_SPAN("Location"))) {
            char *url = ngx_pnalloc(r->pool, origin.length + header.value.length);
            if (!url) {
                return false;
            }
            memcpy(url, origin.data, origin.length);
            memcpy(url + origin.length, header.value.data, header.value.length);
            header.value = (reeve_span){url, origin.length + header.value.length};
        }
        if (!reeve_nginx_add_header(r, header)) {
            return false;
        }
    }
    return true;
}

/* A CDN heeds a header of its own, such as CDN-Cache-Control, in place of Cache-Control. */
static bool allows_storing(const ngx_table_elt_t *header)
{
    const reeve_span ending = REEVE_SPAN("cache-control");
    reeve_span name = reeve_span_of_ngx(header->key);
    reeve_span end = reeve_span_after(name, name.length - REEVE_MIN(name.length, ending.length));
    return (reeve_span_equals_caseless(end, ending) ||
            reeve_span_equals_caseless(name, REEVE_SPAN("surrogate-control")) ||
            reeve_span_equals_caseless(name, REEVE_SPAN("x-accel-expires"))) &&
           !reeve_span_equals(reeve_span_of_ngx(header->value), REEVE_SPAN("no-store"));
}

void reeve_nginx_forbid_storing(ngx_http_request_t *r)
{
    for (ngx_list_part_t *part = &r->headers_out.headers.part; part; part = part->next) {
        ngx_table_elt_t *header = part->elts;
        for (const ngx_table_elt_t *end = header + part->nelts; header < end; header++) {
            if (header->hash != 0 && (header == r->headers_out.expires || allows_storing(header))) {
                header->hash = 0;
            }
        }
    }
}

ngx_int_t reeve_nginx_send_answer(ngx_http_request_t *r, reeve_exchange *exchange,
                                  reeve_span origin)
{
    /* As for nginx's own errors: a client that waits for "100 Continue" need not send its body. */
    r->expect_tested = 1;
    ngx_int_t result = ngx_http_discard_request_body(r);
    if (result != NGX_OK) {
        return result;
    }
    reeve_answer answer;
    ngx_buf_t *body = ngx_calloc_buf(r->pool);
    if (!body || !build_answer(r, exchange, &answer) || !add_headers(r, &answer, origin)) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }
    exchange->answered = true;
    r->err_status = 0;
    r->disable_not_modified = 1;
    r->headers_out.status = answer.status;
    r->headers_out.content_type = reeve_ngx_of_span(answer.content_type);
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

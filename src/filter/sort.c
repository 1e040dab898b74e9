#include "filter/sort.h"

enum {
    SMALL_BODY_BYTES = 512, /* a guess fits; a webhook's event does not */
    TINY_ANSWER_BYTES = 32, /* "OK" is no page, whatever type it is sent as */
    SLACK_BYTES_MAX = 16,
    PAGE_BYTES_PER_SLACK = 128
};

static bool has_type(reeve_span content_type, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (reeve_span_starts_caseless(content_type, reeve_span_of(*prefixes))) {
            return true;
        }
    }
    return false;
}

static reeve_sort sort_success(const reeve_context *context, const reeve_response *response)
{
    static const char *const pages[] = {"text/html", "application/xhtml", NULL};
    static const char *const media[] = {
        "image/", "text/css", "text/javascript", "font/", "application/javascript", "video/",
        "audio/", NULL};
    if (has_type(response->content_type, pages)) {
        bool tiny = response->length >= 0 && response->length < TINY_ANSWER_BYTES;
        return tiny && context->kind != REEVE_KIND_NAVIGATION ? REEVE_SORT_DATA : REEVE_SORT_PAGE;
    }
    if (has_type(response->content_type, media)) {
        return REEVE_SORT_MEDIA;
    }
    bool stored =
        response->has_modification_time || reeve_span_starts(response->etag, REEVE_SPAN("\""));
    return stored ? REEVE_SORT_STORED_FILE : REEVE_SORT_DATA;
}

reeve_sort reeve_response_sort(const reeve_context *context, const reeve_response *response)
{
    unsigned status = response->status;
    if (status == 200 || status == 203 || status == 206 || status == 207) {
        return sort_success(context, response);
    }
    if (status >= 300 && status < 400 && status != 304) {
        return REEVE_SORT_REDIRECT;
    }
    /* Rails and others show a form again, after a wrong password, with this status. */
    if (status == 422 && sort_success(context, response) == REEVE_SORT_PAGE) {
        return REEVE_SORT_PAGE;
    }
    /* A tab whose log-in has expired goes on calling home. */
    if (status == 403 && context->kind == REEVE_KIND_SAVE &&
        context->standing != REEVE_STANDING_NEW) {
        return REEVE_SORT_DATA;
    }
    /* A 401 without credentials only asks for them. */
    if ((status == 401 && (context->has_credentials || reeve_kind_writes(context->kind))) ||
        (status == 403 && reeve_kind_writes(context->kind))) {
        return REEVE_SORT_REJECTION;
    }
    /* To a reader it is the same log-in wall as a redirect would be. */
    if (status == 401) {
        return REEVE_SORT_REDIRECT;
    }
    if (status == 400 || status == 403 || status == 404 || status == 405 || status == 410) {
        return REEVE_SORT_MISS;
    }
    /* Webhooks, runners and other sites' analytics are answered 202 or 204, and come by the
     * thousand. */
    bool from_own_page =
        reeve_kind_is_browser(context->kind) && context->referrer != REEVE_REFERRER_FOREIGN;
    if (status < 300 && (status == 201 || from_own_page) && strcmp(context->method, "POST") == 0) {
        return REEVE_SORT_SUBMITTED;
    }
    return status >= 400 ? REEVE_SORT_DATA : REEVE_SORT_EMPTY;
}

uint32_t reeve_page_length_slack(int64_t length)
{
    return (uint32_t)REEVE_MIN(length / PAGE_BYTES_PER_SLACK, SLACK_BYTES_MAX);
}

bool reeve_write_is_guess_like(const reeve_context *context, reeve_span type, int64_t length,
                               reeve_sort sort)
{
    static const char *const forms[] = {"application/x-www-form-urlencoded", "multipart/form-data",
                                        NULL};
    static const char *const texts[] = {"application/json", "application/xml", "text/", NULL};
    static const char *const json[] = {"application/json", NULL};
    bool posts = strcmp(context->method, "POST") == 0;
    bool named_as_browser = context->fit & REEVE_FIT_NAME;
    bool small = length < SMALL_BODY_BYTES || named_as_browser;
    bool could_be_log_in = length != 0 && small && (has_type(type, forms) || has_type(type, json));
    switch (sort) {
    case REEVE_SORT_PAGE:
    case REEVE_SORT_REDIRECT:
        return posts;
    case REEVE_SORT_REJECTION:
        return posts || could_be_log_in;
    case REEVE_SORT_MISS:
        return posts && could_be_log_in;
    case REEVE_SORT_EMPTY:
        return posts && could_be_log_in && named_as_browser && context->kind == REEVE_KIND_WRITE;
    default:
        return length != 0 &&
               (has_type(type, forms) || (small && (type.length == 0 || has_type(type, texts))));
    }
}

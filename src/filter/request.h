/* A request and its response as the caller hands them over, and what the filter reads in them. */
#pragma once

#include "filter/context.h"
#include "filter/shape.h"

enum {
    REEVE_COOKIE_HEADERS_MAX = 8
};

typedef struct {
    reeve_span name, value;
} reeve_header;

static inline uint32_t reeve_folded_word(const char *text)
{
    uint32_t word;
    memcpy(&word, text, sizeof word);
    return word | 0x20202020U;
}

/*
 * `name` has four or more letters, digits and hyphens. Every header of every request comes here, so
 * it compares words in line: with strncasecmp, this is a sixth of the filter's time.
 */
static inline bool reeve_header_is(const reeve_header *header, reeve_span name)
{
    const char *sent = header->name.data;
    size_t last = name.length - sizeof(uint32_t);
    if (header->name.length != name.length ||
        reeve_folded_word(sent + last) != reeve_folded_word(name.data + last)) {
        return false;
    }
    uint32_t difference = 0;
    for (size_t at = 0; at < last; at += sizeof(uint32_t)) {
        difference |= reeve_folded_word(sent + at) ^ reeve_folded_word(name.data + at);
    }
    return difference == 0;
}

typedef struct {
    reeve_span site; /* the configured server name, never the Host header */
    reeve_address address;
    reeve_span method;
    reeve_span target; /* as sent */
    reeve_span path;   /* decoded and normalised */
    reeve_span query;
    const reeve_header *headers; /* in the order sent */
    size_t header_count;
    int64_t body_length; /* -1 if not known yet */
    unsigned http_version;
    bool encrypted;
    bool observe; /* decide and record, but restrict nothing */
} reeve_request;

typedef struct {
    unsigned status;
    reeve_span content_type;
    int64_t length; /* -1 if not known */
    reeve_span etag;
    bool has_modification_time;
    const reeve_header *headers; /* only Location, Set-Cookie and security policies are read */
    size_t header_count;
    uint32_t origin_ms;
} reeve_response;

/* Facts about a request beyond its context. The spans point into the request. */
typedef struct {
    reeve_span host, agent, origin, credentials, content_type;
    reeve_span cookies[REEVE_COOKIE_HEADERS_MAX];
    size_t cookie_count;
    bool secure; /* it was sent by HTTPS, as far as the proxy in front says */
    bool claims_browser;
    bool reads_pages; /* as a text browser does, without claiming to be a browser */
    bool induced;     /* another site's page may have made the browser send it */
    bool same_origin; /* provably sent by one of the site's own pages */
} reeve_reading;

/* Fills all of the context but its standing and progress. */
void reeve_request_read(const reeve_request *request, const reeve_key *key, reeve_shapes *shapes,
                        reeve_context *context, reeve_reading *reading);

/* The host and port of an absolute URL. */
reeve_span reeve_url_authority(reeve_span url);

/* Steps through the request's cookies, from a zeroed cursor; false after the last. */
typedef struct {
    size_t next_header;
    reeve_span rest;
} reeve_cookie_cursor;
bool reeve_reading_next_cookie(const reeve_reading *reading, reeve_cookie_cursor *cursor,
                               reeve_span *pair);

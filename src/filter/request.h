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
    bool secure;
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

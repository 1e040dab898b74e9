/*
 * Who may see what on the admin listener.
 *
 * The API takes the token only from the Authorization header, which no other site's page can make a
 * browser send. A cookie goes to every port of a host, the guarded site's too, so ours holds a
 * weaker key that opens nothing but the dashboard's own files.
 */
#pragma once

#include <event2/http.h>
#include <stdbool.h>

enum {
    REEVE_GUARD_COOKIE_SIZE = 64
};

typedef struct {
    const char *token;
    bool on_loopback;
    char cookie[REEVE_GUARD_COOKIE_SIZE]; /* as "name=value" */
} reeve_guard;

reeve_guard reeve_guard_make(const char *token, int listener);

/* False for a name that anyone could point at a loopback listener, as in DNS rebinding. */
bool reeve_guard_trusts_host(const reeve_guard *guard, struct evhttp_request *request);

bool reeve_guard_is_cross_site(struct evhttp_request *request);
bool reeve_guard_has_token(const reeve_guard *guard, struct evhttp_request *request);

/* The token, the cookie, or `linked_token` (which may be NULL), for which the cookie is set. */
bool reeve_guard_opens_files(const reeve_guard *guard, struct evhttp_request *request,
                             const char *linked_token);

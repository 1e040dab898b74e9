#include "admin/guard.h"

#include <netinet/in.h>
#include <sodium.h>
#include <stdio.h>

#include "base/address.h"

static bool is_loopback(int listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    } address = {.ipv6 = {0}};
    getsockname(listener, &address.any, &(socklen_t){sizeof address});
    return address.any.sa_family == AF_INET
               ? ntohl(address.ipv4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address.ipv6.sin6_addr);
}

reeve_guard reeve_guard_make(const char *token, int listener)
{
    reeve_guard guard = {.token = token, .on_loopback = is_loopback(listener)};
    uint8_t digest[crypto_generichash_BYTES_MIN + 2];
    char hex[2 * sizeof digest + 1];
    crypto_generichash(digest, sizeof digest, (const uint8_t *)token, strlen(token), NULL, 0);
    sodium_bin2hex(hex, sizeof hex, digest, sizeof digest);
    /* Part of it goes into the name, so that two daemons on one host keep a cookie each. */
    snprintf(guard.cookie, sizeof guard.cookie, "portreeve_admin_%.4s=%s", hex, hex + 4);
    return guard;
}

static reeve_span header(struct evhttp_request *request, const char *name)
{
    const char *value = evhttp_find_header(evhttp_request_get_input_headers(request), name);
    return reeve_span_of(value ? value : "");
}

static bool is_secret(reeve_span given, const char *secret)
{
    return given.length == strlen(secret) && sodium_memcmp(given.data, secret, given.length) == 0;
}

bool reeve_guard_trusts_host(const reeve_guard *guard, struct evhttp_request *request)
{
    reeve_span host = header(request, "Host");
    bool is_ipv6 = reeve_span_starts(host, REEVE_SPAN("["));
    host = reeve_span_after(host, is_ipv6);
    reeve_span name = reeve_span_cut(&host, is_ipv6 ? ']' : ':');
    reeve_address address;
    return !guard->on_loopback || name.length == 0 || reeve_address_parse(name, &address) ||
           reeve_span_equals_caseless(name, REEVE_SPAN("localhost"));
}

bool reeve_guard_is_cross_site(struct evhttp_request *request)
{
    /* The browser's own word comes first, since a proxy in front may have changed Host. */
    reeve_span site = header(request, "Sec-Fetch-Site");
    if (site.length > 0) {
        return !reeve_span_equals(site, REEVE_SPAN("same-origin")) &&
               !reeve_span_equals(site, REEVE_SPAN("none"));
    }
    reeve_span origin = header(request, "Origin");
    if (origin.length == 0) {
        return false;
    }
    reeve_span_cut(&origin, '/');
    return !reeve_span_equals_caseless(reeve_span_after(origin, 1), header(request, "Host"));
}

bool reeve_guard_has_token(const reeve_guard *guard, struct evhttp_request *request)
{
    reeve_span credentials = header(request, "Authorization");
    return reeve_span_equals_caseless(reeve_span_cut(&credentials, ' '), REEVE_SPAN("Bearer")) &&
           is_secret(reeve_span_trim(credentials), guard->token);
}

bool reeve_guard_opens_files(const reeve_guard *guard, struct evhttp_request *request,
                             const char *linked_token)
{
    if (linked_token && is_secret(reeve_span_of(linked_token), guard->token)) {
        char line[sizeof guard->cookie + 64];
        snprintf(line, sizeof line, "%s; Path=/; HttpOnly; SameSite=Strict", guard->cookie);
        evhttp_add_header(evhttp_request_get_output_headers(request), "Set-Cookie", line);
        return true;
    }
    for (reeve_span cookies = header(request, "Cookie"); cookies.length > 0;) {
        if (is_secret(reeve_span_trim(reeve_span_cut(&cookies, ';')), guard->cookie)) {
            return true;
        }
    }
    return reeve_guard_has_token(guard, request);
}

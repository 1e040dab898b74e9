#include "fleet/lookup.h"

#include <ares.h>
#include <netdb.h>

#include "base/span.h"

enum {
    TRY_TIMEOUT_MS = 1000,
    TRIES = 2,
    ADDRESSES_MAX = 16
};

/* IPv4 goes first, since a server that listens on only one of the two usually takes that. */
static void on_addresses(void *user, int status, int timeouts, struct ares_addrinfo *answer)
{
    (void)timeouts;
    reeve_host_lookup *lookup = user;
    const struct ares_addrinfo_node *found[ADDRESSES_MAX];
    size_t count = 0;
    for (int is_ipv6 = 0; answer && is_ipv6 < 2; is_ipv6++) {
        for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next) {
            if ((node->ai_family == AF_INET6) == is_ipv6 && count < ADDRESSES_MAX) {
                found[count++] = node;
            }
        }
    }
    lookup->has_ended = true;
    lookup->fault = count > 0 ? NULL : ares_strerror(answer ? ARES_ENOTFOUND : status);
    if (count > 0) {
        const struct ares_addrinfo_node *node = found[lookup->turn % count];
        getnameinfo(node->ai_addr, node->ai_addrlen, lookup->address, sizeof lookup->address, NULL,
                    0, NI_NUMERICHOST);
    }
    if (answer) {
        ares_freeaddrinfo(answer);
    }
}

/* A channel of its own each time, so that a changed resolv.conf counts. */
static void begin(reeve_host_lookup *lookup, const char *host)
{
    struct ares_options options = {.timeout = TRY_TIMEOUT_MS, .tries = TRIES};
    lookup->has_ended = false;
    int status = ares_init_options(&lookup->channel, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES);
    if (status != ARES_SUCCESS) {
        on_addresses(lookup, status, 0, NULL);
        return;
    }
    struct ares_addrinfo_hints hints = {.ai_family = AF_UNSPEC, .ai_flags = ARES_AI_NOSORT};
    ares_getaddrinfo(lookup->channel, host, NULL, &hints, on_addresses, lookup);
}

/* Its sockets never block, so they are simply tried. */
static void go_on(reeve_host_lookup *lookup)
{
    ares_socket_t sockets[ARES_GETSOCK_MAXNUM];
    unsigned bits = (unsigned)ares_getsock(lookup->channel, sockets, ARES_GETSOCK_MAXNUM);
    for (unsigned i = 0; i < ARES_GETSOCK_MAXNUM && (bits >> i & 1); i++) {
        bool writes = bits >> (i + ARES_GETSOCK_MAXNUM) & 1;
        ares_process_fd(lookup->channel, sockets[i], writes ? sockets[i] : ARES_SOCKET_BAD);
    }
    ares_process_fd(lookup->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

bool reeve_host_look_up(reeve_host_lookup *lookup, const char *host)
{
    /* c-ares 1.18 would ask DNS about an address. */
    struct in6_addr number;
    if (inet_pton(AF_INET, host, &number) == 1 || inet_pton(AF_INET6, host, &number) == 1) {
        reeve_span_copy(reeve_span_of(host), lookup->address, sizeof lookup->address);
        return true;
    }
    if (lookup->channel) {
        go_on(lookup);
    } else {
        begin(lookup, host);
    }
    if (lookup->has_ended) {
        reeve_host_lookup_cancel(lookup);
    }
    return lookup->has_ended;
}

void reeve_host_lookup_cancel(reeve_host_lookup *lookup)
{
    if (lookup->channel) {
        ares_destroy(lookup->channel);
        lookup->channel = NULL;
    }
}

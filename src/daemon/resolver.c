#include "daemon/resolver.h"

#include <ares.h>
#include <ctype.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "system/memory.h"

#define SYSTEM_SETTINGS "/etc/resolv.conf"

enum {
    TRY_TIMEOUT_MS = 2000,
    TRIES = 2,
    SOCKETS_MAX = 256
};

struct reeve_resolver {
    ares_channel channel;
    struct event_base *events;
    struct event *sockets[SOCKETS_MAX];
    struct stat settings; /* as they were when c-ares read them */
};

/* Whether `name` is a plain host name that is `domain` or ends in a dot and `domain`. */
static bool is_within(const char *name, const char *domain)
{
    size_t length = strlen(name);
    size_t ending = strlen(domain);
    for (size_t i = 0; i < length; i++) {
        /* c-ares writes a dot within a label as "\.", which must not pass for a boundary. */
        if (!isalnum((unsigned char)name[i]) && !strchr("-_.", name[i])) {
            return false;
        }
    }
    return length >= ending && strcasecmp(name + length - ending, domain) == 0 &&
           (length == ending || name[length - ending - 1] == '.');
}

static reeve_lookup_result result_of(int status)
{
    switch (status) {
    case ARES_SUCCESS:
    case ARES_ENOTFOUND:
    case ARES_ENODATA:
    case ARES_EBADRESP:
    case ARES_EBADNAME:
        return REEVE_LOOKUP_REFUTED;
    case ARES_EDESTRUCTION:
        return REEVE_LOOKUP_CANCELLED;
    default:
        return REEVE_LOOKUP_FAILED;
    }
}

static bool is_address(const struct ares_addrinfo_node *node, const reeve_address *address)
{
    const void *socket = node->ai_addr;
    if (node->ai_family == AF_INET) {
        reeve_address found =
            reeve_address_from_ipv4(&((const struct sockaddr_in *)socket)->sin_addr);
        return memcmp(&found, address, sizeof found) == 0;
    }
    return memcmp(&((const struct sockaddr_in6 *)socket)->sin6_addr, address, sizeof *address) == 0;
}

static void on_addresses(void *user, int status, int timeouts, struct ares_addrinfo *answer)
{
    (void)timeouts;
    reeve_lookup *lookup = user;
    reeve_lookup_result result = result_of(status);
    if (answer) {
        for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next) {
            result = is_address(node, &lookup->address) ? REEVE_LOOKUP_CONFIRMED : result;
        }
        ares_freeaddrinfo(answer);
    }
    lookup->done(lookup, result);
}

/* c-ares lists every PTR record among the aliases. */
static const char *name_within(const struct hostent *host, const reeve_texts *domains)
{
    for (char **name = host->h_aliases; *name; name++) {
        for (size_t i = 0; i < domains->count; i++) {
            if (is_within(*name, domains->items[i])) {
                return *name;
            }
        }
    }
    return NULL;
}

static void on_names(void *user, int status, int timeouts, unsigned char *answer, int length)
{
    (void)timeouts;
    reeve_lookup *lookup = user;
    struct hostent *host = NULL;
    if (status == ARES_SUCCESS) {
        status = ares_parse_ptr_reply(answer, length, &lookup->address, sizeof lookup->address,
                                      AF_INET6, &host);
    }
    const char *name = host ? name_within(host, lookup->domains) : NULL;
    if (name) {
        struct ares_addrinfo_hints hints = {
            .ai_family = reeve_address_is_ipv4(&lookup->address) ? AF_INET : AF_INET6,
            .ai_flags = ARES_AI_NOSORT, /* sorting would connect a socket to each address */
        };
        /* Without the dot, a newer c-ares would also search the domain of this machine's name. */
        char absolute[NI_MAXHOST];
        snprintf(absolute, sizeof absolute, "%s.", name);
        ares_getaddrinfo(lookup->resolver->channel, absolute, NULL, &hints, on_addresses, lookup);
    } else {
        lookup->done(lookup, result_of(status));
    }
    ares_free_hostent(host);
}

/* Not ares_gethostbyaddr, which reports a time-out as if there were no such name. */
void reeve_resolver_confirm(reeve_resolver *resolver, reeve_lookup *lookup)
{
    enum {
        CLASS_INTERNET = 1,
        TYPE_PTR = 12
    };
    const uint8_t *bytes = lookup->address.bytes;
    char name[80];
    if (reeve_address_is_ipv4(&lookup->address)) {
        snprintf(name, sizeof name, "%u.%u.%u.%u.in-addr.arpa", bytes[15], bytes[14], bytes[13],
                 bytes[12]);
    } else {
        for (size_t i = 0; i < 16; i++) {
            snprintf(name + 4 * i, sizeof name - 4 * i, "%x.%x.ip6.arpa", bytes[15 - i] & 15U,
                     bytes[15 - i] >> 4U);
        }
    }
    lookup->resolver = resolver;
    ares_query(resolver->channel, name, CLASS_INTERNET, TYPE_PTR, on_names, lookup);
}

static void on_socket_ready(evutil_socket_t socket, short what, void *user)
{
    const reeve_resolver *resolver = user;
    ares_process_fd(resolver->channel, what & EV_READ ? socket : ARES_SOCKET_BAD,
                    what & EV_WRITE ? socket : ARES_SOCKET_BAD);
}

static void on_socket_state(void *user, ares_socket_t socket, int readable, int writable)
{
    reeve_resolver *resolver = user;
    struct event **vacant = NULL;
    for (struct event **slot = resolver->sockets; slot < resolver->sockets + SOCKETS_MAX; slot++) {
        if (*slot && event_get_fd(*slot) == socket) {
            event_free(*slot);
            *slot = NULL;
        }
        vacant = *slot ? vacant : slot;
    }
    if (vacant && (readable || writable)) {
        short what = (short)(EV_PERSIST | (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0));
        *vacant = event_new(resolver->events, socket, what, on_socket_ready, resolver);
        event_add(*vacant, NULL);
    }
}

reeve_resolver *reeve_resolver_new(struct event_base *events, const reeve_endpoint *server,
                                   reeve_error *error)
{
    reeve_resolver *resolver = reeve_allocate(sizeof *resolver);
    resolver->events = events;
    stat(SYSTEM_SETTINGS, &resolver->settings);
    /* DNS alone, with no search domains: the hosts file and local names prove nothing. */
    struct ares_options options = {.timeout = TRY_TIMEOUT_MS,
                                   .tries = TRIES,
                                   .lookups = (char[]){"b"},
                                   .sock_state_cb = on_socket_state,
                                   .sock_state_cb_data = resolver};
    int status = ares_init_options(&resolver->channel, &options,
                                   ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS |
                                       ARES_OPT_DOMAINS | ARES_OPT_SOCK_STATE_CB);
    if (status == ARES_SUCCESS && server->port != 0) {
        char text[REEVE_ENDPOINT_TEXT_SIZE];
        reeve_endpoint_format(server, text);
        status = ares_set_servers_ports_csv(resolver->channel, text);
    }
    if (status != ARES_SUCCESS) {
        reeve_error_set(error, "cannot verify crawlers: %s; check `resolver` or /etc/resolv.conf",
                        ares_strerror(status));
        reeve_resolver_free(resolver);
        return NULL;
    }
    return resolver;
}

bool reeve_resolver_is_outdated(const reeve_resolver *resolver)
{
    const struct stat *read = &resolver->settings;
    struct stat found;
    return stat(SYSTEM_SETTINGS, &found) == 0 &&
           (found.st_ino != read->st_ino || found.st_size != read->st_size ||
            memcmp(&found.st_ctim, &read->st_ctim, sizeof found.st_ctim) != 0);
}

void reeve_resolver_tick(reeve_resolver *resolver)
{
    ares_process_fd(resolver->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

void reeve_resolver_free(reeve_resolver *resolver)
{
    if (resolver && resolver->channel) {
        ares_destroy(resolver->channel);
    }
    free(resolver);
}

/* Finds the client behind a trusted proxy, and notices a log that holds only proxies' addresses. */
#pragma once

#include <jansson.h>

#include "logs/entry.h"

enum {
    REEVE_PROXY_NETWORKS = 1 << 17 /* every IPv4 /16, and as many places for IPv6 /32s */
};

/* Starts zeroed, but for the trusted networks. */
typedef struct {
    const reeve_network *trusted;
    size_t trusted_count;
    uint64_t requests, forwarded, private_requests, browser_count;
    uint32_t browsers[REEVE_PROXY_NETWORKS];
} reeve_proxies;

/* Call it for every entry. It replaces the address of a trusted proxy by its client's. */
void reeve_proxies_resolve(reeve_proxies *proxies, reeve_entry *entry);

/* Call it once for each visit of a browser: people come from everywhere, unless a CDN hides it. */
void reeve_proxies_note_browser(reeve_proxies *proxies, const reeve_address *address);

/* A sentence for the operator, or NULL if the addresses look like the visitors' own. */
json_t *reeve_proxies_warning(const reeve_proxies *proxies);

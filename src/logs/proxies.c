#include "logs/proxies.h"

#include "base/hash.h"

enum {
    FEW_NETWORKS = 8,
    TELLING_BROWSERS = 30
};

/* Of requests or browsers, from which the operator is told. */
static const double telling_share = 0.5;

#define CONSEQUENCE \
    "Visitors who share an address are judged together, so these results are rough. "
#define CURE                                                                                    \
    "Have the server log the client's address (nginx: real_ip_header), or log X-Forwarded-For " \
    "and give --trust-proxy."

static bool is_trusted(const reeve_proxies *proxies, const reeve_address *address)
{
    for (size_t i = 0; i < proxies->trusted_count; i++) {
        if (reeve_network_contains(&proxies->trusted[i], address)) {
            return true;
        }
    }
    return false;
}

/* Removes the last address of an X-Forwarded-For list. */
static bool take_last(reeve_span *list, reeve_address *address)
{
    const char *comma = list->length > 0 ? memrchr(list->data, ',', list->length) : NULL;
    reeve_span last = reeve_span_after(*list, comma ? (size_t)(comma - list->data) + 1 : 0);
    list->length -= last.length + (comma != NULL);
    reeve_entry listed = REEVE_ENTRY_BLANK;
    if (last.length == 0 || !reeve_entry_set(&listed, REEVE_FIELD_ADDRESS, reeve_span_trim(last))) {
        return false;
    }
    *address = listed.address;
    return true;
}

static bool lists_only_others(reeve_span list, const reeve_address *own)
{
    bool any = false;
    for (reeve_address listed; take_last(&list, &listed); any = true) {
        if (memcmp(&listed, own, sizeof listed) == 0) {
            return false;
        }
    }
    return any;
}

static bool is_private(const reeve_address *address)
{
    const uint8_t *bytes = address->bytes;
    if (!reeve_address_is_ipv4(address)) {
        return bytes[0] == 0 || bytes[0] >= 0xfc;
    }
    return bytes[12] == 10 || bytes[12] == 127 || (bytes[12] == 172 && bytes[13] >> 4 == 1) ||
           (bytes[12] == 192 && bytes[13] == 168) || (bytes[12] == 100 && bytes[13] >> 6 == 1);
}

static size_t network_of(const reeve_address *address)
{
    const size_t half = REEVE_PROXY_NETWORKS / 2;
    uint32_t prefix;
    memcpy(&prefix, address->bytes, sizeof prefix);
    return reeve_address_is_ipv4(address) ? (size_t)address->bytes[12] << 8 | address->bytes[13]
                                          : half + reeve_hash_mix(0, prefix) % half;
}

void reeve_proxies_resolve(reeve_proxies *proxies, reeve_entry *entry)
{
    reeve_span list = entry->forwarded_for;
    bool resolved = false;
    while (is_trusted(proxies, &entry->address) && take_last(&list, &entry->address)) {
        resolved = true;
    }
    proxies->requests++;
    proxies->forwarded += !resolved && lists_only_others(list, &entry->address);
    proxies->private_requests += is_private(&entry->address);
}

void reeve_proxies_note_browser(reeve_proxies *proxies, const reeve_address *address)
{
    proxies->browsers[network_of(address)]++;
    proxies->browser_count++;
}

static uint64_t browsers_in_busiest_networks(const reeve_proxies *proxies)
{
    uint32_t busiest[FEW_NETWORKS] = {0};
    uint64_t sum = 0;
    for (size_t network = 0; network < REEVE_PROXY_NETWORKS; network++) {
        uint32_t count = proxies->browsers[network];
        sum += count;
        for (size_t i = 0; i < FEW_NETWORKS && count > 0; i++) {
            uint32_t lesser = REEVE_MIN(count, busiest[i]);
            busiest[i] = REEVE_MAX(count, busiest[i]);
            count = lesser;
        }
        sum -= count;
    }
    return sum;
}

json_t *reeve_proxies_warning(const reeve_proxies *proxies)
{
    double forwarded = (double)proxies->forwarded / (double)proxies->requests;
    double private = (double)proxies->private_requests / (double)proxies->requests;
    double crowded = (double)browsers_in_busiest_networks(proxies) /
                     (double)REEVE_MAX(proxies->browser_count, 1);
    if (forwarded >= telling_share) {
        return json_sprintf("%.0f%% of the requests came through a proxy or CDN, as their "
                            "X-Forwarded-For shows. " CONSEQUENCE
                            "Give its addresses with --trust-proxy.",
                            100 * forwarded);
    }
    if (private >= telling_share) {
        return json_sprintf("%.0f%% of the requests came from private addresses, which look like "
                            "a proxy's. " CONSEQUENCE CURE,
                            100 * private);
    }
    if (crowded >= telling_share && proxies->browser_count >= TELLING_BROWSERS) {
        return json_sprintf(
            "%.0f%% of the browsers came from at most %d networks. Unless your readers do share a "
            "few providers, those are a proxy's or CDN's. " CONSEQUENCE CURE,
            100 * crowded, FEW_NETWORKS);
    }
    return NULL;
}

#include "base/endpoint.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

static bool parse_host(reeve_span host, reeve_address *address)
{
    if (host.length == 0) {
        host = REEVE_SPAN("0.0.0.0");
    } else if (reeve_span_equals(host, REEVE_SPAN("localhost"))) {
        host = REEVE_SPAN("127.0.0.1");
    } else if (host.data[0] == '[' && host.data[host.length - 1] == ']') {
        host = (reeve_span){host.data + 1, host.length - 2};
    } else if (memchr(host.data, ':', host.length)) {
        return false;
    }
    return reeve_address_parse(host, address);
}

bool reeve_endpoint_parse(const char *text, reeve_endpoint *endpoint)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")]) {
        return false;
    }
    unsigned long port = strtoul(colon + 1, NULL, 10);
    endpoint->port = (uint16_t)port;
    return port <= UINT16_MAX &&
           parse_host((reeve_span){text, (size_t)(colon - text)}, &endpoint->address);
}

void reeve_endpoint_format(const reeve_endpoint *endpoint, char text[REEVE_ENDPOINT_TEXT_SIZE])
{
    char address[REEVE_ADDRESS_TEXT_SIZE];
    reeve_address_format(&endpoint->address, address);
    snprintf(text, REEVE_ENDPOINT_TEXT_SIZE,
             reeve_address_is_ipv4(&endpoint->address) ? "%s:%u" : "[%s]:%u", address,
             endpoint->port);
}

bool reeve_endpoint_equals(const reeve_endpoint *a, const reeve_endpoint *b)
{
    return a->port == b->port && memcmp(&a->address, &b->address, sizeof a->address) == 0;
}

bool reeve_endpoint_is_wildcard(const reeve_endpoint *endpoint)
{
    static const uint8_t zeros[sizeof endpoint->address];
    size_t start = reeve_address_is_ipv4(&endpoint->address) ? 12 : 0;
    return memcmp(endpoint->address.bytes + start, zeros, sizeof zeros - start) == 0;
}

socklen_t reeve_endpoint_to_socket(const reeve_endpoint *endpoint, struct sockaddr_storage *socket)
{
    if (reeve_address_is_ipv4(&endpoint->address)) {
        struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(endpoint->port)};
        memcpy(&ipv4.sin_addr, endpoint->address.bytes + 12, sizeof ipv4.sin_addr);
        memcpy(socket, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(endpoint->port)};
    memcpy(&ipv6.sin6_addr, endpoint->address.bytes, sizeof ipv6.sin6_addr);
    memcpy(socket, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}

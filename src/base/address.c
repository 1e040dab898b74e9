#include "base/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    IPV4_OFFSET = 12,
    IPV4_PREFIX_BITS = 96,
    ADDRESS_BITS = 128,
    SUBSCRIBER_BITS = 64
};

static const reeve_address ipv4_prefix = {{[10] = 0xff, [11] = 0xff}};

reeve_address reeve_address_from_ipv4(const void *four_bytes)
{
    reeve_address address = ipv4_prefix;
    memcpy(address.bytes + IPV4_OFFSET, four_bytes, 4);
    return address;
}

bool reeve_address_is_ipv4(const reeve_address *address)
{
    return memcmp(address->bytes, ipv4_prefix.bytes, IPV4_OFFSET) == 0;
}

bool reeve_address_parse(reeve_span text, reeve_address *address)
{
    char copy[INET6_ADDRSTRLEN];
    reeve_span_copy(text, copy, sizeof copy);
    *address = ipv4_prefix;
    return strlen(copy) == text.length &&
           (inet_pton(AF_INET, copy, address->bytes + IPV4_OFFSET) == 1 ||
            inet_pton(AF_INET6, copy, address->bytes) == 1);
}

void reeve_address_format(const reeve_address *address, char text[REEVE_ADDRESS_TEXT_SIZE])
{
    if (reeve_address_is_ipv4(address)) {
        inet_ntop(AF_INET, address->bytes + IPV4_OFFSET, text, REEVE_ADDRESS_TEXT_SIZE);
    } else {
        inet_ntop(AF_INET6, address->bytes, text, REEVE_ADDRESS_TEXT_SIZE);
    }
}

reeve_address reeve_address_mask(const reeve_address *address, unsigned bits)
{
    reeve_address masked = *address;
    if (bits < ADDRESS_BITS) {
        masked.bytes[bits / 8] &= (uint8_t)(0xff00U >> (bits % 8));
        memset(masked.bytes + bits / 8 + 1, 0, sizeof masked.bytes - bits / 8 - 1);
    }
    return masked;
}

reeve_network reeve_address_subscriber(const reeve_address *address)
{
    uint8_t bits = reeve_address_is_ipv4(address) ? ADDRESS_BITS : SUBSCRIBER_BITS;
    return (reeve_network){reeve_address_mask(address, bits), bits};
}

bool reeve_network_parse(reeve_span text, reeve_network *network)
{
    reeve_span suffix = text;
    reeve_span host = reeve_span_cut(&suffix, '/');
    reeve_address address;
    if (!reeve_address_parse(host, &address)) {
        return false;
    }
    unsigned long bits = ADDRESS_BITS;
    if (host.length < text.length) {
        char digits[4];
        reeve_span_copy(suffix, digits, sizeof digits);
        if (suffix.length == 0 || strspn(digits, "0123456789") != suffix.length) {
            return false;
        }
        bits = strtoul(digits, NULL, 10);
        bits += reeve_span_contains(host, REEVE_SPAN(":")) ? 0 : IPV4_PREFIX_BITS;
    }
    *network = (reeve_network){reeve_address_mask(&address, (unsigned)bits), (uint8_t)bits};
    return bits <= ADDRESS_BITS;
}

void reeve_network_format(const reeve_network *network, char text[REEVE_ADDRESS_TEXT_SIZE])
{
    reeve_address_format(&network->address, text);
    if (network->bits < ADDRESS_BITS) {
        int hidden = reeve_address_is_ipv4(&network->address) ? IPV4_PREFIX_BITS : 0;
        size_t length = strlen(text);
        snprintf(text + length, REEVE_ADDRESS_TEXT_SIZE - length, "/%d", network->bits - hidden);
    }
}

bool reeve_network_contains(const reeve_network *network, const reeve_address *address)
{
    reeve_address masked = reeve_address_mask(address, network->bits);
    return memcmp(&masked, &network->address, sizeof masked) == 0;
}

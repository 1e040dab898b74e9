/* IP addresses and networks. IPv4 is held in its IPv6-mapped form. */
#pragma once

#include <stdint.h>

#include "base/span.h"

typedef struct {
    uint8_t bytes[16];
} reeve_address;

/* `bits` counts from the start of the mapped form, so an IPv4 /24 has 120. */
typedef struct {
    reeve_address address;
    uint8_t bits;
} reeve_network;

enum {
    REEVE_ADDRESS_TEXT_SIZE = 64
};

reeve_address reeve_address_from_ipv4(const void *four_bytes);
bool reeve_address_is_ipv4(const reeve_address *address);
REEVE_MUST_CHECK bool reeve_address_parse(reeve_span text, reeve_address *address);
void reeve_address_format(const reeve_address *address, char text[REEVE_ADDRESS_TEXT_SIZE]);

/* Keeps the first `bits` bits. */
reeve_address reeve_address_mask(const reeve_address *address, unsigned bits);

/* What one subscriber holds: an IPv4 address or an IPv6 /64. */
reeve_network reeve_address_subscriber(const reeve_address *address);

/* Reads "ADDRESS" or "ADDRESS/BITS", and clears the host bits. */
REEVE_MUST_CHECK bool reeve_network_parse(reeve_span text, reeve_network *network);
void reeve_network_format(const reeve_network *network, char text[REEVE_ADDRESS_TEXT_SIZE]);
bool reeve_network_contains(const reeve_network *network, const reeve_address *address);

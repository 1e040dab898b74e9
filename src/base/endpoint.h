/* An IP address with a port. */
#pragma once

#include <sys/socket.h>

#include "base/address.h"

typedef struct {
    reeve_address address;
    uint16_t port;
} reeve_endpoint;

enum {
    REEVE_ENDPOINT_TEXT_SIZE = REEVE_ADDRESS_TEXT_SIZE + 8
};

/* Reads "IPV4:PORT", "[IPV6]:PORT", "localhost:PORT", or ":PORT" for every IPv4 address. */
REEVE_MUST_CHECK bool reeve_endpoint_parse(const char *text, reeve_endpoint *endpoint);
void reeve_endpoint_format(const reeve_endpoint *endpoint, char text[REEVE_ENDPOINT_TEXT_SIZE]);
bool reeve_endpoint_equals(const reeve_endpoint *a, const reeve_endpoint *b);

/* Whether the address is 0.0.0.0 or ::, which stand for all of the machine's. */
bool reeve_endpoint_is_wildcard(const reeve_endpoint *endpoint);

/* Returns the length of the socket address. */
socklen_t reeve_endpoint_to_socket(const reeve_endpoint *endpoint, struct sockaddr_storage *socket);

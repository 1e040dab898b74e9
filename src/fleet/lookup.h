/* Finds Redis's address without waiting. hiredis would hold the daemon up while DNS is silent. */
#pragma once

#include <arpa/inet.h>
#include <stdbool.h>

/* Zeroed, it is ready for use. */
typedef struct {
    struct ares_channeldata *channel;
    bool has_ended;
    const char *fault; /* NULL if it ended with an address */
    char address[INET6_ADDRSTRLEN];
    unsigned turn; /* which of the host's addresses it gives; the caller may step it */
} reeve_host_lookup;

/* Begins a lookup or goes on with it. True once it has ended; the next call begins another. */
bool reeve_host_look_up(reeve_host_lookup *lookup, const char *host);

void reeve_host_lookup_cancel(reeve_host_lookup *lookup);

#include "system/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

int reeve_socket_listen(reeve_endpoint *endpoint)
{
    const int on = 1;
    struct sockaddr_storage address;
    socklen_t length = reeve_endpoint_to_socket(endpoint, &address);
    int listening = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listening < 0) {
        return -1;
    }
    setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (address.ss_family == AF_INET6) {
        setsockopt(listening, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
    }
    if (bind(listening, (struct sockaddr *)&address, length) != 0 ||
        listen(listening, SOMAXCONN) != 0 ||
        getsockname(listening, (struct sockaddr *)&address, &length) != 0) {
        int cause = errno;
        close(listening);
        errno = cause;
        return -1;
    }
    /* The port lies at the same place in both families. */
    struct sockaddr_in bound;
    memcpy(&bound, &address, sizeof bound);
    endpoint->port = ntohs(bound.sin_port);
    return listening;
}

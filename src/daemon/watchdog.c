#include "daemon/watchdog.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/span.h"
#include "system/file.h"

bool reeve_watchdog_is_set(void)
{
    return getenv("WATCHDOG_USEC") != NULL;
}

/* The protocol is that of sd_notify(3): one datagram, and `@` for an abstract address. */
void reeve_watchdog_beat(void)
{
    const char *path = reeve_watchdog_is_set() ? getenv("NOTIFY_SOCKET") : NULL;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = path ? strlen(path) : 0;
    if (length == 0 || length >= sizeof address.sun_path) {
        return;
    }
    memcpy(address.sun_path, path, length);
    if (path[0] == '@') {
        address.sun_path[0] = '\0';
    }
    const reeve_span message = REEVE_SPAN("WATCHDOG=1");
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sender >= 0) {
        sendto(sender, message.data, message.length, MSG_NOSIGNAL, (struct sockaddr *)&address,
               (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
    }
    reeve_descriptor_close(&sender);
}

#include "system/unix_socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "system/file.h"

static struct sockaddr_un address_in(int folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
    return address;
}

static int kept_if(bool succeeded, int descriptor)
{
    if (!succeeded) {
        reeve_descriptor_close(&descriptor);
    }
    return descriptor;
}

int reeve_socket_bind(int folder, const char *name, int type, mode_t mode,
                      const reeve_account *owner)
{
    struct sockaddr_un address = address_in(folder, name);
    unlinkat(folder, name, 0);
    int descriptor = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* A chmod afterwards would let the folder's owner put a link in the socket's place. */
    mode_t mask = umask(~mode & 0777);
    bool bound =
        descriptor >= 0 && bind(descriptor, (struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    return kept_if(
        bound && fchownat(folder, name, owner->user, owner->group, AT_SYMLINK_NOFOLLOW) == 0 &&
            (type != SOCK_STREAM || listen(descriptor, SOMAXCONN) == 0),
        descriptor);
}

int reeve_socket_connect(int folder, const char *name, int type)
{
    struct sockaddr_un address = address_in(folder, name);
    int descriptor = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return kept_if(descriptor >= 0 &&
                       connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0,
                   descriptor);
}

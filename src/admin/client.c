#include "admin/client.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/state.h"
#include "system/file.h"
#include "system/unix_socket.h"

enum {
    PATIENCE_MS = 1500 /* leaves time to reach nginx another way within two seconds */
};

static int connect_to(const char *state_folder)
{
    int folder = open(state_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int socket = folder < 0 ? -1 : reeve_socket_connect(folder, REEVE_STATE_SOCKET, SOCK_STREAM);
    reeve_descriptor_close(&folder);
    return socket;
}

bool reeve_client_finds_daemon(const char *state_folder)
{
    int socket = connect_to(state_folder);
    bool found = socket >= 0 || errno == EAGAIN;
    reeve_descriptor_close(&socket);
    return found;
}

static size_t receive(void *buffer, size_t size, void *socket)
{
    struct pollfd readable = {.fd = *(int *)socket, .events = POLLIN};
    return poll(&readable, 1, PATIENCE_MS) == 1 ? (size_t)read(readable.fd, buffer, size)
                                                : (size_t)-1;
}

json_t *reeve_client_status(const char *state_folder, reeve_error *error)
{
    int socket = connect_to(state_folder);
    if (socket < 0 && errno == EACCES) {
        reeve_error_set(error,
                        "the state folder %s is another user's; run this as that user or as root",
                        state_folder);
        return NULL;
    }
    if (socket < 0 && errno != EAGAIN) {
        reeve_error_set(error,
                        "no daemon is running on the state folder %s%s; start `portreeve serve` "
                        "or `portreeve daemon`, or give the right --state",
                        state_folder,
                        access(state_folder, F_OK) == 0 ? "" : ", which does not exist");
        return NULL;
    }
    json_t *status =
        socket < 0 ? NULL : json_load_callback(receive, &socket, JSON_DISABLE_EOF_CHECK, NULL);
    if (!status) {
        struct ucred peer = {0};
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        reeve_error_set(error,
                        "the daemon (process %d) does not answer; if it is not just starting, "
                        "it is stopped or stuck, so restart it",
                        peer.pid);
    }
    reeve_descriptor_close(&socket);
    return status;
}

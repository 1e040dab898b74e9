#include "daemon/home.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/state.h"
#include "system/file.h"
#include "system/memory.h"
#include "system/unix_socket.h"

enum {
    READER_PATIENCE_SECONDS = 5,
    LOG_BYTES_MAX = 128 << 20 /* twice a full store */
};

typedef struct {
    struct event_base *events;
    struct evbuffer *rest;
} answer;

/* A large fleet's status can be more than the socket takes at once. */
static void send_rest(evutil_socket_t connection, short what, void *user)
{
    answer *self = user;
    bool goes_on = (what & EV_WRITE) &&
                   (evbuffer_write(self->rest, connection) > 0 || errno == EAGAIN) &&
                   evbuffer_get_length(self->rest) > 0 &&
                   event_base_once(self->events, connection, EV_WRITE, send_rest, self,
                                   &(struct timeval){READER_PATIENCE_SECONDS, 0}) == 0;
    if (!goes_on) {
        evbuffer_free(self->rest);
        free(self);
        close(connection);
    }
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t connection,
                          struct sockaddr *peer, int peer_length, void *user)
{
    (void)listener, (void)peer, (void)peer_length;
    const reeve_home *home = user;
    answer *self = reeve_allocate(sizeof *self);
    *self = (answer){home->events, evbuffer_new()};
    json_t *status = home->answer(home->user);
    char *text = json_dumps(status, JSON_COMPACT);
    evbuffer_add(self->rest, text, text ? strlen(text) : 0);
    free(text);
    json_decref(status);
    send_rest(connection, EV_WRITE, self);
}

/* Without a descriptor to spare, libevent would try again at once, and log each failure. */
static void pause_until_mended(struct evconnlistener *listener, void *unused)
{
    (void)unused;
    evconnlistener_disable(listener);
}

static bool listen_for_commands(reeve_home *home, reeve_error *error)
{
    int socket = reeve_socket_bind(home->folder, REEVE_STATE_SOCKET, SOCK_STREAM, 0600,
                                   &home->claim->account);
    if (socket < 0) {
        return REEVE_FAIL(
            error, "cannot create %s/" REEVE_STATE_SOCKET ": %s; check the folder's owner and disk",
            home->path, strerror(errno));
    }
    if (home->control) {
        evconnlistener_free(home->control);
    }
    home->control = evconnlistener_new(home->events, on_connection, home,
                                       LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, socket);
    evconnlistener_set_error_cb(home->control, pause_until_mended);
    return true;
}

bool reeve_home_open(reeve_home *home, reeve_error *error)
{
    /* The claim may be older than a removal of the folder. */
    home->folder = reeve_claim_folder(home->claim, home->claim->lock, home->path, error);
    if (home->folder >= 0) {
        home->follows_crash = !reeve_folder_lacks(home->folder, REEVE_STATE_SOCKET);
        home->db = reeve_state_open(home->path, &home->claim->account, error);
    }
    return home->db && listen_for_commands(home, error);
}

static bool mend_store(const reeve_home *home, reeve_db *db, int folder, reeve_error *error)
{
    if (!db || !reeve_folder_lacks(home->folder, reeve_db_name(db))) {
        return true;
    }
    if (!reeve_folder_lacks(folder, reeve_db_name(db))) {
        return REEVE_FAIL(error,
                          "another store has taken its place; restart Portreeve to use that");
    }
    return reeve_db_write_again(db, home->path, &home->claim->account, error);
}

static bool mend_stores(reeve_home *home, reeve_error *error)
{
    int folder = reeve_claim_folder(home->claim, home->folder, home->path, error);
    if (folder < 0 || !mend_store(home, home->db, folder, error)) {
        reeve_descriptor_close(&folder);
        return false;
    }
    /* The store has moved, so the folder moves too, whatever becomes of the ledger. */
    close(home->folder);
    home->folder = folder;
    return mend_store(home, home->ledger, folder, error);
}

bool reeve_home_log_is_overgrown(const reeve_home *home)
{
    struct stat log;
    return fstatat(home->folder, REEVE_STATE_STORE "-wal", &log, 0) == 0 &&
           log.st_size > LOG_BYTES_MAX;
}

bool reeve_home_is_damaged(const reeve_home *home)
{
    return reeve_folder_lacks(home->folder, REEVE_STATE_STORE) ||
           (home->ledger && reeve_folder_lacks(home->folder, reeve_db_name(home->ledger)));
}

bool reeve_home_mend(reeve_home *home, reeve_error *error)
{
    evconnlistener_enable(home->control);
    if (reeve_home_is_damaged(home) && !mend_stores(home, error)) {
        return REEVE_FAIL(error, "the store was removed, and a restart would lose it: %s",
                          error->text);
    }
    return !reeve_folder_lacks(home->folder, REEVE_STATE_SOCKET) ||
           listen_for_commands(home, error);
}

void reeve_home_close(reeve_home *home)
{
    if (home->control) {
        unlinkat(home->folder, REEVE_STATE_SOCKET, 0);
        evconnlistener_free(home->control);
    }
    reeve_db_close(home->db);
    reeve_descriptor_close(&home->folder);
}

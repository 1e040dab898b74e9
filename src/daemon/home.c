#include "daemon/home.h"

#include <errno.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/trouble.h"
#include "store/file.h"
#include "store/socket.h"
#include "store/state.h"

/* The status is smaller than a socket's buffer, so one write that cannot block will do. */
static void on_connection(struct evconnlistener *listener, evutil_socket_t connection,
                          struct sockaddr *peer, int peer_length, void *user)
{
    (void)listener, (void)peer, (void)peer_length;
    const reeve_home *home = user;
    json_t *status = home->answer(home->user);
    char *text = json_dumps(status, JSON_COMPACT);
    if (text) {
        send(connection, text, strlen(text), MSG_NOSIGNAL);
    }
    free(text);
    json_decref(status);
    close(connection);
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
    return true;
}

static bool is_same_file(int a, int b)
{
    struct stat first;
    struct stat second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Whatever folder is now at the path, locked; -1 on failure. */
static int hold_folder(const reeve_home *home, reeve_error *error)
{
    int folder = reeve_folder_open(home->path, "state folder", &home->claim->account, 0700, error);
    if (folder >= 0 && is_same_file(folder, home->folder)) {
        close(folder);
        return fcntl(home->folder, F_DUPFD_CLOEXEC, 0);
    }
    if (folder >= 0 && !reeve_claim_lock(folder, home->path, 0, error)) {
        reeve_descriptor_close(&folder);
    }
    return folder;
}

bool reeve_home_open(reeve_home *home, reeve_error *error)
{
    /* The claim may be older than a removal of the folder. */
    home->folder = home->claim->lock;
    home->folder = hold_folder(home, error);
    if (home->folder >= 0) {
        home->db = reeve_state_open(home->path, &home->claim->account, error);
    }
    return home->db && listen_for_commands(home, error);
}

/* The open connection still reads the deleted file. NULL on failure. */
static reeve_db *copy_store(const reeve_home *home, int folder, reeve_error *error)
{
    if (!reeve_folder_lacks(folder, REEVE_STATE_STORE)) {
        reeve_error_set(error, "another store has taken its place; restart Portreeve to use that");
        return NULL;
    }
    unlinkat(folder, REEVE_STATE_STORE "-wal", 0);
    unlinkat(folder, REEVE_STATE_STORE "-shm", 0);
    reeve_db *db = reeve_state_open(home->path, &home->claim->account, error);
    if (db) {
        reeve_db_copy(home->db, db);
        if (reeve_db_finish(db, error)) {
            return db;
        }
    }
    reeve_db_close(db);
    unlinkat(folder, REEVE_STATE_STORE, 0);
    return NULL;
}

bool reeve_home_mend(reeve_home *home, reeve_error *error)
{
    if (reeve_folder_lacks(home->folder, REEVE_STATE_STORE)) {
        int folder = hold_folder(home, error);
        reeve_db *db = folder >= 0 ? copy_store(home, folder, error) : NULL;
        if (!db) {
            reeve_descriptor_close(&folder);
            return REEVE_FAIL(error, "the store was removed, and a restart would lose it: %s",
                              error->text);
        }
        reeve_db_close(home->db);
        close(home->folder);
        home->db = db;
        home->folder = folder;
        reeve_log("the store in %s was removed; it has been written again", home->path);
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

#include "daemon/link.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/claim.h"
#include "daemon/trouble.h"
#include "fleet/message.h"
#include "system/file.h"
#include "system/unix_socket.h"

enum {
    BATCHES_AT_ONCE = 64 /* then timers and commands get their turn */
};

static bool holds_echoes(const reeve_echo_batch *batch, size_t size)
{
    return size >= offsetof(reeve_echo_batch, echoes) && batch->format == REEVE_ECHO_FORMAT &&
           batch->count <= REEVE_BATCH_ECHOES_MAX && size == reeve_echo_batch_size(batch);
}

static void on_readable(evutil_socket_t socket, short what, void *user)
{
    (void)what;
    const reeve_link *link = user;
    reeve_payload batch;
    for (int i = 0; i < BATCHES_AT_ONCE; i++) {
        ssize_t size = recv(socket, &batch, sizeof batch, MSG_TRUNC);
        if (size < 0) {
            return;
        }
        if (holds_echoes(&batch.echoes, (size_t)size)) {
            link->take_echoes(&batch.echoes, link->user);
            continue;
        }
        bool valid =
            (size_t)size <= sizeof batch && reeve_batch_is_valid(&batch.reports, (size_t)size);
        link->take(valid ? &batch.reports : NULL, link->user);
    }
}

static bool is_in_use(const char *path)
{
    int folder = reeve_link_folder_open(path);
    int socket = folder < 0 ? -1 : reeve_socket_connect(folder, REEVE_LINK_SOCKET, SOCK_DGRAM);
    bool answers = socket >= 0;
    reeve_descriptor_close(&socket);
    reeve_descriptor_close(&folder);
    return answers;
}

static bool listen_in(reeve_link *link, int folder, reeve_error *error)
{
    int socket = reeve_socket_bind(folder, REEVE_LINK_SOCKET, SOCK_DGRAM, REEVE_LINK_SOCKET_MODE,
                                   &link->owner);
    if (socket < 0) {
        return REEVE_FAIL(error,
                          "cannot create " REEVE_LINK_SOCKET " in the link folder %s: %s; give the "
                          "folder to user %u",
                          link->name, strerror(errno), link->owner.user);
    }
    reeve_link_close(link);
    link->folder = folder;
    link->socket = socket;
    link->readable = event_new(link->events, socket, EV_READ | EV_PERSIST, on_readable, link);
    event_add(link->readable, NULL);
    return true;
}

static bool is_private(int folder, const reeve_account *owner)
{
    struct stat status;
    return fstat(folder, &status) == 0 && !(status.st_mode & S_IROTH) &&
           (!(status.st_mode & S_IRGRP) || status.st_gid == owner->group || status.st_gid == 0);
}

static int enter(reeve_link *link, int outer, reeve_error *error)
{
    if (!is_private(outer, &link->owner)) {
        reeve_error_set(error,
                        "other users can list the link folder %s; empty it, or name a folder of "
                        "its own",
                        link->name);
        return -1;
    }
    int inner = reeve_link_folder_enter(outer, &link->inner);
    if (inner < 0 || !reeve_file_give(inner, &link->owner, REEVE_LINK_INNER_MODE)) {
        reeve_error_set(error, "cannot use the link folder %s: %s; chown -R it to user %u",
                        link->name, strerror(errno), link->owner.user);
        reeve_descriptor_close(&inner);
    }
    return inner;
}

bool reeve_link_open(reeve_link *link, reeve_error *error)
{
    /* Asked first, since what follows gives the folders to this daemon's user. */
    if (is_in_use(link->path)) {
        return REEVE_FAIL(error,
                          "another daemon uses the link folder %s; stop it, or set another --link",
                          realpath(link->path, link->name) ? link->name : link->path);
    }
    reeve_claim_link_from_nginx(link->path, &link->owner);
    int outer =
        reeve_folder_open(link->path, "link folder", &link->owner, REEVE_LINK_FOLDER_MODE, error);
    if (!link->name[0] && !realpath(link->path, link->name)) {
        reeve_span_copy(reeve_span_of(link->path), link->name, sizeof link->name);
    }
    int folder = outer < 0 ? -1 : enter(link, outer, error);
    reeve_descriptor_close(&outer);
    if (folder >= 0 && !listen_in(link, folder, error)) {
        reeve_descriptor_close(&folder);
    }
    return folder >= 0;
}

/* The open folder shows a removal where the path is closed to this user, and the path a move. */
static bool is_lost(const reeve_link *link)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/" REEVE_LINK_SOCKET, link->path, link->inner.text);
    return reeve_folder_lacks(link->folder, REEVE_LINK_SOCKET) ||
           reeve_folder_lacks(AT_FDCWD, path);
}

bool reeve_link_mend(reeve_link *link, reeve_error *error)
{
    if (!is_lost(link)) {
        return true;
    }
    if (!reeve_link_open(link, error)) {
        return REEVE_FAIL(error,
                          "the link to nginx was removed from %s, and cannot be made again; let "
                          "user %u write there, or restart Portreeve",
                          link->name, link->owner.user);
    }
    link->is_unsaved = true;
    reeve_log("the link in %s was removed; it has been made again", link->name);
    return true;
}

bool reeve_link_model_is_damaged(const reeve_link *link)
{
    struct stat found;
    const struct stat *published = &link->model;
    if (fstatat(link->folder, REEVE_LINK_MODEL, &found, AT_SYMLINK_NOFOLLOW) != 0) {
        return published->st_ino != 0;
    }
    /* Another file is a command's, which amends the model when the daemon does not answer. */
    return found.st_ino == published->st_ino &&
           (found.st_size != published->st_size ||
            memcmp(&found.st_ctim, &published->st_ctim, sizeof found.st_ctim) != 0);
}

bool reeve_link_publish(reeve_link *link, reeve_span model, reeve_error *error)
{
    if (!reeve_file_replace(link->folder, REEVE_LINK_MODEL, model, REEVE_LINK_FILE_MODE,
                            &link->owner)) {
        return REEVE_FAIL(
            error,
            "cannot write the model to the link folder %s: %s; check its owner and free space",
            link->name, strerror(errno));
    }
    fstatat(link->folder, REEVE_LINK_MODEL, &link->model, AT_SYMLINK_NOFOLLOW);
    return true;
}

void reeve_link_close(reeve_link *link)
{
    if (link->readable) {
        event_free(link->readable);
        link->readable = NULL;
    }
    reeve_descriptor_close(&link->socket);
    reeve_descriptor_close(&link->folder);
}

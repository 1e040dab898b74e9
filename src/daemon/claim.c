#include "daemon/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/clock.h"
#include "system/file.h"
#include "system/socket.h"

/* Long enough for a daemon whose supervisor was killed to save and go. */
#define LOCK_PATIENCE REEVE_SECOND

enum {
    LOCK_RETRY_MICROSECONDS = 20000
};

bool reeve_claim_lock(int folder, const char *path, reeve_time patience, reeve_error *error)
{
    reeve_time deadline = reeve_clock_steady() + patience;
    while (flock(folder, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return REEVE_FAIL(error, "cannot lock the state folder %s: %s; keep it on a local disk",
                              path, strerror(errno));
        }
        if (reeve_clock_steady() >= deadline) {
            return REEVE_FAIL(error,
                              "the state folder %s is already locked by a running Portreeve; "
                              "stop that one, or give this one another --state",
                              path);
        }
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    return true;
}

static bool is_same_file(int a, int b)
{
    struct stat first;
    struct stat second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int reeve_claim_folder(const reeve_claim *claim, int held, const char *path, reeve_error *error)
{
    int folder =
        reeve_folder_open(path, "state folder", &claim->account, REEVE_STATE_FOLDER_MODE, error);
    if (folder >= 0 && is_same_file(folder, held)) {
        close(folder);
        return fcntl(held, F_DUPFD_CLOEXEC, 0);
    }
    if (folder >= 0 && !reeve_claim_lock(folder, path, 0, error)) {
        reeve_descriptor_close(&folder);
    }
    return folder;
}

bool reeve_claim_renew(reeve_claim *claim, const char *path, reeve_error *error)
{
    int folder = reeve_claim_folder(claim, claim->lock, path, error);
    if (folder >= 0) {
        close(claim->lock);
        claim->lock = folder;
    }
    return folder >= 0;
}

static void make_if_missing(const char *path, reeve_account owner, mode_t mode)
{
    reeve_error ignored; /* the daemon reports what it still lacks */
    int folder = reeve_folder_lacks(AT_FDCWD, path)
                     ? reeve_folder_open(path, "folder", &owner, mode, &ignored)
                     : -1;
    reeve_descriptor_close(&folder);
}

void reeve_claim_link_from_nginx(const char *path, const reeve_account *owner)
{
    int outer = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    reeve_link_name name;
    /* Where every user could list it, the name is no secret any more. */
    if (fstat(outer, &status) == 0 && !(status.st_mode & S_IROTH) &&
        reeve_link_folder_is_dedicated(outer) && reeve_link_folder_find(outer, &name) &&
        fchownat(outer, name.text, owner->user, owner->group, AT_SYMLINK_NOFOLLOW) == 0) {
        reeve_file_give(outer, owner, REEVE_LINK_FOLDER_MODE);
    }
    reeve_descriptor_close(&outer);
}

void reeve_claim_make_folders(const reeve_claim *claim, const reeve_config *config)
{
    reeve_claim_link_from_nginx(config->link, &claim->account);
    make_if_missing(config->state, claim->account, REEVE_STATE_FOLDER_MODE);
    make_if_missing(config->link, claim->account, REEVE_LINK_FOLDER_MODE);
}

static bool read_token(const char *folder, reeve_claim *claim, reeve_error *error)
{
    reeve_db *db = reeve_state_open(folder, &claim->account, error);
    bool read = db && reeve_state_admin_token(db, claim->admin_token, error);
    reeve_db_close(db);
    return read;
}

static bool take_admin_port(const reeve_config *config, reeve_claim *claim, reeve_error *error)
{
    reeve_endpoint endpoint = config->admin;
    claim->admin = reeve_socket_listen(&endpoint);
    if (claim->admin < 0 && errno == EADDRINUSE && !config->admin_given) {
        endpoint.port = 0;
        claim->admin = reeve_socket_listen(&endpoint);
    }
    const char *cause = strerror(errno);
    char text[REEVE_ENDPOINT_TEXT_SIZE];
    reeve_endpoint_format(&endpoint, text);
    snprintf(claim->admin_url, sizeof claim->admin_url, "http://%s", text);
    return claim->admin >= 0 ||
           REEVE_FAIL(error, "cannot listen on %s: %s; give --admin a free port of this machine",
                      text, cause);
}

bool reeve_claim_take(const reeve_config *config, reeve_claim *claim, reeve_error *error)
{
    *claim = (reeve_claim){.lock = -1, .admin = -1};
    if (reeve_account_choose(config->user, config->state, &claim->account, error)) {
        claim->lock = reeve_folder_open(config->state, "state folder", &claim->account,
                                        REEVE_STATE_FOLDER_MODE, error);
    }
    if (claim->lock >= 0 && reeve_claim_lock(claim->lock, config->state, LOCK_PATIENCE, error) &&
        take_admin_port(config, claim, error) && read_token(config->state, claim, error)) {
        return true;
    }
    reeve_claim_release(claim);
    return false;
}

void reeve_claim_release(reeve_claim *claim)
{
    reeve_descriptor_close(&claim->lock);
    reeve_descriptor_close(&claim->admin);
}

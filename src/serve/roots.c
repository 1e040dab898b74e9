/* Decides who nginx's workers are, and how they reach the folders that they serve. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/trouble.h"
#include "serve/workspace.h"

int reeve_workspace_pinned_root(const reeve_workspace *workspace, const char *root)
{
    for (size_t i = 0; i < workspace->pinned_roots.count; i++) {
        if (strcmp(workspace->pinned_roots.items[i].root, root) == 0) {
            return workspace->pinned_roots.items[i].folder;
        }
    }
    return -1;
}

/* False if the account lacks the names by which nginx must be told of it. */
static bool set_workers(reeve_workspace *workspace, const reeve_account *account)
{
    const struct passwd *user = getpwuid(account->user);
    const struct group *group = getgrgid(account->group);
    workspace->workers = *account;
    if (geteuid() == 0 && user && group) {
        workspace->worker_user = reeve_pool_format(&workspace->pool, "%s", user->pw_name);
        workspace->worker_group = reeve_pool_format(&workspace->pool, "%s", group->gr_name);
    }
    return geteuid() != 0 || (user && group);
}

bool reeve_workspace_choose_workers(reeve_workspace *workspace, const reeve_account *owner,
                                    reeve_error *error)
{
    reeve_account stand_in;
    if (set_workers(workspace, owner)) {
        return true;
    }
    if (!reeve_account_choose("nobody", NULL, &stand_in, error)) {
        return false;
    }
    return set_workers(workspace, &stand_in) ||
           REEVE_FAIL(error, "the group of the user nobody has no name; set `user`");
}

/* Asks the kernel, in a process with just the workers' rights. */
static bool workers_can_enter(const reeve_workspace *workspace, int from, const char *path)
{
    if (!workspace->worker_user || workspace->workers.user == 0) {
        return faccessat(from, path, X_OK, AT_EACCESS) == 0;
    }
    const reeve_account *account = &workspace->workers;
    pid_t pid = fork();
    if (pid == 0) {
        _exit(initgroups(workspace->worker_user, account->group) != 0 ||
              setgid(account->group) != 0 || setuid(account->user) != 0 ||
              faccessat(from, path, X_OK, 0) != 0);
    }
    int status = 1;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

static bool check_root(const char *root, const char *state, reeve_error *error)
{
    struct stat served;
    struct stat kept;
    int cause = stat(root, &served) != 0 ? errno : S_ISDIR(served.st_mode) ? 0 : ENOTDIR;
    if (cause) {
        return REEVE_FAIL(error, "cannot serve %s: %s; give root a folder that exists", root,
                          strerror(cause));
    }
    if (stat(state, &kept) == 0 && kept.st_dev == served.st_dev && kept.st_ino == served.st_ino) {
        return REEVE_FAIL(error, "%s is the state folder, which holds secrets; change --state",
                          root);
    }
    return true;
}

static bool admit(reeve_workspace *workspace, const reeve_config *config, const char *root,
                  bool running, reeve_error *error)
{
    if (!root || reeve_workspace_pinned_root(workspace, root) >= 0) {
        return true;
    }
    if (!check_root(root, config->state, error)) {
        return false;
    }
    if (workers_can_enter(workspace, AT_FDCWD, root)) {
        return true;
    }
    int folder = running ? -1 : reeve_workspace_keep(workspace, open(root, O_PATH | O_CLOEXEC));
    if (folder >= 0 && workers_can_enter(workspace, folder, ".")) {
        *REEVE_LIST_ADD(&workspace->pool, &workspace->pinned_roots) =
            (reeve_pinned_root){reeve_pool_copy(&workspace->pool, reeve_span_of(root)), folder};
        return true;
    }
    if (running || config->user || !workspace->worker_user ||
        reeve_config_faces_strangers(config)) {
        return REEVE_FAIL(error, "nginx's workers may not enter %s; let them, as with chmod o+x",
                          root);
    }
    reeve_log("nginx's workers run as root, since the user %s may not enter %s; "
              "chmod o+x it to avoid that",
              workspace->worker_user, root);
    set_workers(workspace, &(reeve_account){0});
    return true;
}

bool reeve_workspace_admit_roots(reeve_workspace *workspace, const reeve_config *config,
                                 bool running, reeve_error *error)
{
    bool admitted = admit(workspace, config, config->default_site.root, running, error);
    for (size_t i = 0; i < config->sites.count && admitted; i++) {
        admitted = admit(workspace, config, config->sites.items[i].root, running, error);
    }
    return admitted;
}

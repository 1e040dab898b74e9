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

static void set_workers(reeve_workspace *workspace, const reeve_account *account)
{
    const struct passwd *user = getpwuid(account->user);
    const struct group *group = getgrgid(account->group);
    bool named = user && group;
    if (!named) {
        reeve_log("nginx's workers run as root, since nginx needs names for user %u and "
                  "group %u, who own the state folder; add them to this system",
                  account->user, account->group);
    }
    workspace->worker_user =
        reeve_pool_format(&workspace->pool, "%s", named ? user->pw_name : "root");
    workspace->worker_group =
        reeve_pool_format(&workspace->pool, "%s", named ? group->gr_name : "root");
    workspace->workers_are_root = !named || account->user == 0;
}

/* Asks the kernel, in a process with just the workers' rights. */
static bool workers_can_enter(const reeve_workspace *workspace, int from, const char *path)
{
    if (!workspace->worker_user || workspace->workers_are_root) {
        return faccessat(from, path, X_OK, AT_EACCESS) == 0;
    }
    const reeve_account *account = &workspace->account;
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
    if (running || config->user || !workspace->worker_user) {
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
    if (!running && geteuid() == 0) {
        set_workers(workspace, &workspace->account);
    }
    bool admitted = admit(workspace, config, config->default_site.root, running, error);
    for (size_t i = 0; i < config->sites.count && admitted; i++) {
        admitted = admit(workspace, config, config->sites.items[i].root, running, error);
    }
    return admitted;
}

#include "serve/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/asset.h"
#include "serve/socket.h"
#include "store/file.h"

int reeve_workspace_keep(reeve_workspace *workspace, int descriptor)
{
    if (descriptor >= 0) {
        *REEVE_LIST_ADD(&workspace->pool, &workspace->inherited) = descriptor;
    }
    return descriptor;
}

static bool add_listener(reeve_workspace *workspace, reeve_endpoint endpoint, bool redirects,
                         reeve_error *error)
{
    int listening = reeve_workspace_keep(workspace, reeve_socket_listen(&endpoint));
    if (listening < 0) {
        int cause = errno;
        char text[REEVE_ENDPOINT_TEXT_SIZE];
        reeve_endpoint_format(&endpoint, text);
        return REEVE_FAIL(error, "cannot listen on %s: %s; %s", text, strerror(cause),
                          cause == EADDRINUSE ? "stop what uses that port, or change --listen"
                          : cause == EACCES   ? "start as root, or --listen on a port above 1023"
                                              : "give --listen an address of this machine");
    }
    *REEVE_LIST_ADD(&workspace->pool, &workspace->listeners) =
        (reeve_listener){endpoint, listening, redirects};
    return true;
}

bool reeve_workspace_listen(reeve_workspace *workspace, const reeve_config *config, bool trial,
                            reeve_error *error)
{
    const reeve_endpoint any_free = {reeve_address_from_ipv4((uint8_t[]){127, 0, 0, 1}), 0};
    size_t main_count = config->listen.count;
    for (size_t i = 0; i < main_count + config->redirect_listen.count; i++) {
        bool redirects = i >= main_count;
        reeve_endpoint wanted =
            redirects ? config->redirect_listen.items[i - main_count] : config->listen.items[i];
        if (!add_listener(workspace, trial ? any_free : wanted, redirects, error)) {
            return false;
        }
    }
    return true;
}

/* The state's owner can change what is in it, so root must follow no link there. */
static int open_subfolder(reeve_workspace *workspace, int parent, const char *name, uid_t owner)
{
    if (mkdirat(parent, name, 0700) != 0 && errno != EEXIST) {
        return -1;
    }
    int folder = reeve_workspace_keep(
        workspace, openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    return folder >= 0 && fchown(folder, owner, workspace->workers.group) == 0 &&
                   fchmod(folder, owner == workspace->workers.user ? 0700 : 02750) == 0
               ? folder
               : -1;
}

static bool write_demo(const reeve_workspace *workspace)
{
    for (const reeve_asset *asset = reeve_assets_demo; asset->name; asset++) {
        if (!reeve_file_replace(workspace->demo, asset->name, asset->content, 0600,
                                &workspace->workers)) {
            return false;
        }
    }
    return true;
}

/* The others lie in the link folder, whose mode the daemon then leaves as it is. */
bool reeve_workspace_furnish(reeve_workspace *workspace, const char *state,
                             const reeve_account *owner, reeve_error *error)
{
    uid_t worker = workspace->workers.user;
    int folder = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int link = folder >= 0 ? open_subfolder(workspace, folder, "link", owner->user) : -1;
    workspace->link = link;
    bool made = link >= 0 &&
                (workspace->temporary = open_subfolder(workspace, link, "temp", worker)) >= 0 &&
                (workspace->demo = open_subfolder(workspace, link, "demo", worker)) >= 0 &&
                write_demo(workspace);
    if (!made) {
        reeve_error_set(error,
                        "cannot write in the state folder %s: %s; check its permissions and free "
                        "space, or change --state",
                        state, strerror(errno));
    }
    reeve_descriptor_close(&folder);
    return made;
}

void reeve_workspace_close(reeve_workspace *workspace, int spared)
{
    for (size_t i = 0; i < workspace->inherited.count; i++) {
        if (workspace->inherited.items[i] != spared) {
            close(workspace->inherited.items[i]);
        }
    }
    reeve_pool_free(&workspace->pool);
    *workspace = (reeve_workspace){0};
}

#include "serve/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/asset.h"
#include "system/file.h"
#include "system/link_folder.h"
#include "system/socket.h"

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

/* A folder that is opened again takes the number that nginx's config has for it. */
static bool keep_as(reeve_workspace *workspace, int folder, int *kept)
{
    if (*kept <= 0) {
        *kept = reeve_workspace_keep(workspace, folder);
        return folder >= 0;
    }
    bool replaced = folder >= 0 && dup3(folder, *kept, O_CLOEXEC) >= 0;
    reeve_descriptor_close(&folder);
    return replaced;
}

/* The state's owner can change what is in it, so root must follow no link there. */
static bool open_subfolder(reeve_workspace *workspace, int parent, const char *name,
                           const reeve_account *owner, mode_t mode, int *kept)
{
    return (mkdirat(parent, name, 0700) == 0 || errno == EEXIST) &&
           keep_as(workspace, openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                   kept) &&
           reeve_file_give(*kept, owner, mode);
}

/* Each page holds only its own part, which follows the common header. */
static bool write_demo(reeve_workspace *workspace)
{
    const reeve_asset *header = reeve_asset_find(reeve_assets_demo, "header.html");
    for (const reeve_asset *asset = reeve_assets_demo; asset->name; asset++) {
        const char *content = reeve_pool_format(
            &workspace->pool, "%s%s", strstr(asset->name, ".html") ? header->content.data : "",
            asset->content.data);
        if (asset != header &&
            !reeve_file_replace(workspace->demo, asset->name, reeve_span_of(content), 0600,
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
    const reeve_account *workers = &workspace->workers;
    int folder = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A full disk must not keep a site down for the sake of the demo, whose old pages stay. */
    bool made =
        folder >= 0 &&
        open_subfolder(workspace, folder, "link", owner, REEVE_LINK_FOLDER_MODE,
                       &workspace->link) &&
        open_subfolder(workspace, workspace->link, "temp", workers, 0700, &workspace->temporary) &&
        open_subfolder(workspace, workspace->link, "demo", workers, 0700, &workspace->demo) &&
        (write_demo(workspace) || errno == ENOSPC || errno == EDQUOT);
    if (!made) {
        reeve_error_set(error,
                        "cannot write in the state folder %s: %s; check its permissions and free "
                        "space, or change --state",
                        state, strerror(errno));
    }
    reeve_descriptor_close(&folder);
    return made;
}

bool reeve_workspace_has_lost_folders(const reeve_workspace *workspace)
{
    const int folders[] = {workspace->link, workspace->temporary, workspace->demo};
    bool lost = false;
    for (size_t i = 0; i < REEVE_COUNT(folders); i++) {
        struct stat status;
        lost |= fstat(folders[i], &status) == 0 && status.st_nlink == 0;
    }
    return lost;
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

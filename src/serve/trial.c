#include "serve/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "serve/nginx.h"

bool reeve_trial_is_needed(const reeve_config *config)
{
    return !reeve_config_serves_demo(config) || config->default_site.tls_certificate ||
           config->nginx || config->include_main.count || config->include_http.count ||
           config->include_server.count || config->include_location.count;
}

/* A folder that is already removed stands in for all of them, so nothing can be left behind. */
static bool furnish(reeve_workspace *workspace, reeve_error *error)
{
    const char *parent = getenv("TMPDIR");
    char *path =
        reeve_pool_format(&workspace->pool, "%s/portreeve-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(path)) {
        return REEVE_FAIL(error, "cannot make %s: %s; set TMPDIR", path, strerror(errno));
    }
    int folder = reeve_workspace_keep(workspace, open(path, O_RDONLY | O_CLOEXEC));
    workspace->link = workspace->temporary = workspace->demo = folder;
    rmdir(path);
    return true;
}

bool reeve_trial_run(const reeve_config *config, reeve_error *error)
{
    reeve_workspace workspace = {0};
    reeve_nginx nginx;
    reeve_account owner;
    bool passed = reeve_nginx_find(&nginx, config, &workspace, error) &&
                  reeve_account_choose(config->user, config->state, &owner, error) &&
                  reeve_workspace_choose_workers(&workspace, &owner, error) &&
                  reeve_workspace_listen(&workspace, config, true, error) &&
                  furnish(&workspace, error) &&
                  reeve_workspace_admit_roots(&workspace, config, false, error) &&
                  reeve_nginx_test(&nginx, config, error);
    reeve_workspace_close(&workspace, -1);
    return passed;
}

/* Finds the daemon's inner folder, in the master if that is root, and keeps its name a secret. */
#include "nginx/module.h"

#include <sys/prctl.h>

/* What root makes goes to the owner of the folder above, who may be the daemon's user. */
static bool hand_over(int folder, mode_t mode)
{
    struct stat status;
    struct stat parent;
    return fstat(folder, &status) == 0 && fstatat(folder, "..", &parent, 0) == 0 &&
           (status.st_uid != 0 ||
            (fchown(folder, parent.st_uid, 0) == 0 && fchmod(folder, mode) == 0));
}

/* Where every user can list it, the name would be no secret. */
static bool is_private(int folder)
{
    struct stat status;
    errno = EPERM;
    return fstat(folder, &status) == 0 && (status.st_mode & S_IROTH) == 0;
}

/* One that was made for it, as a container's volume is, usually has mode 0755. */
static void close_if_unused(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0) {
        reeve_link_name name;
        if (reeve_link_folder_is_dedicated(folder) && !reeve_link_folder_find(folder, &name)) {
            fchmod(folder, REEVE_LINK_FOLDER_MODE);
        }
        close(folder);
    }
}

/* The daemon may start later, and the workers must know the name by then. */
static bool enter(const char *path, reeve_link_name *name)
{
    bool is_new = mkdir(path, REEVE_LINK_FOLDER_MODE) == 0;
    close_if_unused(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_new ? O_NOFOLLOW : 0));
    if (folder < 0) {
        return false;
    }
    int inner = (is_new ? hand_over(folder, REEVE_LINK_FOLDER_MODE) : is_private(folder))
                    ? reeve_link_folder_enter(folder, name)
                    : -1;
    bool entered = inner >= 0 && hand_over(inner, REEVE_LINK_INNER_MODE);
    if (inner >= 0) {
        close(inner);
    }
    close(folder);
    return entered;
}

ngx_int_t reeve_nginx_enter_link(ngx_cycle_t *cycle)
{
    reeve_main_conf *conf = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_portreeve_module);
    if (!conf || !conf->used || ngx_test_config || geteuid() != 0) {
        return NGX_OK;
    }
    conf->has_root = true;
    if (!enter((const char *)conf->link_folder.data, &conf->link_name)) {
        ngx_log_error(NGX_LOG_ERR, cycle->log, errno,
                      "portreeve: cannot use the link folder \"%V\"; start the daemon, and then "
                      "reload nginx",
                      &conf->link_folder);
    }
    return NGX_OK;
}

void reeve_nginx_find_link(reeve_main_conf *conf)
{
    int folder = open((const char *)conf->link_folder.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        reeve_link_folder_find(folder, &conf->link_name);
        close(folder);
    }
}

void reeve_nginx_hide_memory(const ngx_cycle_t *cycle, const reeve_main_conf *conf)
{
    const ngx_core_conf_t *core = (ngx_core_conf_t *)ngx_get_conf(cycle->conf_ctx, ngx_core_module);
    if (conf->has_root && core->rlimit_core == NGX_CONF_UNSET) {
        prctl(PR_SET_DUMPABLE, 0);
    }
}

#include "config/config.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/file.h"
#include "config/flags.h"
#include "config/reconcile.h"
#include "config/rules.h"
#include "config/setting.h"
#include "config/text_file.h"
#include "patrol/settings.h"

#define STATE_OF_ROOT "/var/lib/portreeve"

enum {
    FILE_BYTES_MAX = 8 << 20
};

static bool read_file(reeve_config *config, const char *name, const char *folder,
                      reeve_error *error)
{
    reeve_span text;
    config->file = reeve_value_path(&(reeve_value){NULL, name, folder, &config->pool});
    if (!reeve_text_file_read(&config->pool, config->file, FILE_BYTES_MAX, &text, error)) {
        return false;
    }
    const char *beside = dirname(reeve_pool_copy(&config->pool, reeve_span_of(config->file)));
    return reeve_config_parse(config, text, beside, error) ||
           REEVE_FAIL(error, "%s:%s", name, error->text);
}

static bool choose_state_folder(reeve_config *config, reeve_error *error)
{
    /* The daemon reloads its config after it has given up root. */
    static bool has_been_root;
    has_been_root |= geteuid() == 0;
    if (config->state) {
        return true;
    }
    const char *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (has_been_root) {
        config->state = STATE_OF_ROOT;
    } else if (xdg && xdg[0] == '/') {
        config->state = reeve_pool_format(&config->pool, "%s/portreeve", xdg);
    } else if (home && home[0] == '/') {
        config->state = reeve_pool_format(&config->pool, "%s/.local/state/portreeve", home);
    }
    return config->state || REEVE_FAIL(error, "HOME is not set; name a folder with --state DIR");
}

/* Keeps the file's crawlers, and those of the defaults whose titles the file does not use. */
static bool add_default_crawlers(reeve_config *config, reeve_error *error)
{
    size_t own = config->crawlers.count;
    if (!reeve_config_parse(config, reeve_span_of(reeve_default_crawlers), "/", error)) {
        return false;
    }
    reeve_config_crawler *crawlers = config->crawlers.items;
    size_t kept = own;
    for (size_t i = own; i < config->crawlers.count; i++) {
        bool replaced = false;
        for (size_t j = 0; j < own; j++) {
            replaced |= strcasecmp(crawlers[i].head.name, crawlers[j].head.name) == 0;
        }
        if (!replaced) {
            crawlers[kept++] = crawlers[i];
        }
    }
    config->crawlers.count = kept;
    return true;
}

static bool add_named_sites(reeve_config *config, reeve_error *error)
{
    if (config->server_names.count > REEVE_CONFIG_SECTIONS_MAX) {
        return REEVE_FAIL(error, "server_names has more than %d names; keep fewer",
                          REEVE_CONFIG_SECTIONS_MAX);
    }
    for (size_t i = 0; i < config->server_names.count; i++) {
        bool known = false;
        for (size_t j = 0; j < config->sites.count && !known; j++) {
            known = strcmp(config->sites.items[j].head.name, config->server_names.items[i]) == 0;
        }
        if (!known) {
            REEVE_LIST_ADD(&config->pool, &config->sites)->head.name =
                config->server_names.items[i];
        }
    }
    return true;
}

static bool load(reeve_config *config, const reeve_config_flags *flags, reeve_error *error)
{
    char buffer[PATH_MAX];
    const char *folder = getcwd(buffer, sizeof buffer) ? buffer : ".";
    if ((flags->file && !read_file(config, flags->file, folder, error)) ||
        !reeve_config_flags_apply(flags, folder, config, error) ||
        !reeve_setting_store_defaults(reeve_settings_table, &config->pool, config, error)) {
        return false;
    }
    config->admin_given = reeve_setting_is_given(reeve_settings_table, "admin", config);
    return add_named_sites(config, error) && choose_state_folder(config, error) &&
           add_default_crawlers(config, error) && reeve_config_reconcile(config, error) &&
           reeve_patrol_check_config(config, error) && reeve_config_build_rules(config, error);
}

reeve_config *reeve_config_load(const reeve_config_flags *flags, reeve_error *error)
{
    reeve_pool pool = {0};
    reeve_config *config = reeve_pool_allocate(&pool, sizeof *config);
    config->pool = pool;
    if (!load(config, flags, error)) {
        reeve_config_free(config);
        return NULL;
    }
    return config;
}

void reeve_config_free(reeve_config *config)
{
    if (config) {
        reeve_pool pool = config->pool;
        reeve_pool_free(&pool);
    }
}

const char *reeve_config_find_state(const reeve_config *config)
{
    bool is_absent = !reeve_setting_is_given(reeve_settings_table, "state", config) &&
                     access(config->state, F_OK) != 0;
    return is_absent && access(STATE_OF_ROOT, F_OK) == 0 ? STATE_OF_ROOT : config->state;
}

bool reeve_config_trusts_peers(const reeve_config *config)
{
    return config->trusted.count + config->trusted_from_files.count > 0;
}

bool reeve_config_has_origin(const reeve_config *config)
{
    bool has_origin = config->default_site.upstream.url || config->default_site.root;
    for (size_t i = 0; i < config->sites.count; i++) {
        has_origin |= config->sites.items[i].upstream.url || config->sites.items[i].root;
    }
    return has_origin;
}

bool reeve_config_serves_demo(const reeve_config *config)
{
    return !config->forward_auth && !reeve_config_has_origin(config);
}

#include "config/config.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/file.h"
#include "config/flags.h"
#include "config/rules.h"
#include "config/setting.h"
#include "config/text_file.h"
#include "patrol/settings.h"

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
    if (config->state) {
        return true;
    }
    const char *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (geteuid() == 0) {
        config->state = "/var/lib/portreeve";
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

static void add_named_sites(reeve_config *config)
{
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
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool check_hosts(reeve_config *config, reeve_error *error)
{
    reeve_texts hosts = {0};
    for (size_t i = 0; i < config->sites.count; i++) {
        const reeve_config_site *site = &config->sites.items[i];
        if (site->tls_certificate && !config->default_site.tls_certificate) {
            return REEVE_FAIL(error,
                              "site %s has a certificate but other hosts have none; set "
                              "tls_certificate and tls_key outside the sections too",
                              site->head.name);
        }
        *REEVE_LIST_ADD(&config->pool, &hosts) = site->head.name;
        for (size_t j = 0; j < site->aliases.count; j++) {
            *REEVE_LIST_ADD(&config->pool, &hosts) = site->aliases.items[j];
        }
    }
    if (hosts.count > 0) {
        qsort(hosts.items, hosts.count, sizeof *hosts.items, compare_texts);
    }
    for (size_t i = 1; i < hosts.count; i++) {
        if (strcmp(hosts.items[i - 1], hosts.items[i]) == 0) {
            return REEVE_FAIL(error, "the host %s is named twice; give it to one site",
                              hosts.items[i]);
        }
    }
    return true;
}

static bool check_together(const reeve_config *config, reeve_error *error)
{
    if (!reeve_config_site_check(&config->default_site, error)) {
        return REEVE_FAIL(error, "the config %s", error->text);
    }
    if (config->redirect_listen.count > 0 && !config->default_site.tls_certificate) {
        return REEVE_FAIL(error, "redirect_listen leads to HTTPS; set tls_certificate and tls_key");
    }
    if (!reeve_config_trusts_peers(config) &&
        (config->proxy_protocol ||
         reeve_setting_is_given(reeve_settings_table, "client_address_header", config))) {
        return REEVE_FAIL(error, "%s is believed only from trusted peers; list them in trust_proxy",
                          config->proxy_protocol ? "proxy_protocol" : "client_address_header");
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
    add_named_sites(config);
    return choose_state_folder(config, error) && add_default_crawlers(config, error) &&
           check_together(config, error) && check_hosts(config, error) &&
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

bool reeve_config_trusts_peers(const reeve_config *config)
{
    return config->trusted.count + config->trusted_from_files.count > 0;
}

bool reeve_config_serves_demo(const reeve_config *config)
{
    bool has_origin = config->default_site.upstream.url || config->default_site.root;
    for (size_t i = 0; i < config->sites.count; i++) {
        has_origin |= config->sites.items[i].upstream.url || config->sites.items[i].root;
    }
    return !has_origin;
}

static bool texts_differ(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") != 0;
}

static bool endpoints_differ(const reeve_endpoints *a, const reeve_endpoints *b)
{
    bool differ = a->count != b->count;
    for (size_t i = 0; i < a->count && !differ; i++) {
        differ = !reeve_endpoint_equals(&a->items[i], &b->items[i]);
    }
    return differ;
}

const char *reeve_config_needs_restart(const reeve_config *running, const reeve_config *fresh)
{
    const struct {
        const char *name;
        bool differs;
    } fixed[] = {
        {"listen", endpoints_differ(&running->listen, &fresh->listen)},
        {"redirect_listen", endpoints_differ(&running->redirect_listen, &fresh->redirect_listen)},
        {"admin", !reeve_endpoint_equals(&running->admin, &fresh->admin)},
        {"state", texts_differ(running->state, fresh->state)},
        {"user", texts_differ(running->user, fresh->user)},
        {"nginx", texts_differ(running->nginx, fresh->nginx)},
    };
    for (size_t i = 0; i < REEVE_COUNT(fixed); i++) {
        if (fixed[i].differs) {
            return fixed[i].name;
        }
    }
    return NULL;
}

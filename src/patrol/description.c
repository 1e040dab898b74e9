#include "patrol/description.h"

#include <unistd.h>

#include "patrol/likeness.h"
#include "system/json.h"

static void add_site(json_t *sites, const char *name)
{
    json_t *site = reeve_json_text(name);
    bool is_listed = false;
    for (size_t i = 0; i < json_array_size(sites); i++) {
        is_listed |= json_equal(json_array_get(sites, i), site);
    }
    if (!is_listed) {
        json_array_append(sites, site);
    }
    json_decref(site);
}

static void add_sites(json_t *sites, const reeve_texts *given, reeve_alias alias, reeve_pool *pool)
{
    const char *name = basename(alias.name);
    for (size_t i = 0; i < given->count; i++) {
        add_site(sites, reeve_template_fill(given->items[i], name, NULL, pool));
    }
    if (given->count == 0) {
        const char *folder = alias.path ? basename(alias.path) : "";
        name = strchr(folder, '.') ? folder : name;
        add_site(sites, name);
        add_site(sites, reeve_pool_format(pool, "www.%s", name));
    }
}

/* A lone component is taken to be the default site too, as under `serve` without server names. */
static json_t *list_sites(reeve_job *job)
{
    const reeve_component *component = job->component;
    reeve_pool *pool = &job->pool;
    const reeve_texts *given = &component->settings->sites;
    json_t *sites = json_array();
    add_sites(sites, given, (reeve_alias){component->name, component->path}, pool);
    for (size_t i = 0; i < component->aliases.count; i++) {
        add_sites(sites, given, component->aliases.items[i], pool);
    }
    if (given->count == 0 && job->components->count == 1) {
        json_array_append_new(sites, json_string("_"));
    }
    return sites;
}

/* The daemon's user owns the state folder and may accept baselines, so no site may be that user. */
static bool runs_as(reeve_job *job, uid_t daemon_user)
{
    reeve_error ignored;
    reeve_identity identity;
    return geteuid() == 0 && job->component->path &&
           reeve_component_identity(job->component, false, &job->pool, &identity, &ignored) &&
           identity.user == daemon_user;
}

static json_t *describe_component(reeve_job *job, const reeve_vantage *vantage, uid_t daemon_user)
{
    const reeve_component *component = job->component;
    const reeve_config_component *settings = component->settings;
    uint64_t probes =
        (component->path && settings->files) + settings->pages.count + settings->commands.count;
    return json_pack(
        "{ss sI sb sf so sb sb sI}", "name", component->name, "likeness",
        job->config->redis.name ? reeve_likeness_of(component, vantage, &job->pool) : 0, "exposed",
        runs_as(job, daemon_user), "cost", settings->cost, "sites", list_sites(job), "repairs",
        settings->repair.count > 0, "new", reeve_job_lacks_baseline(job), "longest_probe",
        (json_int_t)probes * (json_int_t)settings->timeout);
}

json_t *reeve_description_make(const reeve_job *all, uid_t daemon_user)
{
    reeve_pool pool = {0};
    reeve_vantage vantage = reeve_vantage_find(&pool);
    json_t *components = json_array();
    for (size_t i = 0; i < all->components->count; i++) {
        reeve_job job = *all;
        job.component = &all->components->items[i];
        json_array_append_new(components, describe_component(&job, &vantage, daemon_user));
        reeve_pool_free(&job.pool);
    }
    json_decref(vantage.shares);
    reeve_pool_free(&pool);
    const reeve_config *config = all->config;
    return json_pack("{ss sI sI sI so}", "scheduler", config->patrol_scheduler, "budget",
                     (json_int_t)config->patrol_budget, "tick", (json_int_t)config->patrol_tick,
                     "mass_update", (json_int_t)config->patrol_mass_update, "components",
                     components);
}

#include "config/rules.h"

typedef struct {
    reeve_pool *pool;
    REEVE_LIST(reeve_path_rule) paths;
    REEVE_LIST(reeve_network_rule) networks;
    REEVE_LIST(reeve_site_mode) modes;
} rule_lists;

#define COPY(array, text) reeve_span_copy(reeve_span_of((text) ? (text) : ""), array, sizeof(array))

/* These stop one past the limit, since a rule is many times larger than its text. */

static void add_paths(rule_lists *lists, const char *site, const reeve_texts *paths,
                      reeve_path_effect effect)
{
    for (size_t i = 0; i < paths->count && lists->paths.count <= REEVE_PATH_RULES_MAX; i++) {
        reeve_path_rule *rule = REEVE_LIST_ADD(lists->pool, &lists->paths);
        COPY(rule->site, site);
        COPY(rule->path, paths->items[i]);
        rule->effect = effect;
    }
}

static void add_networks(rule_lists *lists, const char *site, const reeve_networks *networks,
                         reeve_network_effect effect)
{
    for (size_t i = 0; i < networks->count && lists->networks.count <= REEVE_NETWORK_RULES_MAX;
         i++) {
        reeve_network_rule *rule = REEVE_LIST_ADD(lists->pool, &lists->networks);
        COPY(rule->site, site);
        rule->network = networks->items[i];
        rule->effect = effect;
    }
}

static void add_site(rule_lists *lists, const reeve_config_site *site)
{
    add_paths(lists, site->head.name, &site->exempt, REEVE_PATH_EXEMPT);
    add_paths(lists, site->head.name, &site->sensitive, REEVE_PATH_SENSITIVE);
    add_networks(lists, site->head.name, &site->allow, REEVE_NETWORK_ALLOW);
    add_networks(lists, site->head.name, &site->deny, REEVE_NETWORK_DENY);
    if (site->mode) {
        reeve_site_mode *mode = REEVE_LIST_ADD(lists->pool, &lists->modes);
        COPY(mode->site, site->head.name);
        mode->observe = strcmp(site->mode, "observe") == 0;
    }
}

static void fill_settings(const reeve_config *config, reeve_settings *settings)
{
    COPY(settings->operator_name, config->operator_name);
    COPY(settings->contact, config->contact);
    settings->observe = config->observe;
    settings->beacon = config->beacon;
    settings->own_policy_count = (uint32_t)config->policies.count;
    for (size_t i = 0; i < config->policies.count; i++) {
        const reeve_config_policy *policy = &config->policies.items[i];
        reeve_own_policy *own = &settings->own_policies[i];
        COPY(own->name, policy->head.name);
        own->friction = (float)policy->friction;
        own->stops = (float)policy->stops;
        own->cost = (float)policy->cost;
    }
}

static bool within(size_t count, size_t most, const char *things, reeve_error *error)
{
    return count <= most ||
           REEVE_FAIL(error, "the config has too many %s; keep at most %zu", things, most);
}

bool reeve_config_build_rules(reeve_config *config, reeve_error *error)
{
    rule_lists lists = {.pool = &config->pool};
    add_site(&lists, &config->default_site);
    for (size_t i = 0; i < config->sites.count; i++) {
        add_site(&lists, &config->sites.items[i]);
    }
    for (size_t i = 0; i < config->crawlers.count; i++) {
        add_networks(&lists, NULL, &config->crawlers.items[i].ranges, REEVE_NETWORK_CRAWLER);
    }
    if (!within(config->policies.count, REEVE_OWN_POLICIES_MAX, "policies", error) ||
        !within(lists.paths.count, REEVE_PATH_RULES_MAX, "exempt and sensitive paths", error) ||
        !within(lists.networks.count, REEVE_NETWORK_RULES_MAX, "networks", error) ||
        !within(lists.modes.count, REEVE_SITE_MODES_MAX, "sites with a mode", error)) {
        return false;
    }
    config->rules = (reeve_rules){.page_template = config->page_template,
                                  .paths = lists.paths.items,
                                  .path_count = lists.paths.count,
                                  .networks = lists.networks.items,
                                  .network_count = lists.networks.count,
                                  .modes = lists.modes.items,
                                  .mode_count = lists.modes.count};
    fill_settings(config, &config->rules.settings);
    return true;
}

/* What the operator has laid down. The daemon publishes it to nginx within the model. */
#pragma once

#include "base/address.h"
#include "filter/policy.h"

enum {
    REEVE_SITE_SIZE = 64,
    REEVE_RULE_PATH_SIZE = 128,
    REEVE_OWN_POLICIES_MAX = REEVE_POLICIES_MAX - REEVE_POLICY_OWN,
    REEVE_PATH_RULES_MAX = 1024,
    REEVE_NETWORK_RULES_MAX = 262144,
    REEVE_KIND_RULES_MAX = 256,
    REEVE_SITE_MODES_MAX = 4096,
    REEVE_TEMPLATE_SIZE_MAX = 65536
};

/* A policy that nginx applies through $portreeve_policy. Each figure is in [0, 1]. */
typedef struct {
    char name[32];
    float friction; /* how much it bothers a wanted visit; a check has 0.15 */
    float stops;    /* the share of an unwanted visit's harm that it is expected to stop */
    float cost;     /* what it costs the server */
} reeve_own_policy;

typedef struct {
    char operator_name[96]; /* shown on refusals, as is the contact; either may be empty */
    char contact[160];
    uint32_t observe; /* nonzero: restrict nobody, on sites without a mode of their own */
    uint32_t beacon;  /* nonzero: ask new browsers, by a Link header, to fetch the beacon */
    uint32_t own_policy_count;
    reeve_own_policy own_policies[REEVE_OWN_POLICIES_MAX];
} reeve_settings;

typedef enum {
    REEVE_PATH_EXEMPT = 1,
    REEVE_PATH_SENSITIVE = 2
} reeve_path_effect;

/* Matches the normalised path itself and all below it; a closing `*` matches any ending. */
typedef struct {
    char site[REEVE_SITE_SIZE]; /* empty for every site, here and below */
    char path[REEVE_RULE_PATH_SIZE];
    uint32_t effect;
} reeve_path_rule;

typedef enum {
    REEVE_NETWORK_ALLOW,
    REEVE_NETWORK_DENY,
    REEVE_NETWORK_CRAWLER /* verified by DNS or listed in a range file */
} reeve_network_effect;

/* An override beats a crawler's range; then the narrowest wins, and then a site's own. */
typedef struct {
    char site[REEVE_SITE_SIZE];
    reeve_network network;
    uint32_t effect;
    reeve_time expires; /* 0 for never */
} reeve_network_rule;

/* For a kind of visitor. Any network override beats it; a site's own wins, and then a deny. */
typedef struct {
    char site[REEVE_SITE_SIZE];
    char agent[64];     /* part of the user agent, in either case; if empty, `kind_id` counts */
    uint64_t kind_id;   /* as from reeve_context_kind_id */
    uint64_t denies;    /* nonzero to deny, zero to allow */
    reeve_time expires; /* 0 for never */
} reeve_kind_rule;

typedef struct {
    char site[REEVE_SITE_SIZE];
    uint32_t observe;
} reeve_site_mode;

/* The arrays are borrowed, and may be in any order. */
typedef struct {
    reeve_settings settings;
    reeve_span page_template; /* empty for web/check/page.html */
    const reeve_path_rule *paths;
    size_t path_count;
    const reeve_network_rule *networks;
    size_t network_count;
    const reeve_site_mode *modes;
    size_t mode_count;
    const reeve_kind_rule *kinds;
    size_t kind_count;
} reeve_rules;

static inline bool reeve_rule_is_in_force(const char *rule_site, reeve_time expires,
                                          const char *site, reeve_time now)
{
    return (rule_site[0] == '\0' || strcmp(rule_site, site) == 0) &&
           (expires == 0 || now < expires);
}

#define REEVE_RULES_DEFAULT ((reeve_rules){.settings = {.beacon = 1}})

const char *reeve_settings_policy_name(const reeve_settings *settings, reeve_policy policy);

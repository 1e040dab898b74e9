/*
 * What the operator has ordered while running: allowed and denied networks and kinds, and modes.
 * An empty site stands for every site.
 */
#pragma once

#include "filter/rules.h"
#include "store/db.h"

enum {
    REEVE_OVERRIDES_MAX = 65536
};

/*
 * Replaces what was laid down for this very subject: on the rule's site, or on every site. A
 * subject is a network as reeve_network_format writes it, or a kind of visitor; the rule's network
 * is unused.
 */
void reeve_overrides_set(reeve_db *db, const char *subject, const reeve_network_rule *rule,
                         reeve_time now);

/* These return how many they removed: those for this very subject, or within the network. */
int64_t reeve_overrides_remove(reeve_db *db, const char *subject, const char *site);
int64_t reeve_overrides_remove_within(reeve_db *db, const reeve_network *network, const char *site);

int64_t reeve_overrides_count(reeve_db *db);

typedef struct {
    const char *site;
    const reeve_network *touching; /* unless NULL, only networks that overlap it */
    bool only_kinds;
    size_t most; /* 0 for all */
} reeve_override_filter;

/* Those in force, newest first. */
json_t *reeve_overrides_json(reeve_db *db, reeve_override_filter filter, reeve_time now);

/* `mode` is "on", "observe", or NULL to go back to the config. */
void reeve_modes_set(reeve_db *db, const char *site, const char *mode, reeve_time now);
int64_t reeve_modes_count(reeve_db *db);
json_t *reeve_modes_json(reeve_db *db);

/*
 * Lets a change of `observe` in the config or flags beat an earlier `portreeve mode` for every
 * site. Call it outside a transaction.
 */
void reeve_modes_follow_config(reeve_db *db, bool observe);

/* Rules that own their arrays of networks, kinds and modes. Starts zeroed. */
typedef struct {
    reeve_rules rules;
    reeve_network_rule *networks;
    reeve_kind_rule *kinds;
    reeve_site_mode *modes;
} reeve_merged_rules;

/* `base` with the overrides and modes laid over it, and room for `spare` further networks. */
reeve_merged_rules reeve_overrides_merge(reeve_db *db, const reeve_rules *base, size_t spare,
                                         reeve_time now);
void reeve_merged_rules_free(reeve_merged_rules *merged);

/* The order of the overrides, which come first among merged networks: by network and site. */
int reeve_network_rules_compare(const void *a, const void *b);

/* Returns how many it deleted. */
int64_t reeve_overrides_expire(reeve_db *db, reeve_time now);

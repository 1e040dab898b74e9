#include "store/overrides.h"

#include <stdlib.h>

#include "store/kind_overrides.h"
#include "system/json.h"
#include "system/memory.h"

static bool covers(const reeve_network *outer, const reeve_network *inner)
{
    return outer->bits <= inner->bits && reeve_network_contains(outer, &inner->address);
}

static bool network_of(const json_t *override, reeve_network *network)
{
    return reeve_network_parse(reeve_span_of(reeve_json_get_text(override, "subject")), network);
}

void reeve_overrides_set(reeve_db *db, const char *subject, const reeve_network_rule *rule,
                         reeve_time now)
{
    reeve_overrides_remove(db, subject, rule->site);
    const char *effect = rule->effect == REEVE_NETWORK_ALLOW ? "allow" : "deny";
    reeve_db_run(db, "INSERT INTO overrides VALUES (?, ?, ?, ?, ?)",
                 REEVE_DB_VALUES(REEVE_DB_TEXT(subject), REEVE_DB_TEXT(rule->site),
                                 REEVE_DB_TEXT(effect), REEVE_DB_INTEGER(now),
                                 REEVE_DB_INTEGER(rule->expires)));
}

int64_t reeve_overrides_remove(reeve_db *db, const char *subject, const char *site)
{
    return reeve_db_run(db, "DELETE FROM overrides WHERE subject = ? AND ? IN ('', site)",
                        REEVE_DB_VALUES(REEVE_DB_TEXT(subject), REEVE_DB_TEXT(site)));
}

int64_t reeve_overrides_remove_within(reeve_db *db, const reeve_network *network, const char *site)
{
    json_t *overrides =
        reeve_overrides_json(db, (reeve_override_filter){.site = site, .touching = network}, 0);
    int64_t removed = 0;
    for (size_t i = 0; i < json_array_size(overrides); i++) {
        const json_t *override = json_array_get(overrides, i);
        reeve_network part;
        if (network_of(override, &part) && covers(network, &part)) {
            removed += reeve_overrides_remove(db, reeve_json_get_text(override, "subject"), site);
        }
    }
    json_decref(overrides);
    return removed;
}

int64_t reeve_overrides_count(reeve_db *db)
{
    return reeve_db_integer(db, "SELECT count(*) FROM overrides", NULL);
}

static bool passes(const reeve_override_filter *filter, reeve_span subject)
{
    reeve_network network;
    if (!reeve_network_parse(subject, &network)) {
        return !filter->touching;
    }
    const reeve_network *other = filter->touching;
    return other ? covers(&network, other) || covers(other, &network) : !filter->only_kinds;
}

/* JSON for each of 65,536 would take 60 MB and a fifth of a second. */
json_t *reeve_overrides_json(reeve_db *db, reeve_override_filter filter, reeve_time now)
{
    json_t *found = json_array();
    sqlite3_stmt *row =
        reeve_db_query(db,
                       "SELECT subject, site, effect, time, expires FROM overrides"
                       " WHERE (?1 = '' OR site IN ('', ?1)) AND (expires = 0 OR expires > ?2)"
                       " ORDER BY time DESC",
                       REEVE_DB_VALUES(REEVE_DB_TEXT(filter.site), REEVE_DB_INTEGER(now)));
    while (reeve_db_row(db, row)) {
        if ((filter.most == 0 || json_array_size(found) < filter.most) &&
            passes(&filter, reeve_db_bytes(row, 0))) {
            json_array_append_new(
                found,
                json_pack("{so so so so so}", "subject", reeve_json_span(reeve_db_bytes(row, 0)),
                          "site", reeve_json_span(reeve_db_bytes(row, 1)), "effect",
                          reeve_json_span(reeve_db_bytes(row, 2)), "time",
                          reeve_json_time(sqlite3_column_int64(row, 3)), "expires",
                          reeve_json_time(sqlite3_column_int64(row, 4))));
        }
    }
    return found;
}

void reeve_modes_set(reeve_db *db, const char *site, const char *mode, reeve_time now)
{
    if (mode) {
        reeve_db_run(
            db, "REPLACE INTO modes VALUES (?, ?, ?)",
            REEVE_DB_VALUES(REEVE_DB_TEXT(site), REEVE_DB_TEXT(mode), REEVE_DB_INTEGER(now)));
    } else {
        reeve_db_run(db, "DELETE FROM modes WHERE site = ?", REEVE_DB_VALUES(REEVE_DB_TEXT(site)));
    }
}

int64_t reeve_modes_count(reeve_db *db)
{
    return reeve_db_integer(db, "SELECT count(*) FROM modes", NULL);
}

json_t *reeve_modes_json(reeve_db *db)
{
    return reeve_db_json(db, "SELECT site, mode, iso_time(time) AS time FROM modes ORDER BY site",
                         NULL);
}

void reeve_modes_follow_config(reeve_db *db, bool observe)
{
    const reeve_db_value *now = REEVE_DB_VALUES(REEVE_DB_INTEGER(observe));
    if (!reeve_db_integer(db, "SELECT value = ? FROM facts WHERE name = 'observe'", now)) {
        reeve_db_begin(db, REEVE_DB_QUICK);
        reeve_modes_set(db, "", NULL, 0);
        reeve_db_run(db, "REPLACE INTO facts VALUES ('observe', ?)", now);
    }
}

int reeve_network_rules_compare(const void *a, const void *b)
{
    const reeve_network_rule *left = a;
    const reeve_network_rule *right = b;
    int order = memcmp(&left->network, &right->network, sizeof left->network);
    return order != 0 ? order : strcmp(left->site, right->site);
}

static size_t read_overrides(reeve_db *db, reeve_time now, reeve_network_rule *rules, size_t room)
{
    size_t count = 0;
    sqlite3_stmt *row = reeve_db_query(db,
                                       "SELECT subject, site, effect = 'allow', expires"
                                       " FROM overrides WHERE expires = 0 OR expires > ?",
                                       REEVE_DB_VALUES(REEVE_DB_INTEGER(now)));
    while (count < room && reeve_db_row(db, row)) {
        reeve_network_rule *rule = &rules[count];
        if (reeve_network_parse(reeve_db_bytes(row, 0), &rule->network)) {
            reeve_span_copy(reeve_db_bytes(row, 1), rule->site, sizeof rule->site);
            rule->effect = sqlite3_column_int(row, 2) ? REEVE_NETWORK_ALLOW : REEVE_NETWORK_DENY;
            rule->expires = sqlite3_column_int64(row, 3);
            count++;
        }
    }
    qsort(rules, count, sizeof *rules, reeve_network_rules_compare);
    return count;
}

static bool is_overridden(const reeve_network_rule *rule, const reeve_network_rule *overrides,
                          size_t count)
{
    reeve_network_rule everywhere = {.network = rule->network};
    return rule->effect != REEVE_NETWORK_CRAWLER &&
           (bsearch(rule, overrides, count, sizeof *rule, reeve_network_rules_compare) ||
            bsearch(&everywhere, overrides, count, sizeof *rule, reeve_network_rules_compare));
}

static void merge_networks(reeve_merged_rules *merged, reeve_db *db, const reeve_rules *base,
                           size_t spare, reeve_time now)
{
    size_t room = (size_t)reeve_overrides_count(db);
    room = REEVE_MIN(room, REEVE_OVERRIDES_MAX);
    reeve_network_rule *rules =
        reeve_allocate((room + base->network_count + spare) * sizeof *rules);
    size_t overrides = read_overrides(db, now, rules, room);
    size_t count = overrides;
    for (size_t i = 0; i < base->network_count; i++) {
        if (!is_overridden(&base->networks[i], rules, overrides)) {
            rules[count++] = base->networks[i];
        }
    }
    merged->rules.networks = merged->networks = rules;
    merged->rules.network_count = count;
}

static void put_mode(reeve_merged_rules *merged, reeve_span site, bool observe)
{
    size_t i = 0;
    while (i < merged->rules.mode_count &&
           !reeve_span_equals(site, reeve_span_of(merged->modes[i].site))) {
        i++;
    }
    if (i < REEVE_SITE_MODES_MAX) {
        reeve_span_copy(site, merged->modes[i].site, sizeof merged->modes[i].site);
        merged->modes[i].observe = observe;
        merged->rules.mode_count = REEVE_MAX(merged->rules.mode_count, i + 1);
    }
}

static void merge_modes(reeve_merged_rules *merged, reeve_db *db, const reeve_rules *base)
{
    merged->rules.modes = merged->modes =
        reeve_allocate(REEVE_SITE_MODES_MAX * sizeof *merged->modes);
    for (size_t i = 0; i < base->mode_count; i++) {
        merged->modes[i] = base->modes[i];
    }
    sqlite3_stmt *row = reeve_db_query(db, "SELECT site, mode = 'observe' FROM modes", NULL);
    while (reeve_db_row(db, row)) {
        if (reeve_db_bytes(row, 0).length == 0) {
            merged->rules.settings.observe = sqlite3_column_int(row, 1);
        } else {
            put_mode(merged, reeve_db_bytes(row, 0), sqlite3_column_int(row, 1));
        }
    }
}

reeve_merged_rules reeve_overrides_merge(reeve_db *db, const reeve_rules *base, size_t spare,
                                         reeve_time now)
{
    reeve_merged_rules merged = {.rules = *base};
    merge_networks(&merged, db, base, spare, now);
    merged.rules.kinds = merged.kinds = reeve_allocate(REEVE_KIND_RULES_MAX * sizeof *merged.kinds);
    merged.rules.kind_count = reeve_kind_overrides_read(db, now, merged.kinds);
    merge_modes(&merged, db, base);
    return merged;
}

void reeve_merged_rules_free(reeve_merged_rules *merged)
{
    free(merged->networks);
    free(merged->kinds);
    free(merged->modes);
    *merged = (reeve_merged_rules){0};
}

int64_t reeve_overrides_expire(reeve_db *db, reeve_time now)
{
    return reeve_db_run(db, "DELETE FROM overrides WHERE expires BETWEEN 1 AND ?",
                        REEVE_DB_VALUES(REEVE_DB_INTEGER(now)));
}

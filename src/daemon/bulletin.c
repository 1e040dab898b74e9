#include "daemon/bulletin.h"

#include <stdio.h>

#include "system/json.h"

#define NOTIFICATION_INTERVAL (30 * REEVE_SECOND)
/* Longer than the fleet's speaker may gather changes, and then take to be missed if it dies. */
#define SPEAKER_AWAITED_FOR (NOTIFICATION_INTERVAL + 15 * REEVE_SECOND)
#define FACT "abuse of " /* and the site's name */

void reeve_bulletin_load(reeve_bulletin *bulletin, reeve_db *db)
{
    *bulletin = (reeve_bulletin){.sites = json_object()};
    sqlite3_stmt *query =
        reeve_db_query(db, "SELECT name FROM facts WHERE name GLOB '" FACT "*'", NULL);
    while (reeve_db_row(db, query)) {
        reeve_span site = reeve_span_after(reeve_db_bytes(query, 0), strlen(FACT));
        json_object_setn_new_nocheck(bulletin->sites, site.data, site.length, json_string(""));
    }
}

void reeve_bulletin_save(const reeve_bulletin *bulletin, reeve_db *db)
{
    reeve_db_run(db, "DELETE FROM facts WHERE name GLOB '" FACT "*'", NULL);
    for (void *entry = json_object_iter(bulletin->sites); entry;
         entry = json_object_iter_next(bulletin->sites, entry)) {
        reeve_db_run(db, "INSERT INTO facts VALUES ('" FACT "' || ?, 'told')",
                     REEVE_DB_VALUES(REEVE_DB_TEXT(json_object_iter_key(entry))));
    }
}

/* Tells of the sites of `these` that `those` lacks, if there are any. */
static void tell(reeve_notifier *notifier, json_t *these, const json_t *those, bool started)
{
    json_t *sites = json_array();
    const char *cause = "";
    for (void *entry = json_object_iter(these); entry;
         entry = json_object_iter_next(these, entry)) {
        if (!json_object_get(those, json_object_iter_key(entry))) {
            json_array_append_new(sites, reeve_json_text(json_object_iter_key(entry)));
            cause = json_string_value(json_object_iter_value(entry));
        }
    }
    size_t count = json_array_size(sites);
    if (count == 0) {
        json_decref(sites);
        return;
    }
    const char *first = json_string_value(json_array_get(sites, 0));
    char others[48] = "";
    if (count > 1) {
        snprintf(others, sizeof others, " and %zu more", count - 1);
    }
    char text[512];
    snprintf(text, sizeof text, "Abuse of %s%s has %s%s.", *first ? first : "the default site",
             others, started ? "started, by many visits: " : "ended", started ? cause : "");
    reeve_notifier_send(notifier, started ? "abuse_started" : "abuse_ended", text,
                        json_pack("{so}", "sites", sites));
}

static void take_as_told(reeve_bulletin *bulletin, json_t *sites)
{
    json_decref(bulletin->sites);
    bulletin->sites = json_incref(sites);
    bulletin->is_unsaved = true;
    bulletin->awaited_until = 0;
}

static bool have_same_keys(json_t *a, const json_t *b)
{
    void *entry = json_object_iter(a);
    while (entry && json_object_get(b, json_object_iter_key(entry))) {
        entry = json_object_iter_next(a, entry);
    }
    return !entry && json_object_size(a) == json_object_size(b);
}

void reeve_bulletin_update(reeve_bulletin *bulletin, const reeve_alarm *alarms, size_t count,
                           reeve_notifier *notifier, reeve_time steady_now)
{
    if (steady_now < bulletin->quiet_until) {
        return;
    }
    json_t *sites = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new_nocheck(sites, alarms[i].example.site, json_string(alarms[i].cause));
    }
    if (have_same_keys(sites, bulletin->sites)) {
        bulletin->awaited_until = 0;
    } else if (notifier) {
        tell(notifier, sites, bulletin->sites, true);
        tell(notifier, bulletin->sites, sites, false);
        bulletin->quiet_until = steady_now + NOTIFICATION_INTERVAL;
        take_as_told(bulletin, sites);
    } else if (bulletin->awaited_until == 0) {
        bulletin->awaited_until = steady_now + SPEAKER_AWAITED_FOR;
    } else if (steady_now >= bulletin->awaited_until) {
        take_as_told(bulletin, sites);
    }
    json_decref(sites);
}

void reeve_bulletin_free(reeve_bulletin *bulletin)
{
    json_decref(bulletin->sites);
}

#include "daemon/bulletin.h"

#include <stdio.h>

#include "system/json.h"

#define NOTIFICATION_INTERVAL (30 * REEVE_SECOND)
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
static bool tell(reeve_notifier *notifier, json_t *these, const json_t *those, bool started)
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
        return false;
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
    return true;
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
    bool started = tell(notifier, sites, bulletin->sites, true);
    if (tell(notifier, bulletin->sites, sites, false) || started) {
        bulletin->quiet_until = steady_now + NOTIFICATION_INTERVAL;
        bulletin->is_unsaved = true;
    }
    json_decref(bulletin->sites);
    bulletin->sites = sites;
}

void reeve_bulletin_free(reeve_bulletin *bulletin)
{
    json_decref(bulletin->sites);
}

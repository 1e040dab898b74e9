#include "patrol/ledger.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "system/json.h"

enum {
    CLOSED_INCIDENTS_KEPT = 1000
};

static const char *const migrations[] = {
    "CREATE TABLE patrol ("
    " scheduler TEXT, budget INTEGER, tick_ms INTEGER, ticks INTEGER NOT NULL DEFAULT 0,"
    " deadline INTEGER, longest_wait INTEGER, overdue INTEGER, keepable INTEGER,"
    " facts TEXT, has_runner INTEGER, trouble TEXT);"
    "INSERT INTO patrol DEFAULT VALUES;"

    "CREATE TABLE components ("
    " name TEXT PRIMARY KEY, present INTEGER NOT NULL, cost REAL, sites TEXT,"
    " state TEXT NOT NULL DEFAULT 'new', notes TEXT,"
    " probed_at INTEGER, seen_at INTEGER, clean_at INTEGER,"
    " probes INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0,"
    " alerts INTEGER NOT NULL DEFAULT 0, facts TEXT, facts_tick INTEGER);"

    "CREATE TABLE incidents ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, component TEXT NOT NULL, since INTEGER,"
    " opened_at INTEGER, changed_at INTEGER, closed_at INTEGER, resolution TEXT,"
    " fingerprint TEXT, announced TEXT, repaired TEXT, is_repairing INTEGER, repair TEXT,"
    " blame_at INTEGER, blamed INTEGER, probes TEXT);"
    "CREATE UNIQUE INDEX open_incidents ON incidents (component) WHERE closed_at IS NULL;"
    "CREATE INDEX alike_incidents ON incidents (fingerprint) WHERE closed_at IS NULL;"
    "CREATE INDEX closed_incidents ON incidents (closed_at) WHERE closed_at IS NOT NULL;"
    "CREATE INDEX incidents_to_blame ON incidents (blame_at) WHERE blame_at IS NOT NULL;"

    "CREATE TABLE updates ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL,"
    " opened_at INTEGER, accepted_at INTEGER, closed_at INTEGER);"

    "CREATE TABLE requests ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, component TEXT NOT NULL, action TEXT NOT NULL,"
    " asked_at INTEGER, stage TEXT NOT NULL DEFAULT 'asked', incident INTEGER);"
    "CREATE INDEX requests_by_stage ON requests (stage, component);",

    /* The names of all that the runner has ever had, so that the loss of one is noticed. */
    "CREATE TABLE baselines (name TEXT PRIMARY KEY) WITHOUT ROWID;", NULL};

bool reeve_ledger_exists(const char *state)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" REEVE_LEDGER_FILE, state);
    return access(path, F_OK) == 0 || errno != ENOENT;
}

reeve_db *reeve_ledger_open(const char *state, const reeve_account *creator, reeve_error *error)
{
    return reeve_db_open(&(reeve_db_options){state, REEVE_LEDGER_FILE, migrations, creator}, error);
}

json_t *reeve_ledger_json(sqlite3_stmt *query, int column)
{
    reeve_span text = reeve_db_bytes(query, column);
    json_t *value = json_loadb(text.data, text.length, 0, NULL);
    return value ? value : json_object();
}

void reeve_ledger_put_json(reeve_db *db, const char *sql, const json_t *value, reeve_db_value key)
{
    char *text = json_dumps(value, JSON_COMPACT);
    reeve_db_run(db, sql, REEVE_DB_VALUES(REEVE_DB_TEXT(text ? text : ""), key));
    free(text);
}

static reeve_digest digest_at(sqlite3_stmt *query, int column)
{
    reeve_digest digest;
    reeve_span_copy(reeve_db_bytes(query, column), digest.text, sizeof digest.text);
    return digest;
}

reeve_incident reeve_incident_load(reeve_db *db, const char *component)
{
    sqlite3_stmt *query =
        reeve_db_query(db,
                       "SELECT id, since, probes, fingerprint, announced, repaired, is_repairing"
                       " FROM incidents WHERE component = ? AND closed_at IS NULL",
                       REEVE_DB_VALUES(REEVE_DB_TEXT(component)));
    if (!reeve_db_row(db, query)) {
        reeve_time since = reeve_db_integer(db, "SELECT clean_at FROM components WHERE name = ?",
                                            REEVE_DB_VALUES(REEVE_DB_TEXT(component)));
        return (reeve_incident){.component = component, .since = since, .probes = json_object()};
    }
    return (reeve_incident){.id = sqlite3_column_int64(query, 0),
                            .component = component,
                            .since = sqlite3_column_int64(query, 1),
                            .probes = reeve_ledger_json(query, 2),
                            .fingerprint = digest_at(query, 3),
                            .announced = digest_at(query, 4),
                            .repaired = digest_at(query, 5),
                            .is_repairing = sqlite3_column_int(query, 6)};
}

void reeve_incident_list_findings(json_t *probes, size_t most, json_t *object)
{
    json_t *listed = json_array();
    json_int_t count = 0;
    const char *probe;
    json_t *summary;
    json_object_foreach (probes, probe, summary) {
        count += reeve_json_get_integer(summary, "count");
        json_t *findings = json_object_get(summary, "findings");
        for (size_t i = 0; i < json_array_size(findings) && json_array_size(listed) < most; i++) {
            json_t *finding = json_pack("{ss}", "probe", probe);
            json_object_update(finding, json_array_get(findings, i));
            json_array_append_new(listed, finding);
        }
    }
    json_object_update_new(object, json_pack("{sI so}", "count", count, "findings", listed));
}

void reeve_incident_store_findings(reeve_db *db, reeve_incident *incident, reeve_time now)
{
    if (incident->id == 0) {
        incident->id = reeve_db_integer(
            db, "INSERT INTO incidents (component, since, opened_at) VALUES (?, ?, ?) RETURNING id",
            REEVE_DB_VALUES(REEVE_DB_TEXT(incident->component), REEVE_DB_INTEGER(incident->since),
                            REEVE_DB_INTEGER(now)));
    }
    reeve_db_value id = REEVE_DB_INTEGER(incident->id);
    reeve_db_run(
        db,
        "UPDATE incidents SET fingerprint = ?1, changed_at = iif(fingerprint IS ?1, changed_at, ?2)"
        " WHERE id = ?3",
        REEVE_DB_VALUES(REEVE_DB_TEXT(incident->fingerprint.text), REEVE_DB_INTEGER(now), id));
    reeve_ledger_put_json(db, "UPDATE incidents SET probes = ? WHERE id = ?", incident->probes, id);
}

void reeve_incident_store_progress(reeve_db *db, const reeve_incident *incident)
{
    reeve_db_run(
        db, "UPDATE incidents SET announced = ?, repaired = ?, is_repairing = ? WHERE id = ?",
        REEVE_DB_VALUES(REEVE_DB_TEXT(incident->announced.text),
                        REEVE_DB_TEXT(incident->repaired.text),
                        REEVE_DB_INTEGER(incident->is_repairing), REEVE_DB_INTEGER(incident->id)));
}

bool reeve_incident_is_acceptable(const reeve_incident *incident)
{
    bool is_acceptable = false;
    const char *name;
    json_t *summary;
    json_object_foreach (incident->probes, name, summary) {
        is_acceptable |= json_is_true(json_object_get(summary, "acceptable"));
    }
    return is_acceptable;
}

void reeve_incident_close(reeve_db *db, const char *component, const char *resolution,
                          reeve_time now)
{
    reeve_db_run(db,
                 "UPDATE incidents SET closed_at = ?, resolution = ?"
                 " WHERE component = ? AND closed_at IS NULL",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(now), REEVE_DB_TEXT(resolution),
                                 REEVE_DB_TEXT(component)));
}

void reeve_ledger_tidy(reeve_db *db, reeve_time now)
{
    reeve_db_run(
        db,
        "UPDATE updates SET closed_at = ? WHERE closed_at IS NULL AND NOT EXISTS (SELECT 1"
        " FROM incidents i WHERE i.closed_at IS NULL AND i.fingerprint = updates.fingerprint)",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(now)));
    reeve_db_run(db,
                 "DELETE FROM incidents WHERE id IN (SELECT id FROM incidents"
                 " WHERE closed_at IS NOT NULL ORDER BY closed_at DESC LIMIT -1 OFFSET ?)"
                 " AND id NOT IN (SELECT incident FROM requests WHERE incident IS NOT NULL)",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(CLOSED_INCIDENTS_KEPT)));
    reeve_db_run(db,
                 "DELETE FROM updates WHERE closed_at IS NOT NULL"
                 " AND id <= (SELECT max(id) FROM updates) - ?",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(CLOSED_INCIDENTS_KEPT)));
    reeve_db_run(db, "DELETE FROM requests WHERE stage = 'done' AND asked_at < ?",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(now - REEVE_DAY)));
}

bool reeve_ledger_suspends_repairs(reeve_db *db)
{
    return reeve_db_integer(
        db, "SELECT count(*) FROM updates WHERE closed_at IS NULL AND accepted_at IS NULL", NULL);
}

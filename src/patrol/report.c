#include "patrol/report.h"

#include "patrol/writers.h"
#include "system/json.h"

enum {
    FINDINGS_IN_A_LIST = 10,
    WRITERS_SHOWN_MAX = 100
};

#define COMPONENT                                                                              \
    "json_object('name', name, 'state', state, 'cost', cost, 'sites', json(sites),"            \
    " 'notes', json(ifnull(notes, '{}')), 'probes', probes, 'failures', failures,"             \
    " 'alerts', alerts, 'probed', iso_time(probed_at), 'clean', iso_time(clean_at),"           \
    " 'open_incident', (SELECT id FROM incidents i WHERE i.component = name AND closed_at IS " \
    "NULL))"

#define INCIDENT                                                                                  \
    "SELECT json_object('id', id, 'component', component, 'since', iso_time(since),"              \
    " 'opened', iso_time(opened_at), 'changed', iso_time(changed_at),"                            \
    " 'closed', iso_time(closed_at), 'state', ifnull(resolution, 'open'), 'repair', repair,"      \
    " 'blamed', ifnull(blamed, 0), 'update', (SELECT max(u.id) FROM updates u WHERE"              \
    " u.fingerprint = incidents.fingerprint AND ifnull(u.closed_at >= incidents.opened_at, 1)))," \
    " probes FROM incidents"

/* Of a row of `updates`: a command's findings have no baseline. */
#define IS_ACCEPTABLE                                                                    \
    "EXISTS (SELECT 1 FROM incidents i, json_each(i.probes) p WHERE i.closed_at IS NULL" \
    " AND i.fingerprint = updates.fingerprint AND json_extract(p.value, '$.acceptable'))"

/* The first column of each row, which holds JSON. */
static json_t *collect(reeve_db *db, const char *sql, const reeve_db_value *values)
{
    json_t *rows = json_array();
    for (sqlite3_stmt *query = reeve_db_query(db, sql, values); reeve_db_row(db, query);) {
        json_array_append_new(rows, reeve_ledger_json(query, 0));
    }
    return rows;
}

static json_t *list_warnings(const json_t *summary)
{
    json_t *warnings = json_array();
    long long incidents = reeve_json_get_integer(summary, "open_incidents");
    long long unknown = reeve_json_get_integer(json_object_get(summary, "states"), "unknown");
    long long overdue = reeve_json_get_integer(summary, "overdue");
    if (json_is_string(json_object_get(summary, "trouble"))) {
        json_array_append(warnings, json_object_get(summary, "trouble"));
    }
    if (overdue > 0 || json_is_false(json_object_get(summary, "keepable"))) {
        json_array_append_new(warnings,
                              json_sprintf("probes are too slow to keep the deadline (%lld "
                                           "overdue); raise patrol_budget or patrol_tick",
                                           overdue));
    }
    if (unknown > 0) {
        json_array_append_new(
            warnings, json_sprintf("%lld of the patrol's components could not be probed", unknown));
    }
    if (incidents > 0) {
        json_array_append_new(warnings, json_sprintf("the patrol has findings in %lld of its "
                                                     "components; see `portreeve patrol incidents`",
                                                     incidents));
    }
    return warnings;
}

json_t *reeve_report_summary(reeve_db *ledger)
{
    sqlite3_stmt *query = reeve_db_query(
        ledger,
        "SELECT json_object('running', json(iif(has_runner, 'true', 'false')),"
        " 'scheduler', scheduler, 'budget', budget, 'tick_ms', tick_ms, 'ticks', ticks,"
        " 'deadline', deadline, 'longest_wait', longest_wait, 'overdue', overdue,"
        " 'keepable', json(iif(keepable, 'true', 'false')), 'trouble', trouble,"
        " 'open_incidents', (SELECT count(*) FROM incidents WHERE closed_at IS NULL),"
        " 'component_count', (SELECT count(*) FROM components), 'states', json((SELECT json_object("
        "  'new', count(*) FILTER (WHERE state = 'new'),"
        "  'recorded', count(*) FILTER (WHERE state = 'recorded'),"
        "  'clean', count(*) FILTER (WHERE state = 'clean'),"
        "  'elsewhere', count(*) FILTER (WHERE state = 'elsewhere'),"
        "  'finding', count(*) FILTER (WHERE state = 'finding'),"
        "  'unknown', count(*) FILTER (WHERE state = 'unknown')) FROM components))) FROM patrol",
        NULL);
    json_t *summary = reeve_db_row(ledger, query) ? reeve_ledger_json(query, 0) : json_object();
    json_object_set_new(
        summary, "updates",
        collect(ledger,
                "SELECT json_object('id', id, 'opened', iso_time(opened_at),"
                " 'accepted', iso_time(accepted_at), 'components', (SELECT count(*) FROM"
                " incidents i WHERE i.closed_at IS NULL AND i.fingerprint = updates.fingerprint),"
                " 'acceptable', json(iif(" IS_ACCEPTABLE ", 'true', 'false')))"
                " FROM updates WHERE closed_at IS NULL",
                NULL));
    json_object_set_new(summary, "repairs_suspended",
                        json_boolean(reeve_ledger_suspends_repairs(ledger)));
    json_object_set_new(summary, "warnings", list_warnings(summary));
    return summary;
}

json_t *reeve_report_components(reeve_db *ledger, const char *pattern)
{
    return collect(ledger,
                   "SELECT " COMPONENT " FROM components WHERE iif(?1 IN (SELECT name FROM"
                   " components), name = ?1, name GLOB ?1) ORDER BY name",
                   REEVE_DB_VALUES(REEVE_DB_TEXT(pattern)));
}

static json_t *read_incident(sqlite3_stmt *row, size_t most)
{
    json_t *incident = reeve_ledger_json(row, 0);
    json_t *probes = reeve_ledger_json(row, 1);
    reeve_incident_list_findings(probes, most, incident);
    json_decref(probes);
    return incident;
}

json_t *reeve_report_incidents(reeve_db *ledger, bool with_closed)
{
    json_t *incidents = json_array();
    sqlite3_stmt *query =
        reeve_db_query(ledger, INCIDENT " WHERE ? OR closed_at IS NULL ORDER BY id DESC",
                       REEVE_DB_VALUES(REEVE_DB_INTEGER(with_closed)));
    while (reeve_db_row(ledger, query)) {
        json_array_append_new(incidents, read_incident(query, FINDINGS_IN_A_LIST));
    }
    return incidents;
}

static json_t *find_incident(reeve_db *ledger, int64_t id, size_t most)
{
    sqlite3_stmt *query =
        reeve_db_query(ledger, INCIDENT " WHERE id = ?", REEVE_DB_VALUES(REEVE_DB_INTEGER(id)));
    return reeve_db_row(ledger, query) ? read_incident(query, most) : NULL;
}

json_t *reeve_report_incident(reeve_db *ledger, reeve_db *store, int64_t id)
{
    json_t *incident = find_incident(ledger, id, SIZE_MAX);
    if (incident && store) {
        reeve_pool pool = {0};
        reeve_writers writers = reeve_writers_find(ledger, store, id, &pool);
        reeve_writers_describe(&writers, WRITERS_SHOWN_MAX, incident);
        reeve_pool_free(&pool);
    }
    return incident;
}

json_t *reeve_report_update_members(reeve_db *ledger, int64_t update)
{
    return collect(ledger,
                   "SELECT " COMPONENT " FROM components WHERE name IN (SELECT component FROM"
                   " incidents i JOIN updates u USING (fingerprint)"
                   " WHERE u.id = ? AND u.closed_at IS NULL AND i.closed_at IS NULL) ORDER BY name",
                   REEVE_DB_VALUES(REEVE_DB_INTEGER(update)));
}

void reeve_request_accept_update(reeve_db *ledger, int64_t update, reeve_time now)
{
    reeve_db_run(
        ledger,
        "UPDATE updates SET accepted_at = ? WHERE id = ? AND closed_at IS NULL AND " IS_ACCEPTABLE,
        REEVE_DB_VALUES(REEVE_DB_INTEGER(now), REEVE_DB_INTEGER(update)));
}

reeve_requests reeve_requests_add(reeve_db *ledger, const json_t *components, reeve_task task,
                                  reeve_time now)
{
    reeve_requests requests = {.count = (int64_t)json_array_size(components)};
    for (int64_t i = 0; i < requests.count; i++) {
        const char *name = reeve_json_get_text(json_array_get(components, i), "name");
        int64_t id = reeve_db_integer(
            ledger,
            "INSERT INTO requests (component, action, asked_at) VALUES (?, ?, ?) RETURNING id",
            REEVE_DB_VALUES(REEVE_DB_TEXT(name), REEVE_DB_TEXT(reeve_task_names[task]),
                            REEVE_DB_INTEGER(now)));
        requests.first = id - i;
    }
    return requests;
}

int64_t reeve_requests_pending(reeve_db *ledger, reeve_requests requests)
{
    return reeve_db_integer(
        ledger,
        "SELECT iif(count(*) = ?2, total(stage != 'done'), -1) FROM requests"
        " WHERE id >= ?1 AND id < ?1 + ?2",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(requests.first), REEVE_DB_INTEGER(requests.count)));
}

json_t *reeve_requests_results(reeve_db *ledger, reeve_requests requests)
{
    json_t *results = json_array();
    sqlite3_stmt *query = reeve_db_query(
        ledger,
        "SELECT " COMPONENT ", incident FROM requests JOIN components"
        " ON name = component WHERE id >= ?1 AND id < ?1 + ?2 ORDER BY id",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(requests.first), REEVE_DB_INTEGER(requests.count)));
    while (reeve_db_row(ledger, query)) {
        json_t *result = reeve_ledger_json(query, 0);
        json_t *incident =
            find_incident(ledger, sqlite3_column_int64(query, 1), FINDINGS_IN_A_LIST);
        json_object_set_new(result, "incident", incident ? incident : json_null());
        json_array_append_new(results, result);
    }
    return results;
}

/* The patrol's own SQLite file: components, incidents, updates and the operator's requests. */
#pragma once

#include "base/time.h"
#include "patrol/digest.h"
#include "store/db.h"

#define REEVE_LEDGER_FILE "patrol.db"

bool reeve_ledger_exists(const char *state);

/* `creator` is NULL if the file must exist. */
reeve_db *reeve_ledger_open(const char *state, const reeve_account *creator, reeve_error *error);

/* A column that holds JSON; an empty object if it does not. */
json_t *reeve_ledger_json(sqlite3_stmt *query, int column);

/* Runs a statement whose first parameter is the JSON text of `value`, and whose second is `key`. */
void reeve_ledger_put_json(reeve_db *db, const char *sql, const json_t *value, reeve_db_value key);

/* The time from a component's first finding until it is clean again. */
typedef struct {
    int64_t id; /* 0 until it is stored */
    const char *component;
    reeve_time since; /* when the last clean probe began */
    json_t *probes;   /* the summary of each probe that has findings, by its name */
    reeve_digest fingerprint;
    reeve_digest announced, repaired; /* the last fingerprints that had a notification, a repair */
    bool is_repairing;                /* the repair has begun, and no probe has judged it yet */
} reeve_incident;

/* The component's open incident, or an empty one. The caller releases `probes`. */
reeve_incident reeve_incident_load(reeve_db *db, const char *component);

/* Stores the findings and fingerprint, and opens the incident if it is new. */
void reeve_incident_store_findings(reeve_db *db, reeve_incident *incident, reeve_time now);
void reeve_incident_store_progress(reeve_db *db, const reeve_incident *incident);

/* Whether any of its findings has a baseline that could be renewed. */
bool reeve_incident_is_acceptable(const reeve_incident *incident);

/* `resolution` is "cleared", "repaired", "accepted" or "left". */
void reeve_incident_close(reeve_db *db, const char *component, const char *resolution,
                          reeve_time now);

/* Adds `count`, and at most `most` of `findings: [{probe, kind, subject}]`, to `object`. */
void reeve_incident_list_findings(json_t *probes, size_t most, json_t *object);

/* Closes the updates that no open incident belongs to, and forgets the oldest closed incidents. */
void reeve_ledger_tidy(reeve_db *db, reeve_time now);

/* While an update awaits the operator, any finding may be a part of it. */
bool reeve_ledger_suspends_repairs(reeve_db *db);

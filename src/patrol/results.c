/* Records the runner's answers, and opens, changes and closes incidents by them. */
#include <stdlib.h>

#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"

enum {
    FAILURES_TO_ANNOUNCE = 3 /* in a row: an intruder may be keeping the probe from its work */
};

static bool has_state(const json_t *summary, const char *state)
{
    return strcmp(reeve_json_get_text(summary, "state"), state) == 0;
}

typedef struct {
    bool has_findings, has_unknown;
    json_t *notes; /* by the probe's name */
} overview;

static overview look_over(json_t *answer)
{
    json_t *error = json_object_get(answer, "error");
    overview view = {.has_unknown = error != NULL, .notes = json_pack("{sO*}", "runner", error)};
    const char *name;
    json_t *summary;
    json_object_foreach (json_object_get(answer, "probes"), name, summary) {
        view.has_findings |= has_state(summary, "finding");
        view.has_unknown |= has_state(summary, "unknown");
        if (json_object_get(summary, "note")) {
            json_object_set(view.notes, name, json_object_get(summary, "note"));
        }
    }
    return view;
}

/* False only if it was known already. */
static bool note_baseline(reeve_db *db, const char *name)
{
    return !*name ||
           reeve_db_run(db, "INSERT OR IGNORE INTO baselines VALUES (?)",
                        REEVE_DB_VALUES(REEVE_DB_TEXT(name))) > 0 ||
           reeve_db_has_failed(db);
}

static void watch_baselines(reeve_patrol *patrol, const reeve_member *member, json_t *answer)
{
    const char *probe;
    json_t *summary;
    json_object_foreach (json_object_get(answer, "probes"), probe, summary) {
        note_baseline(patrol->db, reeve_json_get_text(summary, "compared_with"));
        if (!note_baseline(patrol->db, reeve_json_get_text(summary, "recorded"))) {
            reeve_announce_lost_baseline(patrol, member);
        }
    }
}

static void store_state(reeve_patrol *patrol, reeve_member *member, const overview *view,
                        const char *state)
{
    reeve_db_value name = REEVE_DB_TEXT(member->name);
    member->is_elsewhere = false;
    reeve_ledger_put_json(patrol->db, "UPDATE components SET notes = ? WHERE name = ?", view->notes,
                          name);
    reeve_db_run(
        patrol->db,
        "UPDATE components SET state = ?1, seen_at = iif(?1 = 'unknown', seen_at, ?2),"
        " clean_at = iif(?1 IN ('clean', 'recorded'), ?2, clean_at) WHERE name = ?3",
        REEVE_DB_VALUES(REEVE_DB_TEXT(state), REEVE_DB_INTEGER(member->probe_began), name));
}

static void count_probe(reeve_patrol *patrol, reeve_member *member, const overview *view)
{
    int64_t failures = reeve_db_integer(
        patrol->db,
        "UPDATE components SET probes = probes + 1, probed_at = ?, alerts = alerts + ?,"
        " failures = iif(?, failures + 1, 0) WHERE name = ? RETURNING failures",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(member->probe_began), REEVE_DB_INTEGER(member->alerts),
                        REEVE_DB_INTEGER(view->has_unknown), REEVE_DB_TEXT(member->name)));
    member->alerts = 0;
    if (failures == FAILURES_TO_ANNOUNCE) {
        reeve_announce_failing_probe(patrol, member, view->notes);
    }
}

static reeve_digest fingerprint_of(json_t *probes)
{
    json_t *parts = json_object();
    const char *name;
    json_t *summary;
    json_object_foreach (probes, name, summary) {
        json_object_set(parts, name, json_object_get(summary, "fingerprint"));
    }
    char *sorted = json_dumps(parts, JSON_SORT_KEYS | JSON_COMPACT);
    reeve_digest digest = reeve_digest_of(reeve_span_of(sorted ? sorted : ""));
    free(sorted);
    json_decref(parts);
    return digest;
}

/* A probe that failed neither clears nor changes what it found before. True on any change. */
static bool merge(reeve_incident *incident, json_t *probes)
{
    json_t *merged = json_object();
    const char *name;
    json_t *summary;
    json_object_foreach (probes, name, summary) {
        json_t *earlier = json_object_get(incident->probes, name);
        if (has_state(summary, "finding")) {
            json_object_set(merged, name, summary);
        } else if (has_state(summary, "unknown") && earlier) {
            json_object_del(earlier, "acceptable");
            json_object_set(merged, name, earlier);
        }
    }
    json_decref(incident->probes);
    incident->probes = merged;
    reeve_digest before = incident->fingerprint;
    incident->fingerprint = fingerprint_of(merged);
    return strcmp(before.text, incident->fingerprint.text) != 0;
}

/* Returns whether it is a new break-in. */
static bool update_incident(reeve_patrol *patrol, reeve_member *member, json_t *answer,
                            const overview *view, reeve_incident *incident)
{
    reeve_time now = reeve_clock_now();
    bool is_new = incident->id == 0;
    bool has_changed = merge(incident, json_object_get(answer, "probes"));
    bool is_over = json_object_size(incident->probes) == 0;
    if (is_over && !is_new) {
        reeve_incident_close(patrol->db, member->name,
                             member->confirms == REEVE_TASK_ACCEPT ? "accepted"
                             : incident->is_repairing              ? "repaired"
                                                                   : "cleared",
                             now);
    } else if (!is_over) {
        reeve_incident_store_findings(patrol->db, incident, now);
    }
    if (has_changed && !is_new) {
        reeve_ledger_tidy(patrol->db, now);
    }
    reeve_db_run(
        patrol->db,
        "UPDATE requests SET incident = nullif(?, 0) WHERE stage = 'begun' AND component = ?",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(incident->id), REEVE_DB_TEXT(member->name)));
    return view->has_findings && reeve_respond(patrol, member, incident, answer) && is_new;
}

void reeve_result_of_probe(reeve_patrol *patrol, reeve_member *member, json_t *answer)
{
    overview view = look_over(answer);
    watch_baselines(patrol, member, answer);
    reeve_incident incident = reeve_incident_load(patrol->db, member->name);
    /* The repair is a peer's, or this node's baseline may have fallen behind a peer's. */
    member->withholds_repair = member->falls_to_peer || member->is_elsewhere;
    bool is_new = json_object_get(answer, "probes") &&
                  update_incident(patrol, member, answer, &view, &incident);
    member->confirms = REEVE_TASKS;
    if (!(member->wanted & 1U << REEVE_TASK_PROBE)) {
        member->accepted_elsewhere.text[0] = '\0';
    }
    store_state(patrol, member, &view,
                view.has_findings  ? "finding"
                : view.has_unknown ? "unknown"
                                   : "clean");
    count_probe(patrol, member, &view);
    reeve_division_note_result(patrol, member, view.has_unknown);
    reeve_pacing_end(patrol, member, is_new, view.has_unknown);
    json_decref(incident.probes);
    json_decref(view.notes);
    /* A probe that began before it was called as a witness may have missed the change. */
    if (member->is_witness && !(member->wanted & 1U << REEVE_TASK_PROBE)) {
        member->is_witness = false;
        patrol->witnesses--;
    }
    reeve_respond_to_held(patrol);
}

void reeve_result_of_baseline(reeve_patrol *patrol, reeve_member *member, json_t *answer)
{
    overview view = look_over(answer);
    watch_baselines(patrol, member, answer);
    if (reeve_db_integer(patrol->db, "SELECT state = 'new' FROM components WHERE name = ?",
                         REEVE_DB_VALUES(REEVE_DB_TEXT(member->name)))) {
        store_state(patrol, member, &view, view.has_unknown ? "unknown" : "recorded");
    }
    reeve_division_note_result(patrol, member, view.has_unknown);
    json_decref(view.notes);
}

void reeve_result_of_action(reeve_patrol *patrol, reeve_member *member, reeve_task task,
                            json_t *answer)
{
    const char *error = json_string_value(json_object_get(answer, "error"));
    if (task == REEVE_TASK_REPAIR) {
        reeve_db_run(patrol->db,
                     "UPDATE incidents SET repair = ? WHERE component = ? AND closed_at IS NULL",
                     REEVE_DB_VALUES(REEVE_DB_TEXT(error ? error : "exit status 0"),
                                     REEVE_DB_TEXT(member->name)));
    } else if (error) {
        reeve_announce_trouble(patrol, error);
    }
    member->confirms = task;
    reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, true);
}

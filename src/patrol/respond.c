/* Decides what a finding leads to: acceptance, a wait for witnesses, a notification, a repair. */
#include "patrol/state.h"
#include "system/clock.h"

/* Time for the filter to judge the last writes, and for the operator to accept the change. */
#define BLAME_DELAY_LEAST (10 * REEVE_SECOND)

/* A guess must not keep the news of a break-in back for long. */
#define GUESSES_AWAITED_FOR (30 * REEVE_SECOND)

static bool is_requested(reeve_db *db, const reeve_member *member, reeve_task task)
{
    return member->confirms == REEVE_TASKS &&
           reeve_db_integer(
               db,
               "SELECT count(*) FROM requests WHERE stage = 'begun' AND component = ?"
               " AND action = ?",
               REEVE_DB_VALUES(REEVE_DB_TEXT(member->name), REEVE_DB_TEXT(reeve_task_names[task])));
}

/* An accepted update also covers the components that had not been looked at since. */
static bool is_accepted(reeve_db *db, const reeve_member *member, const reeve_incident *incident)
{
    return reeve_incident_is_acceptable(incident) && member->confirms != REEVE_TASK_ACCEPT &&
           (is_requested(db, member, REEVE_TASK_ACCEPT) ||
            strcmp(member->accepted_elsewhere.text, incident->fingerprint.text) == 0 ||
            reeve_db_integer(db,
                             "SELECT count(*) FROM updates WHERE fingerprint = ? AND accepted_at >"
                             " iif(closed_at IS NULL, 0, (SELECT seen_at FROM components"
                             " WHERE name = ?))",
                             REEVE_DB_VALUES(REEVE_DB_TEXT(incident->fingerprint.text),
                                             REEVE_DB_TEXT(member->name))));
}

/* Opens the update if this incident is the one that makes enough of them. */
static bool is_part_of_update(reeve_patrol *patrol, const reeve_incident *incident)
{
    reeve_db *db = patrol->db;
    reeve_db_value fingerprint = REEVE_DB_TEXT(incident->fingerprint.text);
    if (reeve_db_integer(db, "SELECT id FROM updates WHERE fingerprint = ? AND closed_at IS NULL",
                         &fingerprint)) {
        return true;
    }
    if (reeve_db_integer(
            db, "SELECT count(*) FROM incidents WHERE fingerprint = ? AND closed_at IS NULL",
            &fingerprint) < patrol->mass_update) {
        return false;
    }
    int64_t update = reeve_db_integer(
        db, "INSERT INTO updates (fingerprint, opened_at) VALUES (?, ?) RETURNING id",
        REEVE_DB_VALUES(fingerprint, REEVE_DB_INTEGER(reeve_clock_now())));
    reeve_announce_update(patrol, incident, update);
    return true;
}

static void call_witness(reeve_patrol *patrol, reeve_member *witness)
{
    if (witness && !witness->is_witness) {
        witness->is_witness = true;
        patrol->witnesses++;
        reeve_dispatch_want(patrol, witness, REEVE_TASK_PROBE, true);
    }
}

static void call_witnesses(reeve_patrol *patrol, const json_t *names)
{
    for (size_t i = json_array_size(names); i-- > 0;) {
        call_witness(patrol,
                     reeve_member_find(patrol, json_string_value(json_array_get(names, i))));
    }
}

/*
 * One round of witnesses runs at a time and none calls more, so the wait and its cost are short.
 * With suspects the member itself goes last, since its probe may have met the update half done.
 */
static bool awaits_witnesses(reeve_patrol *patrol, reeve_member *member,
                             const reeve_incident *incident, json_t *answer)
{
    const json_t *suspects = json_object_get(answer, "suspects");
    bool is_quick = reeve_clock_now() - member->probe_began < GUESSES_AWAITED_FOR;
    const json_t *guesses = is_quick ? json_object_get(answer, "guesses") : NULL;
    if (*incident->announced.text || json_array_size(suspects) + json_array_size(guesses) == 0) {
        return false;
    }
    if (json_array_size(suspects) > 0 && (patrol->witnesses == 0 || patrol->hold_ends != 0)) {
        patrol->hold_ends = 0;
        call_witness(patrol, member);
        call_witnesses(patrol, suspects);
    } else if (patrol->witnesses == 0) {
        patrol->hold_ends = reeve_clock_steady() + GUESSES_AWAITED_FOR;
        call_witnesses(patrol, guesses);
    }
    return true;
}

static void announce(reeve_patrol *patrol, const reeve_member *member, reeve_incident *incident)
{
    if (incident->is_repairing) {
        incident->is_repairing = false;
        incident->repaired = incident->fingerprint;
        reeve_announce_failed_repair(patrol, incident);
    } else if (strcmp(incident->announced.text, incident->fingerprint.text) != 0) {
        reeve_announce_finding(patrol, member, incident);
    }
    if (!*incident->announced.text) {
        reeve_time due = reeve_clock_now() + REEVE_MAX(patrol->tick, BLAME_DELAY_LEAST);
        reeve_db_run(patrol->db, "UPDATE incidents SET blame_at = ? WHERE id = ?",
                     REEVE_DB_VALUES(REEVE_DB_INTEGER(due), REEVE_DB_INTEGER(incident->id)));
    }
}

/* A repair runs once for the same findings, unless the operator asks for it. */
static bool needs_repair(reeve_db *db, const reeve_member *member, const reeve_incident *incident)
{
    return member->has_repair && incident->id != 0 &&
           (is_requested(db, member, REEVE_TASK_REPAIR) ||
            (strcmp(incident->repaired.text, incident->fingerprint.text) != 0 &&
             !reeve_ledger_suspends_repairs(db) &&
             !reeve_db_integer(db,
                               "SELECT id FROM updates WHERE closed_at IS NULL AND fingerprint = ?",
                               REEVE_DB_VALUES(REEVE_DB_TEXT(incident->fingerprint.text)))));
}

bool reeve_respond(reeve_patrol *patrol, reeve_member *member, reeve_incident *incident,
                   json_t *answer)
{
    member->is_held = false;
    if (is_accepted(patrol->db, member, incident)) {
        reeve_dispatch_want(patrol, member, REEVE_TASK_ACCEPT, true);
        return false;
    }
    bool is_update = !incident->is_repairing && is_part_of_update(patrol, incident);
    if (!is_update && !is_requested(patrol->db, member, REEVE_TASK_REPAIR) &&
        awaits_witnesses(patrol, member, incident, answer)) {
        member->is_held = patrol->may_hold = true;
        return false;
    }
    if (!is_update) {
        announce(patrol, member, incident);
    }
    incident->announced = incident->fingerprint;
    if (member->withholds_repair) {
        incident->repaired = incident->fingerprint;
    }
    reeve_incident_store_progress(patrol->db, incident);
    if (needs_repair(patrol->db, member, incident)) {
        reeve_dispatch_want(patrol, member, REEVE_TASK_REPAIR, true);
    }
    return !is_update;
}

void reeve_respond_to_held(reeve_patrol *patrol)
{
    bool is_late = patrol->hold_ends != 0 && reeve_clock_steady() >= patrol->hold_ends;
    if ((patrol->witnesses > 0 && !is_late) || !patrol->may_hold) {
        return;
    }
    patrol->may_hold = false;
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        reeve_member *member = patrol->members[n];
        /* One that is being probed again will be answered by that probe. */
        if (member->is_held && member->running == REEVE_TASK_PROBE) {
            patrol->may_hold = true;
        } else if (member->is_held) {
            member->is_held = false;
            reeve_incident incident = reeve_incident_load(patrol->db, member->name);
            if (incident.id != 0) {
                reeve_respond(patrol, member, &incident, NULL);
            }
            json_decref(incident.probes);
        }
    }
}

bool reeve_respond_begin_repair(reeve_patrol *patrol, reeve_member *member)
{
    reeve_incident incident = reeve_incident_load(patrol->db, member->name);
    bool begins = needs_repair(patrol->db, member, &incident);
    if (begins) {
        incident.repaired = incident.fingerprint;
        incident.is_repairing = true;
        reeve_incident_store_progress(patrol->db, &incident);
    }
    json_decref(incident.probes);
    return begins;
}

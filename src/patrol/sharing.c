/*
 * Divides the shared components among a fleet's nodes. Every node schedules them all, and probes
 * those for which its seat draws the highest lot, so the loss of a node moves only its own.
 */
#include "base/hash.h"
#include "daemon/clock.h"
#include "patrol/patrol.h"
#include "patrol/state.h"
#include "store/json.h"

#define ACCEPTANCE_TOLD_FOR (10 * REEVE_MINUTE)

static uint64_t hash_of(const reeve_member *member)
{
    return reeve_hash_span(&(reeve_key){{0}}, reeve_span_of(member->name));
}

/* Only nodes with the very same shared components divide them. 0 if there are none. */
static json_int_t hash_of_shared(const reeve_patrol *patrol)
{
    uint64_t hash = 0;
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        hash += patrol->members[n]->is_shared ? hash_of(patrol->members[n]) : 0;
    }
    return (json_int_t)(hash >> 1);
}

static json_t *query_json(reeve_db *db, const char *sql, const reeve_db_value *values)
{
    sqlite3_stmt *row = reeve_db_query(db, sql, values);
    return reeve_db_row(db, row) ? reeve_ledger_json(row, 0) : NULL;
}

json_t *reeve_patrol_describe_share(reeve_patrol *patrol, uint32_t seat)
{
    patrol->seat = seat;
    patrol->shared_names = patrol->link ? hash_of_shared(patrol) : 0;
    if (patrol->shared_names == 0) {
        return NULL;
    }
    reeve_error error;
    json_t *failing = query_json(
        patrol->db, "SELECT json_group_object(name, 1) FROM components WHERE state = 'unknown'",
        NULL);
    json_t *accepted = query_json(
        patrol->db,
        "SELECT json_group_object(component, json_array(fingerprint, time)) FROM (SELECT component,"
        " fingerprint, max(closed_at) AS time FROM incidents WHERE resolution = 'accepted' AND "
        "closed_at > ? GROUP BY component)",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(reeve_clock_now() - ACCEPTANCE_TOLD_FOR)));
    return reeve_db_finish_with(patrol->db,
                                json_pack("{sI sI so* so*}", "seat", (json_int_t)seat, "names",
                                          patrol->shared_names, "failing", failing, "accepted",
                                          accepted),
                                &error);
}

/* Each baseline is a node's own, so this one looks too, and accepts if it finds just the same. */
static void follow_acceptances(reeve_patrol *patrol, json_t *accepted)
{
    const char *name;
    json_t *acceptance;
    json_object_foreach (accepted, name, acceptance) {
        reeve_member *member = reeve_member_find(patrol, name);
        const char *fingerprint = json_string_value(json_array_get(acceptance, 0));
        reeve_time time = json_integer_value(json_array_get(acceptance, 1));
        if (member && member->is_shared && fingerprint && time > member->accepted_elsewhere_at) {
            member->accepted_elsewhere_at = time;
            reeve_span_copy(reeve_span_of(fingerprint), member->accepted_elsewhere.text,
                            sizeof member->accepted_elsewhere.text);
            reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, false);
        }
    }
}

void reeve_patrol_meet_peers(reeve_patrol *patrol, json_t *shares)
{
    json_decref(patrol->peers);
    patrol->peers = json_array();
    for (size_t i = 0; i < json_array_size(shares) && patrol->shared_names != 0; i++) {
        json_t *share = json_array_get(shares, i);
        if (reeve_json_get_integer(share, "names") == patrol->shared_names) {
            json_array_append(patrol->peers, share);
            follow_acceptances(patrol, json_object_get(share, "accepted"));
        }
    }
}

static bool falls_to_peer(const reeve_patrol *patrol, const reeve_member *member)
{
    uint64_t name = hash_of(member);
    for (size_t i = 0; i < json_array_size(patrol->peers); i++) {
        const json_t *peer = json_array_get(patrol->peers, i);
        if (!json_object_get(json_object_get(peer, "failing"), member->name) &&
            reeve_hash_mix(name, (uint64_t)reeve_json_get_integer(peer, "seat")) >
                reeve_hash_mix(name, patrol->seat)) {
            return true;
        }
    }
    return false;
}

static bool is_marked_elsewhere(reeve_patrol *patrol, const reeve_member *member)
{
    return reeve_db_integer(patrol->db, "SELECT state = 'elsewhere' FROM components WHERE name = ?",
                            REEVE_DB_VALUES(REEVE_DB_TEXT(member->name)));
}

bool reeve_sharing_leaves_to_peer(reeve_patrol *patrol, reeve_member *member)
{
    bool was_handed_over = member->is_handed_over;
    member->is_handed_over = member->is_shared && falls_to_peer(patrol, member);
    /* The peer's baseline may be younger than a break-in, so this node has a last look first. */
    return member->is_handed_over &&
           reeve_db_run(
               patrol->db,
               "UPDATE components SET state = 'elsewhere' WHERE name = ?"
               " AND (state = 'elsewhere' OR (? AND state = 'clean'))",
               REEVE_DB_VALUES(REEVE_DB_TEXT(member->name), REEVE_DB_INTEGER(was_handed_over))) > 0;
}

bool reeve_sharing_withholds_repair(reeve_patrol *patrol, const reeve_member *member)
{
    return member->is_shared &&
           (falls_to_peer(patrol, member) || is_marked_elsewhere(patrol, member));
}

/* What the patrol tells a fleet's other nodes, and hears from them. */
#include "base/hash.h"
#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"

#define ACCEPTANCE_TOLD_FOR (10 * REEVE_MINUTE)

static json_t *list_acceptances(reeve_db *db)
{
    sqlite3_stmt *row = reeve_db_query(
        db,
        "SELECT json_group_object(component, json_array(fingerprint, time)) FROM (SELECT component,"
        " fingerprint, max(closed_at) AS time FROM incidents WHERE resolution = 'accepted' AND "
        "closed_at > ? GROUP BY component)",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(reeve_clock_now() - ACCEPTANCE_TOLD_FOR)));
    return reeve_db_row(db, row) ? reeve_ledger_json(row, 0) : NULL;
}

json_t *reeve_patrol_describe_share(reeve_patrol *patrol, const char *node, uint32_t seat)
{
    patrol->must_divide |= !patrol->node;
    patrol->node = node;
    patrol->seat = seat;
    if (!patrol->link || patrol->member_count == 0 || !patrol->list.text) {
        return NULL;
    }
    reeve_error error;
    json_int_t incidents = reeve_db_integer(
        patrol->db, "SELECT count(*) FROM incidents WHERE closed_at IS NULL", NULL);
    json_t *share = json_pack("{ss sI sI sI ss so*}", "node", node, "seat", (json_int_t)seat,
                              "load", (json_int_t)patrol->deal.own, "incidents", incidents, "list",
                              patrol->list.digest.text, "accepted", list_acceptances(patrol->db));
    return reeve_db_finish_with(patrol->db, share, &error);
}

reeve_patrol_list reeve_patrol_get_list(const reeve_patrol *patrol)
{
    return patrol->list;
}

/* Each baseline is a node's own, so this one looks too, and accepts if it finds just the same. */
static void follow(reeve_patrol *patrol, reeve_member *member, const char *fingerprint,
                   reeve_time time)
{
    /* Every node that follows tells of the same acceptance again. */
    uint64_t hash = reeve_hash_span(&(reeve_key){{0}}, reeve_span_of(fingerprint));
    reeve_time repeats_for = hash == member->last_followed ? ACCEPTANCE_TOLD_FOR : 0;
    if (time > 0 && time - repeats_for > member->accepted_elsewhere_at) {
        member->accepted_elsewhere_at = time;
        member->last_followed = hash;
        reeve_span_copy(reeve_span_of(fingerprint), member->accepted_elsewhere.text,
                        sizeof member->accepted_elsewhere.text);
        reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, false);
    }
}

static void follow_acceptances(reeve_patrol *patrol, const json_t *peer)
{
    const char *name;
    json_t *acceptance;
    json_object_foreach (json_object_get(peer, "accepted"), name, acceptance) {
        reeve_member *member = reeve_member_find(patrol, name);
        const char *fingerprint = json_string_value(json_array_get(acceptance, 0));
        if (member && fingerprint && reeve_division_peer_has(patrol, peer, member)) {
            follow(patrol, member, fingerprint, json_integer_value(json_array_get(acceptance, 1)));
        }
    }
}

void reeve_patrol_meet_peers(reeve_patrol *patrol, json_t *shares, json_t *lists,
                             reeve_time clock_lead)
{
    json_t *peers = json_object();
    size_t index;
    json_t *share;
    json_array_foreach (shares, index, share) {
        json_object_set(peers, reeve_json_get_text(share, "node"), share);
    }
    patrol->must_divide |= patrol->is_cut_off || !json_equal(peers, patrol->peers) ||
                           json_object_size(lists) != json_object_size(patrol->lists);
    patrol->is_cut_off = false;
    patrol->clock_lead = clock_lead;
    json_decref(patrol->peers);
    json_decref(patrol->lists);
    patrol->peers = peers;
    patrol->lists = json_copy(lists);
    json_array_foreach (shares, index, share) {
        follow_acceptances(patrol, share);
    }
}

void reeve_patrol_lose_peers(reeve_patrol *patrol)
{
    patrol->must_divide |= !patrol->is_cut_off;
    patrol->is_cut_off = true;
}

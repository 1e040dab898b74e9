/*
 * Divides the components among a fleet's nodes. Of the nodes that have one and reach it, it falls
 * to that whose seat draws the highest lot, so the loss of a node moves only its own.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

/* Baselines that were recorded this close together count as one. */
#define SAME_MOMENT_LEAST (10 * REEVE_SECOND)

enum {
    LIKENESS_DIGITS = 16,
    ENTRY_LENGTH = LIKENESS_DIGITS + 1, /* a list is sorted entries: a likeness, and + or - */
    MEMBERS_REVIEWED_A_MS = 10, /* on average, which keeps this to a few percent of a core */
    LOAD_MAX = 1000000
};

static void write_entry(const reeve_member *member, char entry[ENTRY_LENGTH + 1])
{
    snprintf(entry, ENTRY_LENGTH + 1, "%016" PRIx64 "%c", member->likeness,
             member->is_out_of_reach ? '-' : '+');
}

static int compare_entries(const void *left, const void *right)
{
    return memcmp(left, right, LIKENESS_DIGITS);
}

static int compare_likenesses(const void *left, const void *right)
{
    uint64_t a = (*(reeve_member *const *)left)->likeness;
    uint64_t b = (*(reeve_member *const *)right)->likeness;
    return (a > b) - (a < b);
}

static reeve_span list_of(const reeve_patrol *patrol, const json_t *peer)
{
    const json_t *list = json_object_get(patrol->lists, reeve_json_get_text(peer, "list"));
    return list ? (reeve_span){json_string_value(list), json_string_length(list)} : REEVE_SPAN("");
}

bool reeve_division_peer_has(const reeve_patrol *patrol, const json_t *peer,
                             const reeve_member *member)
{
    char entry[ENTRY_LENGTH + 1];
    write_entry(member, entry);
    reeve_span list = list_of(patrol, peer);
    return member->likeness != 0 &&
           bsearch(entry, list.data, list.length / ENTRY_LENGTH, ENTRY_LENGTH, compare_entries);
}

/* Returns the members that the list names, in its order and closed by NULL. */
static reeve_member **make_list(reeve_patrol *patrol)
{
    reeve_member **listed = reeve_allocate((patrol->member_count + 1) * sizeof(reeve_member *));
    size_t count = 0;
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        if (patrol->members[n]->likeness != 0) {
            listed[count++] = patrol->members[n];
        }
    }
    qsort(listed, count, sizeof(reeve_member *), compare_likenesses);
    free(patrol->list.text);
    patrol->list.text = reeve_allocate(count * ENTRY_LENGTH + 1);
    for (size_t i = 0; i < count; i++) {
        write_entry(listed[i], patrol->list.text + i * ENTRY_LENGTH);
    }
    patrol->list.digest = reeve_digest_of(reeve_span_of(patrol->list.text));
    return listed;
}

/* Nodes that were cloned from one image have one seat. */
static bool wins_lot(const reeve_patrol *patrol, const json_t *peer, const reeve_member *member)
{
    uint64_t seat = (uint64_t)reeve_json_get_integer(peer, "seat");
    return seat == patrol->seat ? strcmp(reeve_json_get_text(peer, "node"), patrol->node) < 0
                                : reeve_hash_mix(member->likeness, seat) >
                                      reeve_hash_mix(member->likeness, patrol->seat);
}

static void compare_with(const reeve_patrol *patrol, const json_t *peer, reeve_member **listed)
{
    reeve_span theirs = list_of(patrol, peer);
    for (const char *own = patrol->list.text; *listed && theirs.length >= ENTRY_LENGTH;) {
        int order = compare_entries(own, theirs.data);
        if (order == 0) {
            reeve_member *member = *listed;
            bool reaches = theirs.data[LIKENESS_DIGITS] == '+';
            member->is_reached_by_peer |= reaches;
            member->falls_to_peer |=
                reaches == member->is_out_of_reach ? reaches : wins_lot(patrol, peer, member);
        }
        theirs = reeve_span_after(theirs, order >= 0 ? ENTRY_LENGTH : 0);
        own += order <= 0 ? ENTRY_LENGTH : 0;
        listed += order <= 0;
    }
}

static void draw_lots(reeve_patrol *patrol)
{
    reeve_member **listed = make_list(patrol);
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        reeve_member *member = patrol->members[n];
        member->handed_over_at = member->falls_to_peer ? member->handed_over_at : reeve_clock_now();
        member->falls_to_peer = member->is_reached_by_peer = false;
    }
    const char *node;
    json_t *peer;
    json_object_foreach (patrol->peers, node, peer) {
        compare_with(patrol, peer, listed);
    }
    free(listed);
}

/*
 * The peer's baseline may be younger than a break-in, so this node has a last look first if it can.
 * It also sees an incident of its own through.
 */
static bool mark_elsewhere(reeve_patrol *patrol, const reeve_member *member)
{
    reeve_time just_now = reeve_clock_now() - REEVE_MAX(2 * patrol->tick, SAME_MOMENT_LEAST);
    return reeve_db_run(patrol->db,
                        "UPDATE components SET state = 'elsewhere', notes = NULL WHERE name = ?1"
                        " AND (state IN ('new', 'unknown') OR (state = 'clean' AND seen_at >= ?2)"
                        " OR (state = 'recorded' AND seen_at >= ?3)) AND NOT EXISTS"
                        " (SELECT 1 FROM incidents WHERE component = ?1 AND closed_at IS NULL)",
                        REEVE_DB_VALUES(REEVE_DB_TEXT(member->name),
                                        REEVE_DB_INTEGER(member->handed_over_at),
                                        REEVE_DB_INTEGER(just_now))) > 0;
}

/* What no node reaches, all keep trying. */
static bool leaves(reeve_patrol *patrol, reeve_member *member)
{
    if (patrol->is_cut_off || !member->falls_to_peer || !member->is_reached_by_peer) {
        return false;
    }
    if (member->running == REEVE_TASK_BASELINE || member->wanted & 1U << REEVE_TASK_BASELINE) {
        return true;
    }
    member->is_elsewhere = member->is_elsewhere || mark_elsewhere(patrol, member);
    return member->is_elsewhere;
}

static reeve_deal make_deal(const reeve_patrol *patrol, uint32_t own)
{
    reeve_deal deal = {.own = own, .total = own};
    const char *node;
    json_t *peer;
    json_object_foreach (patrol->is_cut_off ? NULL : patrol->peers, node, peer) {
        uint32_t load =
            (uint32_t)REEVE_MIN((uint64_t)reeve_json_get_integer(peer, "load"), LOAD_MAX);
        deal.before += strcmp(node, patrol->node) < 0 ? load : 0;
        deal.total += load;
    }
    return deal;
}

bool reeve_division_make(reeve_patrol *patrol)
{
    if (patrol->node) {
        draw_lots(patrol);
    }
    bool has_changed = false;
    uint32_t own = 0;
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        reeve_member *member = patrol->members[n];
        bool was_left = member->is_left;
        member->is_left = leaves(patrol, member);
        has_changed |= member->is_left != was_left;
        own += !member->is_left;
    }
    uint32_t cycle = reeve_deal_cycle(&patrol->deal, patrol->budget);
    patrol->deal = make_deal(patrol, own);
    return has_changed || cycle != reeve_deal_cycle(&patrol->deal, patrol->budget);
}

void reeve_division_review(reeve_patrol *patrol)
{
    reeve_time now = reeve_clock_steady();
    if (!patrol->node || !patrol->must_divide ||
        now - patrol->divided_at < patrol->member_count / MEMBERS_REVIEWED_A_MS) {
        return;
    }
    patrol->divided_at = now;
    patrol->must_divide = false;
    reeve_error error;
    if (reeve_division_make(patrol) && !reeve_pacing_arrange(patrol, &error)) {
        reeve_announce_trouble(patrol, error.text);
    }
}

void reeve_division_note_result(reeve_patrol *patrol, reeve_member *member, bool has_failed)
{
    patrol->must_divide |= member->falls_to_peer || member->is_out_of_reach != has_failed;
    member->is_out_of_reach = has_failed;
}

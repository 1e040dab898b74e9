/* A node that starts, or was away, takes what was learnt from the one that has learnt longest. */
#include <stdlib.h>

#include "filter/episodes.h"
#include "fleet/packing.h"
#include "fleet/state.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

#define SNAPSHOT REEVE_REDIS_KEY("snapshot:")
#define SNAPSHOT_LIFETIME_MS "3000"

/* A shorter absence is made good from the stream. */
#define ABSENCE_LEAST REEVE_EVIDENCE_LIFETIME
#define SAVE_INTERVAL (ABSENCE_LEAST / 2)

/* The stream's backlog is in the snapshot too, so it must have been judged before that comes. */
#define BACKLOG_JUDGED_AFTER (2 * REEVE_EPISODE_LENGTH)

enum {
    SNAPSHOT_SIZE_MAX = 256 << 20,
    SNAPSHOT_TRIES = 5 /* its giver may have been about to take the fleet's secret */
};

#define NUMBER(node, key) reeve_json_get_integer(node, key)

void reeve_handover_begin(reeve_fleet *fleet, reeve_time learning_since)
{
    fleet->learning_since = learning_since;
    fleet->in_touch_at = reeve_stream_now(&fleet->stream);
    fleet->snapshots_refused = 0;
    fleet->wants_snapshot = true;
    reeve_facts_save(fleet);
}

void reeve_handover_note_touch(reeve_fleet *fleet)
{
    reeve_time now = reeve_stream_now(&fleet->stream);
    if (now - fleet->in_touch_at > ABSENCE_LEAST) {
        fleet->learning_since += now - fleet->in_touch_at;
        fleet->catch_up_at = reeve_clock_steady() + BACKLOG_JUDGED_AFTER;
    }
    fleet->in_touch_at = now;
    if (llabs(now - fleet->saved_at) >= SAVE_INTERVAL) {
        reeve_facts_save(fleet);
    }
}

static bool is_elder(const json_t *node, const json_t *other)
{
    const char *const keys[] = {"learning_since", "started"};
    for (size_t i = 0; i < REEVE_COUNT(keys); i++) {
        if (NUMBER(node, keys[i]) != NUMBER(other, keys[i])) {
            return NUMBER(node, keys[i]) < NUMBER(other, keys[i]);
        }
    }
    return strcmp(reeve_json_get_text(node, "id"), reeve_json_get_text(other, "id")) < 0;
}

static const json_t *find_eldest(const json_t *nodes)
{
    const json_t *eldest = NULL;
    size_t index;
    const json_t *node;
    json_array_foreach (nodes, index, node) {
        if (reeve_node_has_this_version(node) && (!eldest || is_elder(node, eldest))) {
            eldest = node;
        }
    }
    return eldest;
}

/* It replaces what was learnt, so nothing that is in both counts twice. */
static bool restore(reeve_fleet *fleet, reeve_span packed)
{
    uint32_t size = 0;
    if (!reeve_records_unpack(&packed, &size, 1, sizeof size) || size > SNAPSHOT_SIZE_MAX ||
        size % REEVE_PACKED_WORD != 0) {
        return false;
    }
    char *bytes = reeve_allocate(size + 1);
    bool restored =
        reeve_records_unpack(&packed, bytes, 1, size) && packed.length == 0 &&
        reeve_trainer_restore(fleet->host.trainer, (reeve_span){bytes, size}, reeve_clock_now());
    free(bytes);
    return restored;
}

static void on_snapshot(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    reeve_span packed = reeve_reply_bytes(reply);
    if (packed.length == 0 || !fleet->wants_snapshot) {
        return;
    }
    if (!restore(fleet, packed)) {
        fleet->rejected++;
        fleet->wants_snapshot = ++fleet->snapshots_refused < SNAPSHOT_TRIES;
        return;
    }
    reeve_handover_begin(fleet, NUMBER(find_eldest(fleet->nodes), "learning_since"));
    fleet->wants_snapshot = false;
    fleet->host.on_change(fleet->host.user);
}

/* Its 8 MB are mostly zeros. */
static void give_snapshot(reeve_fleet *fleet)
{
    reeve_span saved = reeve_trainer_save(fleet->host.trainer, reeve_clock_now());
    char *packed = reeve_allocate(saved.length + saved.length / 8);
    char *end =
        reeve_records_pack(packed, &(uint32_t){(uint32_t)saved.length}, 1, sizeof(uint32_t));
    size_t size = (size_t)(reeve_records_pack(end, saved.data, 1, saved.length) - packed);
    reeve_redis_ask(&fleet->redis, NULL, "SET " SNAPSHOT "%s %b PX " SNAPSHOT_LIFETIME_MS,
                    fleet->id, packed, size);
    free(packed);
}

static bool is_snapshot_wanted(const reeve_fleet *fleet)
{
    size_t index;
    const json_t *node;
    json_array_foreach (fleet->nodes, index, node) {
        if (json_is_true(json_object_get(node, "wants_snapshot")) &&
            reeve_node_has_this_version(node) && !reeve_node_is_this(fleet, node)) {
            return true;
        }
    }
    return false;
}

bool reeve_handover_is_eldest(const reeve_fleet *fleet)
{
    const json_t *eldest = find_eldest(fleet->nodes);
    return !eldest || reeve_node_is_this(fleet, eldest);
}

void reeve_handover_beat(reeve_fleet *fleet)
{
    if (reeve_handover_is_eldest(fleet)) {
        if (is_snapshot_wanted(fleet)) {
            give_snapshot(fleet);
        }
        return;
    }
    const json_t *eldest = find_eldest(fleet->nodes);
    /* If all were away alike, each keeps what it has learnt meanwhile. */
    fleet->wants_snapshot |=
        fleet->snapshots_refused == 0 && reeve_clock_steady() >= fleet->catch_up_at &&
        NUMBER(eldest, "learning_since") < fleet->learning_since - ABSENCE_LEAST / 2;
    if (fleet->wants_snapshot) {
        reeve_redis_ask(&fleet->redis, on_snapshot, "GET " SNAPSHOT "%s",
                        reeve_json_get_text(eldest, "id"));
    }
}

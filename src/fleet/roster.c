/* Each node keeps an expiring key that describes it, and reads the others'. */
#include <stdlib.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "fleet/state.h"
#include "store/json.h"
#include "store/state.h"

#define NODES REEVE_REDIS_KEY("nodes")
#define NODE REEVE_REDIS_KEY("node:")
#define SNAPSHOT REEVE_REDIS_KEY("snapshot:")
#define NODE_LIFETIME_MS "5000"
#define SNAPSHOT_LIFETIME_MS "3000"

enum {
    NODES_MAX = 256,
    TEXT_LENGTH_MAX = 100,
    SNAPSHOT_TRIES = 5, /* its giver may have been about to take the fleet's secret */
    BEATS_TO_SHRINK = 3 /* after a flush, the others need a moment to show themselves again */
};

#define NUMBER(node, key) reeve_json_get_integer(node, key)

static void save(reeve_fleet *fleet)
{
    reeve_db_run(fleet->host.home->db,
                 "REPLACE INTO facts VALUES ('nodes', ?), ('learning_since', ?)",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(fleet->node_count),
                                 REEVE_DB_INTEGER(fleet->learning_since)));
    reeve_fleet_finish(fleet);
}

/* Without Redis the balancer still spreads the traffic, so the last count stands. */
void reeve_roster_load(reeve_fleet *fleet)
{
    reeve_db *db = fleet->host.home->db;
    int64_t count = reeve_db_integer(db, "SELECT value FROM facts WHERE name = 'nodes'", NULL);
    reeve_time since =
        reeve_db_integer(db, "SELECT value FROM facts WHERE name = 'learning_since'", NULL);
    reeve_fleet_finish(fleet);
    fleet->node_count = REEVE_MAX(count, 1);
    fleet->learning_since = since ? since : fleet->learning_since;
    reeve_error error;
    if (!reeve_state_key(db, "seat", &fleet->seat, sizeof fleet->seat, &error)) {
        reeve_troubles_note(fleet->host.troubles, REEVE_TROUBLE_STORE, false, &error);
    }
    fleet->wants_snapshot = true;
    fleet->nodes = json_array();
}

void reeve_roster_start_over(reeve_fleet *fleet)
{
    fleet->learning_since = reeve_clock_now();
    fleet->snapshots_refused = 0;
    fleet->wants_snapshot = true;
    save(fleet);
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
    const json_t *eldest = json_array_get(nodes, 0);
    for (size_t i = 1; i < json_array_size(nodes); i++) {
        eldest = is_elder(json_array_get(nodes, i), eldest) ? json_array_get(nodes, i) : eldest;
    }
    return eldest;
}

/* The snapshot replaces what was learnt, so nothing that is in both counts twice. */
static void on_snapshot(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    reeve_span bytes = reeve_reply_bytes(reply);
    if (bytes.length == 0 || !fleet->wants_snapshot) {
        return;
    }
    if (!reeve_trainer_restore(fleet->host.trainer, bytes, reeve_clock_now())) {
        fleet->rejected++;
        fleet->wants_snapshot = ++fleet->snapshots_refused < SNAPSHOT_TRIES;
        return;
    }
    fleet->wants_snapshot = false;
    fleet->snapshots_refused = 0;
    fleet->learning_since = NUMBER(find_eldest(fleet->nodes), "learning_since");
    save(fleet);
    fleet->host.on_change(fleet->host.user);
}

static void pass_snapshot(reeve_fleet *fleet)
{
    const char *eldest = reeve_json_get_text(find_eldest(fleet->nodes), "id");
    if (strcmp(eldest, fleet->id) != 0) {
        if (fleet->wants_snapshot && eldest[0]) {
            reeve_redis_ask(&fleet->redis, on_snapshot, "GET " SNAPSHOT "%s", eldest);
        }
        return;
    }
    for (size_t i = 0; i < json_array_size(fleet->nodes); i++) {
        const json_t *node = json_array_get(fleet->nodes, i);
        if (json_is_true(json_object_get(node, "wants_snapshot")) &&
            strcmp(reeve_json_get_text(node, "id"), fleet->id) != 0) {
            reeve_span saved = reeve_trainer_save(fleet->host.trainer, reeve_clock_now());
            reeve_redis_ask(&fleet->redis, NULL, "SET " SNAPSHOT "%s %b PX " SNAPSHOT_LIFETIME_MS,
                            fleet->id, saved.data, saved.length);
            return;
        }
    }
}

static void count_nodes(reeve_fleet *fleet)
{
    int64_t count = REEVE_MAX((int64_t)json_array_size(fleet->nodes), 1);
    fleet->beats_with_fewer = count < fleet->node_count ? fleet->beats_with_fewer + 1 : 0;
    if (count > fleet->node_count || fleet->beats_with_fewer >= BEATS_TO_SHRINK) {
        fleet->node_count = count;
        save(fleet);
        reeve_joining_tell_trainer(fleet);
    }
}

static void tell_patrol(const reeve_fleet *fleet)
{
    json_t *shares = json_array();
    for (size_t i = 0; i < json_array_size(fleet->nodes); i++) {
        const json_t *node = json_array_get(fleet->nodes, i);
        if (strcmp(reeve_json_get_text(node, "id"), fleet->id) != 0) {
            json_array_append(shares, json_object_get(node, "patrol"));
        }
    }
    reeve_patrol_meet_peers(fleet->host.patrol, shares);
    json_decref(shares);
}

static bool is_node(const json_t *node)
{
    const char *const texts[] = {"id", "name", "admin", "version"};
    bool sound = NUMBER(node, "learning_since") > 0 && NUMBER(node, "time") > 0;
    for (size_t i = 0; i < REEVE_COUNT(texts); i++) {
        size_t length = json_string_length(json_object_get(node, texts[i]));
        sound = sound && length > 0 && length <= TEXT_LENGTH_MAX;
    }
    return sound;
}

static void on_nodes(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    json_array_clear(fleet->nodes);
    for (size_t i = 0; i < reeve_reply_count(reply); i++) {
        reeve_span text = reeve_reply_bytes(reeve_reply_at(reply, i));
        json_t *node = json_loadb(text.data, text.length, 0, NULL);
        if (is_node(node)) {
            json_object_set_new(node, "clock_lag",
                                json_integer(reeve_clock_now() - NUMBER(node, "time")));
            json_array_append(fleet->nodes, node);
        } else {
            fleet->rejected += text.length > 0;
        }
        json_decref(node);
    }
    count_nodes(fleet);
    pass_snapshot(fleet);
    /* Right after a flush the others are missing, but not gone. */
    if ((int64_t)json_array_size(fleet->nodes) == fleet->node_count) {
        tell_patrol(fleet);
    }
}

static void on_node_keys(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    const char *words[1 + NODES_MAX] = {"MGET"};
    size_t count = REEVE_MIN(reeve_reply_count(reply), NODES_MAX);
    for (size_t i = 0; i < count; i++) {
        words[1 + i] = reeve_reply_bytes(reeve_reply_at(reply, i)).data;
    }
    if (count > 0) {
        reeve_redis_ask_words(&fleet->redis, on_nodes, 1 + count, words);
    }
}

static char *describe(const reeve_fleet *fleet)
{
    char name[TEXT_LENGTH_MAX] = "";
    gethostname(name, sizeof name - 1);
    json_t *node = json_pack("{ss so ss ss sI sI sI sb sI sI}", "id", fleet->id, "name",
                             reeve_json_text(name[0] ? name : fleet->id), "admin",
                             fleet->host.home->claim->admin_url, "version", REEVE_VERSION, "time",
                             (json_int_t)reeve_clock_now(), "started", (json_int_t)fleet->started,
                             "learning_since", (json_int_t)fleet->learning_since, "wants_snapshot",
                             fleet->wants_snapshot, "requests", (json_int_t)fleet->requests,
                             "refused", (json_int_t)fleet->refused);
    json_object_set_new(node, "patrol",
                        reeve_patrol_describe_share(fleet->host.patrol, fleet->seat));
    char *text = json_dumps(node, JSON_COMPACT);
    json_decref(node);
    return text;
}

/* The list of keys is ranked by Redis's own time, which is the same for every node. */
static void on_time(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    reeve_redis *redis = &fleet->redis;
    double now = strtod(reeve_reply_bytes(reeve_reply_at(reply, 0)).data, NULL) * REEVE_SECOND;
    char *description = describe(fleet);
    reeve_redis_ask(redis, NULL, "SET " NODE "%s %s PX " NODE_LIFETIME_MS, fleet->id,
                    description ? description : "");
    reeve_redis_ask(redis, NULL, "ZADD " NODES " %f " NODE "%s", now, fleet->id);
    reeve_redis_ask(redis, NULL, "ZREMRANGEBYSCORE " NODES " -inf %f", now - REEVE_MINUTE);
    reeve_redis_ask(redis, NULL, "PEXPIRE " NODES " " NODE_LIFETIME_MS);
    reeve_redis_ask(redis, on_node_keys, "ZREVRANGE " NODES " 0 %d", NODES_MAX - 1);
    free(description);
}

void reeve_roster_beat(reeve_fleet *fleet)
{
    reeve_redis_ask(&fleet->redis, on_time, "TIME");
}

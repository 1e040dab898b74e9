/* Each node keeps an expiring key that describes it, and reads the others'. */
#include <stdlib.h>
#include <unistd.h>

#include "fleet/state.h"
#include "system/clock.h"
#include "system/json.h"

#define NODES REEVE_REDIS_KEY("nodes")
#define NODE REEVE_REDIS_KEY("node:")
#define NODE_LIFETIME_MS "5000"

enum {
    NODES_MAX = 256,
    TEXT_LENGTH_MAX = 100,
    BEATS_TO_SHRINK = 3 /* after a flush, the others need a moment to show themselves again */
};

#define NUMBER(node, key) reeve_json_get_integer(node, key)

bool reeve_node_is_this(const reeve_fleet *fleet, const json_t *node)
{
    return strcmp(reeve_json_get_text(node, "id"), fleet->id) == 0;
}

bool reeve_node_has_this_version(const json_t *node)
{
    return strcmp(reeve_json_get_text(node, "version"), REEVE_VERSION) == 0;
}

static void count_nodes(reeve_fleet *fleet)
{
    int64_t count = REEVE_MAX((int64_t)json_array_size(fleet->nodes), 1);
    fleet->beats_with_fewer = count < fleet->node_count ? fleet->beats_with_fewer + 1 : 0;
    if (count > fleet->node_count || fleet->beats_with_fewer >= BEATS_TO_SHRINK) {
        fleet->node_count = count;
        reeve_facts_save(fleet);
    }
    fleet->rank = 0;
    for (size_t i = 0; i < json_array_size(fleet->nodes); i++) {
        fleet->rank +=
            strcmp(reeve_json_get_text(json_array_get(fleet->nodes, i), "id"), fleet->id) < 0;
    }
    reeve_joining_tell_trainer(fleet);
}

static bool is_node(const json_t *node)
{
    const char *const texts[] = {"id", "name", "admin", "version"};
    bool sound = NUMBER(node, "learning_since") > 0;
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
            json_array_append(fleet->nodes, node);
        } else {
            fleet->rejected += text.length > 0;
        }
        json_decref(node);
    }
    count_nodes(fleet);
    fleet->nodes_read_at = reeve_clock_steady();
    reeve_handover_beat(fleet);
    /* Right after a flush the others are missing, but not gone. */
    if ((int64_t)json_array_size(fleet->nodes) == fleet->node_count) {
        reeve_patrolling_meet(fleet);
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

static char *describe(reeve_fleet *fleet)
{
    char name[TEXT_LENGTH_MAX] = "";
    gethostname(name, sizeof name - 1);
    json_int_t lead = fleet->stream.clock_lead;
    json_t *node = json_pack(
        "{ss so ss ss sI sI sI sb sI sI so*}", "id", fleet->id, "name",
        reeve_json_text(name[0] ? name : fleet->id), "admin", fleet->host.home->claim->admin_url,
        "version", REEVE_VERSION, "clock_lead", lead, "started", fleet->started - lead,
        "learning_since", (json_int_t)fleet->learning_since, "wants_snapshot",
        fleet->wants_snapshot, "requests", (json_int_t)fleet->requests, "refused",
        (json_int_t)fleet->refused, "patrol", reeve_patrolling_describe(fleet));
    char *text = json_dumps(node, JSON_COMPACT);
    json_decref(node);
    return text;
}

void reeve_roster_beat(reeve_fleet *fleet)
{
    reeve_redis *redis = &fleet->redis;
    long long now = reeve_stream_now(&fleet->stream);
    char *description = describe(fleet);
    reeve_redis_ask(redis, NULL, "SET " NODE "%s %s PX " NODE_LIFETIME_MS, fleet->id,
                    description ? description : "");
    reeve_redis_ask(redis, NULL, "ZADD " NODES " %lld " NODE "%s", now, fleet->id);
    reeve_redis_ask(redis, NULL, "ZREMRANGEBYSCORE " NODES " -inf %lld", now - REEVE_MINUTE);
    reeve_redis_ask(redis, NULL, "PEXPIRE " NODES " " NODE_LIFETIME_MS);
    reeve_redis_ask(redis, on_node_keys, "ZREVRANGE " NODES " 0 %d", NODES_MAX - 1);
    free(description);
}

void reeve_roster_leave(reeve_fleet *fleet)
{
    reeve_redis_ask(&fleet->redis, NULL, "DEL " NODE "%s", fleet->id);
    reeve_redis_flush(&fleet->redis);
}

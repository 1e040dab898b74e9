/*
 * Keeps a set in Redis equal to the register. Whoever adds to the set changes a version beside it,
 * which is all that the others poll.
 */
#include <sodium.h>

#include "fleet/register.h"
#include "fleet/state.h"
#include "store/actions.h"
#include "system/clock.h"

#define ORDERS REEVE_REDIS_KEY("orders")
#define VERSION REEVE_REDIS_KEY("orders:version")
#define EXPIRY_INTERVAL (10 * REEVE_MINUTE)
#define RETRY_INTERVAL REEVE_SECOND

/* A Redis that is short of memory may evict the set, and keep its version. */
static void on_kept(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    if (reply->integer == 0 && fleet->has_orders) {
        fleet->orders_due = 0;
    }
}

void reeve_orders_keep_alive(reeve_fleet *fleet)
{
    reeve_redis_ask(&fleet->redis, on_kept, "EXPIRE " ORDERS " " REEVE_FLEET_KEEP_SECONDS);
    reeve_redis_ask(&fleet->redis, NULL, "EXPIRE " VERSION " " REEVE_FLEET_KEEP_SECONDS);
}

static void mend_set(reeve_fleet *fleet, const redisReply *members, json_t *entries)
{
    reeve_redis *redis = &fleet->redis;
    for (size_t i = 0; i < reeve_reply_count(members); i++) {
        reeve_span member = reeve_reply_bytes(reeve_reply_at(members, i));
        if (strlen(member.data) != member.length || json_object_del(entries, member.data) != 0) {
            reeve_redis_ask(redis, NULL, "SREM " ORDERS " %b", member.data, member.length);
        }
    }
    for (void *entry = json_object_iter(entries); entry;
         entry = json_object_iter_next(entries, entry)) {
        reeve_redis_ask(redis, NULL, "SADD " ORDERS " %s", json_object_iter_key(entry));
    }
    if (json_object_size(entries) > 0) {
        reeve_redis_ask(redis, NULL, "SET " VERSION " %u", randombytes_random());
        reeve_orders_keep_alive(fleet);
    }
}

static void on_entries(const redisReply *members, void *user)
{
    reeve_fleet *fleet = user;
    reeve_db *db = fleet->host.home->db;
    reeve_time now = reeve_clock_now();
    if (!reeve_db_begin_if_free(db)) {
        fleet->orders_due = reeve_clock_steady() + RETRY_INTERVAL;
        return;
    }
    int64_t own_last_action = reeve_actions_last(db);
    reeve_register_update(db, now);
    for (size_t i = 0; i < reeve_reply_count(members); i++) {
        fleet->rejected += !reeve_register_take(db, reeve_reply_bytes(reeve_reply_at(members, i)));
    }
    reeve_register_expire(db, now - fleet->retention);
    json_t *entries = reeve_register_entries(db);
    fleet->last_action = reeve_actions_last(db);
    bool stored = reeve_fleet_finish(fleet);
    fleet->orders_due = reeve_clock_steady() + (stored ? EXPIRY_INTERVAL : RETRY_INTERVAL);
    if (stored) {
        fleet->has_orders = json_object_size(entries) > 0;
        mend_set(fleet, members, entries);
    }
    if (stored && fleet->last_action != own_last_action) {
        reeve_db_scrub(db);
        fleet->host.on_change(fleet->host.user);
    }
    json_decref(entries);
}

static void on_version(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    char version[sizeof fleet->orders_version];
    reeve_span_copy(reeve_reply_bytes(reply), version, sizeof version);
    bool has_news = reeve_actions_last(fleet->host.home->db) != fleet->last_action;
    if (reeve_fleet_finish(fleet) && (has_news || strcmp(version, fleet->orders_version) != 0 ||
                                      reeve_clock_steady() >= fleet->orders_due)) {
        memcpy(fleet->orders_version, version, sizeof version);
        reeve_redis_ask(&fleet->redis, on_entries, "SMEMBERS " ORDERS);
    }
}

void reeve_orders_poll(reeve_fleet *fleet)
{
    reeve_redis_ask(&fleet->redis, on_version, "GET " VERSION);
}

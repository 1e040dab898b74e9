/* Agrees on the charter: every node offers its own to a sorted set, and takes the first in it. */
#include "daemon/clock.h"
#include "fleet/state.h"

#define CHARTER REEVE_REDIS_KEY("charter")

static void save(reeve_fleet *fleet)
{
    reeve_db *db = fleet->host.home->db;
    const reeve_charter *charter = &fleet->charter;
    reeve_db_begin(db, REEVE_DB_DURABLE);
    reeve_db_run(db, "REPLACE INTO facts VALUES ('charter', ?), ('secret', ?)",
                 REEVE_DB_VALUES(REEVE_DB_BLOB(charter, sizeof *charter),
                                 REEVE_DB_BLOB(&charter->secret, sizeof charter->secret)));
    reeve_fleet_finish(fleet);
}

/* The node that has seen traffic for longest has most to lose, so its secret prevails. */
void reeve_joining_load(reeve_fleet *fleet)
{
    reeve_db *db = fleet->host.home->db;
    reeve_time first_traffic = reeve_db_integer(db, "SELECT min(time) FROM outcomes", NULL);
    fleet->learning_since = first_traffic ? first_traffic : fleet->started;
    fleet->charter =
        reeve_charter_found(&fleet->host.secret, fleet->learning_since, fleet->started);
    sqlite3_stmt *row =
        reeve_db_query(db, "SELECT value FROM facts WHERE name = 'charter' AND length(value) = ?",
                       REEVE_DB_VALUES(REEVE_DB_INTEGER(sizeof fleet->charter)));
    if (reeve_db_row(db, row)) {
        memcpy(&fleet->charter, reeve_db_bytes(row, 0).data, sizeof fleet->charter);
    }
    reeve_fleet_finish(fleet);
    save(fleet);
}

void reeve_joining_tell_trainer(reeve_fleet *fleet)
{
    const reeve_charter *charter = &fleet->charter;
    reeve_trainer_set_fleet(fleet->host.trainer,
                            &(reeve_fleet_terms){(uint64_t)fleet->node_count,
                                                 charter->signing,
                                                 {charter->previous, charter->next}});
}

static void adopt(reeve_fleet *fleet, const reeve_charter *charter)
{
    bool has_other_secret =
        memcmp(&charter->secret, &fleet->charter.secret, sizeof charter->secret) != 0;
    fleet->charter = *charter;
    save(fleet);
    if (has_other_secret) {
        reeve_log("this node has taken the fleet's secret, and learns anew from the other nodes");
        reeve_key key = reeve_keys_derive(&charter->secret).tables;
        reeve_stream_change_key(&fleet->stream, &key);
        fleet->host.start_over(&charter->secret, fleet->host.user);
        reeve_roster_start_over(fleet);
    }
    reeve_joining_tell_trainer(fleet);
}

static void on_charter(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    reeve_span bytes = reeve_reply_bytes(reeve_reply_at(reply, 0));
    if (bytes.length != sizeof(reeve_charter)) {
        fleet->rejected += reeve_reply_count(reply);
        reeve_redis_ask(&fleet->redis, NULL, "ZREM " CHARTER " %b", bytes.data, bytes.length);
        return;
    }
    if (memcmp(bytes.data, &fleet->charter, bytes.length) != 0) {
        adopt(fleet, (const reeve_charter *)bytes.data);
    }
    fleet->has_joined = true;
    reeve_stream_tick(&fleet->stream);
    reeve_roster_beat(fleet);
}

void reeve_joining_propose(reeve_fleet *fleet)
{
    reeve_charter proposal = reeve_charter_renew(&fleet->charter, reeve_clock_now());
    reeve_redis *redis = &fleet->redis;
    reeve_redis_ask(redis, NULL, "ZADD " CHARTER " 0 %b", &proposal, sizeof proposal);
    reeve_redis_ask(redis, NULL, "ZREMRANGEBYRANK " CHARTER " 1 -1");
    reeve_redis_ask(redis, NULL, "EXPIRE " CHARTER " " REEVE_FLEET_KEEP_SECONDS);
    reeve_redis_ask(redis, on_charter, "ZRANGE " CHARTER " 0 0");
}

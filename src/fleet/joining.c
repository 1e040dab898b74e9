/* Agrees on the charter: every node offers its own to a sorted set, and takes the first in it. */
#include <stdlib.h>

#include "fleet/state.h"
#include "system/clock.h"

#define CHARTER REEVE_REDIS_KEY("charter")
#define CLOCK_GRAIN ((reeve_time)2) /* lost in rounding to milliseconds */

void reeve_joining_tell_trainer(reeve_fleet *fleet)
{
    const reeve_charter *charter = &fleet->charter;
    reeve_trainer_set_fleet(fleet->host.trainer,
                            &(reeve_fleet_terms){(uint64_t)fleet->node_count,
                                                 charter->signing,
                                                 {charter->previous, charter->next},
                                                 fleet->rank});
}

static void adopt(reeve_fleet *fleet, const reeve_charter *charter)
{
    bool has_other_secret =
        memcmp(&charter->secret, &fleet->charter.secret, sizeof charter->secret) != 0;
    fleet->charter = *charter;
    reeve_facts_save(fleet);
    if (has_other_secret) {
        reeve_log("this node has taken the fleet's secret, and learns anew from the other nodes");
        reeve_key key = reeve_keys_derive(&charter->secret).tables;
        reeve_stream_change_key(&fleet->stream, &key);
        fleet->host.start_over(&charter->secret, fleet->host.user);
        reeve_handover_begin(fleet, reeve_stream_now(&fleet->stream));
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
    reeve_handover_note_touch(fleet);
    reeve_roster_beat(fleet);
}

/* No week is skipped unless both clocks say so, since the keys would then stand still until it. */
static reeve_time cautious_now(const reeve_fleet *fleet)
{
    return REEVE_MIN(reeve_clock_now(), reeve_stream_now(&fleet->stream));
}

/* By its own clock, a newcomer that is behind would pass for the eldest and displace the secret. */
static void found(reeve_fleet *fleet)
{
    reeve_time founded = fleet->first_traffic - fleet->stream.clock_lead;
    fleet->charter = reeve_charter_found(&fleet->host.secret, founded, cautious_now(fleet));
    fleet->is_founded = true;
    reeve_handover_begin(fleet, founded);
    reeve_joining_tell_trainer(fleet);
}

/* Redis read its clock between question and answer. The lead moves only as far as that proves. */
static void learn_clock_lead(reeve_fleet *fleet, const redisReply *reply)
{
    uint64_t seconds = strtoull(reeve_reply_bytes(reeve_reply_at(reply, 0)).data, NULL, 10);
    uint64_t microseconds = strtoull(reeve_reply_bytes(reeve_reply_at(reply, 1)).data, NULL, 10);
    reeve_time theirs = (uint32_t)seconds * REEVE_SECOND + (uint32_t)microseconds / 1000;
    reeve_time took = reeve_clock_steady() - fleet->time_asked_at;
    reeve_time most = reeve_clock_now() - theirs;
    reeve_time *lead = &fleet->stream.clock_lead;
    *lead = REEVE_MIN(REEVE_MAX(*lead, most - took - CLOCK_GRAIN), most + CLOCK_GRAIN);
    fleet->slow_answers = took > REEVE_ECHO_DELAY ? fleet->slow_answers + 1 : 0;
}

static void on_time(const redisReply *reply, void *user)
{
    reeve_fleet *fleet = user;
    learn_clock_lead(fleet, reply);
    if (!fleet->is_founded) {
        found(fleet);
    }
    reeve_charter proposal = reeve_charter_renew(&fleet->charter, cautious_now(fleet));
    reeve_redis *redis = &fleet->redis;
    reeve_redis_ask(redis, NULL, "ZADD " CHARTER " 0 %b", &proposal, sizeof proposal);
    reeve_redis_ask(redis, NULL, "ZREMRANGEBYRANK " CHARTER " 1 -1");
    reeve_redis_ask(redis, NULL, "EXPIRE " CHARTER " " REEVE_FLEET_KEEP_SECONDS);
    reeve_redis_ask(redis, on_charter, "ZRANGE " CHARTER " 0 0");
}

void reeve_joining_propose(reeve_fleet *fleet)
{
    fleet->time_asked_at = reeve_clock_steady();
    reeve_redis_ask(&fleet->redis, on_time, "TIME");
}

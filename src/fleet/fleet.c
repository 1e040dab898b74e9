#include "fleet/state.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "system/clock.h"
#include "system/file.h"
#include "system/memory.h"

#define BEAT_INTERVAL REEVE_SECOND

/* A server that refuses only some commands lets each new connection live for a moment. */
#define WELL_TO_RECOVER (2 * REEVE_SECOND)

/* About when the others give this node up, too. */
#define ALONE_AFTER (8 * REEVE_SECOND)

enum {
    TICK_MS = 200
};

static void note_health(reeve_fleet *fleet)
{
    reeve_troubles *troubles = fleet->host.troubles;
    const reeve_redis *connections[] = {&fleet->redis, &fleet->stream.writer,
                                        &fleet->stream.reader};
    reeve_time now = reeve_clock_steady();
    for (size_t i = 0; i < (fleet->has_joined ? REEVE_COUNT(connections) : 1); i++) {
        fleet->well_since = connections[i]->is_ready ? fleet->well_since : now;
        if (connections[i]->has_failed) {
            reeve_error error;
            reeve_error_set(
                &error,
                "cannot use Redis at %s: %s; this node serves and learns alone until it can",
                fleet->address.name, connections[i]->fault.text);
            reeve_troubles_note(troubles, REEVE_TROUBLE_REDIS, false, &error);
            return;
        }
    }
    if (troubles->faults[REEVE_TROUBLE_REDIS].text[0] &&
        now - fleet->well_since >= WELL_TO_RECOVER) {
        reeve_troubles_note(troubles, REEVE_TROUBLE_REDIS, true, NULL);
        reeve_log("Redis at %s is back", fleet->address.name);
    }
}

static bool is_cut_off(const reeve_fleet *fleet)
{
    return reeve_clock_steady() - fleet->nodes_read_at > ALONE_AFTER;
}

bool reeve_fleet_speaks(const reeve_fleet *fleet)
{
    return !fleet || is_cut_off(fleet) || reeve_handover_is_eldest(fleet);
}

static void on_tick(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    reeve_fleet *fleet = user;
    reeve_redis_tick(&fleet->redis);
    if (fleet->has_joined) {
        reeve_stream_tick(&fleet->stream);
    }
    note_health(fleet);
    if (fleet->is_unsaved) {
        reeve_facts_save(fleet);
    }
    if (is_cut_off(fleet)) {
        reeve_patrol_lose_peers(fleet->host.patrol);
    }
    /* A slow server is not given more to do. */
    if (!fleet->redis.is_ready || fleet->redis.unanswered > 0) {
        return;
    }
    reeve_orders_poll(fleet);
    if (reeve_clock_steady() >= fleet->beat_at) {
        fleet->beat_at = reeve_clock_steady() + BEAT_INTERVAL - TICK_MS / 2;
        reeve_echoes_mend(fleet);
        reeve_joining_propose(fleet);
        reeve_orders_keep_alive(fleet);
    }
}

static void on_ready(void *user)
{
    reeve_fleet *fleet = user;
    fleet->orders_due = 0;
    fleet->beat_at = reeve_clock_steady() + BEAT_INTERVAL / 2;
    reeve_joining_propose(fleet);
}

static void take_message(reeve_message_kind kind, reeve_payload *payload, void *user)
{
    reeve_fleet *fleet = user;
    if (kind == REEVE_MESSAGE_ECHOES) {
        reeve_echoes_pass_on(fleet, &payload->echoes);
        return;
    }
    /* These lead to warnings that only the other node's operator can heed. */
    reeve_counters *counters = &payload->reports.counters;
    counters->forwarded = counters->dropped_reports = counters->lost_workers = 0;
    fleet->host.take_reports(&payload->reports, fleet->host.user);
}

void reeve_fleet_configure(reeve_fleet *fleet, const reeve_config *config)
{
    if (!fleet) {
        return;
    }
    fleet->retention = (reeve_time)config->retention_days * REEVE_DAY;
    const reeve_config *first = fleet->host.config;
    bool is_same_server = config->redis.name && strcmp(config->redis.name, first->redis.name) == 0;
    config = is_same_server ? config : first;
    fleet->address = config->redis;
    fleet->address.password =
        config->redis_password ? config->redis_password : config->redis.password;
}

reeve_fleet *reeve_fleet_open(const reeve_fleet_host *host)
{
    const reeve_config *config = host->config;
    if (!config->redis.name) {
        return NULL;
    }
    reeve_fleet *fleet = reeve_allocate(sizeof *fleet);
    fleet->host = *host;
    reeve_fleet_configure(fleet, config);
    fleet->started = reeve_clock_now();
    fleet->ring_file = -1;
    fleet->redis = (reeve_redis){&fleet->address, host->events, on_ready, .user = fleet};
    fleet->nodes = json_array();
    fleet->wants_snapshot = true;
    reeve_facts_load(fleet);
    reeve_patrolling_load(fleet);
    reeve_joining_tell_trainer(fleet);
    reeve_echoes_mend(fleet);

    reeve_stream *stream = &fleet->stream;
    randombytes_buf(&stream->sender, sizeof stream->sender);
    snprintf(fleet->id, sizeof fleet->id, "%016" PRIx64, stream->sender);
    stream->key = reeve_keys_derive(&fleet->charter.secret).tables;
    stream->take = take_message;
    stream->user = fleet;
    reeve_stream_open(stream, &fleet->address, host->events);
    fleet->timer = event_new(host->events, -1, EV_PERSIST, on_tick, fleet);
    event_add(fleet->timer, &(struct timeval){.tv_usec = TICK_MS * 1000});
    reeve_redis_tick(&fleet->redis);
    return fleet;
}

void reeve_fleet_share_reports(reeve_fleet *fleet, const reeve_batch *batch)
{
    if (!fleet) {
        return;
    }
    for (size_t policy = 0; policy < REEVE_POLICIES_MAX; policy++) {
        fleet->requests += batch->counters.requests[policy];
    }
    fleet->refused += batch->counters.refused;
    reeve_stream_add(&fleet->stream, REEVE_MESSAGE_REPORTS, batch);
}

void reeve_fleet_share_echoes(reeve_fleet *fleet, const reeve_echo_batch *batch)
{
    if (fleet) {
        reeve_stream_add(&fleet->stream, REEVE_MESSAGE_ECHOES, batch);
    }
}

void reeve_fleet_close(reeve_fleet *fleet)
{
    if (!fleet) {
        return;
    }
    event_free(fleet->timer);
    reeve_stream_close(&fleet->stream);
    reeve_roster_leave(fleet);
    reeve_redis_close(&fleet->redis);
    reeve_descriptor_close(&fleet->ring_file);
    json_decref(fleet->nodes);
    json_decref(fleet->lists);
    free(fleet);
}

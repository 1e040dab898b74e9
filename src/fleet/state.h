/* What the fleet's source files share. */
#pragma once

#include "fleet/charter.h"
#include "fleet/fleet.h"
#include "fleet/stream.h"

/* How long Redis keeps the charter and the orders once every node has gone. */
#define REEVE_FLEET_KEEP_SECONDS "86400"

enum {
    REEVE_NODE_ID_SIZE = 17
};

struct reeve_fleet {
    reeve_fleet_host host;
    reeve_redis_address address;
    reeve_redis redis; /* for all but the stream */
    reeve_stream stream;
    struct event *timer;
    reeve_time beat_at, well_since;
    reeve_time started;
    uint64_t requests, refused; /* this node's own */
    uint64_t rejected;          /* besides the stream's */

    /* orders.c */
    int64_t last_action;
    reeve_time orders_due;
    char orders_version[REEVE_NODE_ID_SIZE];

    /* joining.c */
    reeve_charter charter;
    bool has_joined; /* it has read the fleet's charter since it started */

    /* roster.c */
    char id[REEVE_NODE_ID_SIZE];
    bool wants_snapshot;
    unsigned snapshots_refused, beats_with_fewer;
    uint32_t seat; /* unlike the id, it outlives a restart */
    json_t *nodes; /* as last read, this one among them */
    int64_t node_count;
    reeve_time learning_since; /* by this node, or by those whose snapshot it took */

    /* echoes.c */
    int ring_file;
    reeve_echo_ring ring;
};

/* Ends a run of statements, and notes any fault as the store's. */
bool reeve_fleet_finish(reeve_fleet *fleet);

/* joining.c: the charter, in the store and in Redis. */
void reeve_joining_load(reeve_fleet *fleet);
void reeve_joining_propose(reeve_fleet *fleet);
void reeve_joining_tell_trainer(reeve_fleet *fleet);

/* roster.c: who else is there, and the snapshot that a newcomer gets from the eldest. */
void reeve_roster_load(reeve_fleet *fleet);
void reeve_roster_beat(reeve_fleet *fleet);
void reeve_roster_start_over(reeve_fleet *fleet);

/* orders.c: overrides, modes and forgets. */
void reeve_orders_poll(reeve_fleet *fleet);
void reeve_orders_keep_alive(reeve_fleet *fleet);

/* echoes.c: the file in which nginx finds the other nodes' echoes. */
void reeve_echoes_mend(reeve_fleet *fleet);
void reeve_echoes_pass_on(reeve_fleet *fleet, reeve_echo_batch *batch);

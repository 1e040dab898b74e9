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
    reeve_time retention;
    reeve_redis redis; /* for all but the stream */
    reeve_stream stream;
    struct event *timer;
    reeve_time beat_at, well_since;
    reeve_time started;
    uint64_t requests, refused; /* this node's own */
    uint64_t rejected;          /* besides the stream's */
    bool is_unsaved;

    /* orders.c */
    int64_t last_action;
    reeve_time orders_due;
    char orders_version[REEVE_NODE_ID_SIZE];
    bool has_orders;

    /* joining.c */
    reeve_charter charter;
    bool is_founded; /* its charter is stored, and dated by Redis's clock */
    bool has_joined; /* it has read the fleet's charter since it started */
    reeve_time first_traffic, time_asked_at;
    unsigned slow_answers; /* in a row */

    /* roster.c */
    char id[REEVE_NODE_ID_SIZE];
    unsigned beats_with_fewer;
    json_t *nodes; /* as last read, this one among them */
    int64_t node_count;
    uint64_t rank;
    reeve_time nodes_read_at;

    /* handover.c; the times that it stores are Redis's */
    reeve_time learning_since; /* less absences; that of the giver, after a snapshot */
    reeve_time in_touch_at, saved_at, catch_up_at;
    bool wants_snapshot;
    unsigned snapshots_refused;

    /* patrolling.c */
    uint32_t seat; /* unlike the id, it outlives a restart */
    json_t *lists; /* of the nodes' components, by their digests */
    reeve_digest list_put;

    /* echoes.c */
    int ring_file;
    reeve_echo_ring ring;
};

/* facts.c: ends a run of statements, and notes any fault as the store's. */
bool reeve_fleet_finish(reeve_fleet *fleet);
void reeve_facts_load(reeve_fleet *fleet);

/* Only once it is founded. If another program holds the store, this sets `is_unsaved` instead. */
void reeve_facts_save(reeve_fleet *fleet);

/* joining.c: the charter. */
void reeve_joining_propose(reeve_fleet *fleet);
void reeve_joining_tell_trainer(reeve_fleet *fleet);

/* roster.c: who else is there. */
void reeve_roster_beat(reeve_fleet *fleet);
void reeve_roster_leave(reeve_fleet *fleet);
bool reeve_node_is_this(const reeve_fleet *fleet, const json_t *node);
bool reeve_node_has_this_version(const json_t *node);

/* handover.c: the snapshot of what was learnt. */
void reeve_handover_begin(reeve_fleet *fleet, reeve_time learning_since);
void reeve_handover_note_touch(reeve_fleet *fleet);
void reeve_handover_beat(reeve_fleet *fleet);
bool reeve_handover_is_eldest(const reeve_fleet *fleet);

/* patrolling.c: what the nodes' patrols tell each other. */
void reeve_patrolling_load(reeve_fleet *fleet);
json_t *reeve_patrolling_describe(reeve_fleet *fleet);
void reeve_patrolling_meet(reeve_fleet *fleet);

/* orders.c: overrides, modes and forgets. */
void reeve_orders_poll(reeve_fleet *fleet);
void reeve_orders_keep_alive(reeve_fleet *fleet);

/* echoes.c: the file in which nginx finds the other nodes' echoes. */
void reeve_echoes_mend(reeve_fleet *fleet);
void reeve_echoes_pass_on(reeve_fleet *fleet, reeve_echo_batch *batch);

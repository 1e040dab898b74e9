/* The one stream to which each node adds its workers' batches, and where it reads the others'. */
#pragma once

#include "fleet/outbox.h"
#include "fleet/redis.h"

/* Evidence is weighed as it arrives, so a longer backlog at once would look like a flood. */
#define REEVE_EVIDENCE_LIFETIME REEVE_MINUTE

enum {
    REEVE_SENDERS_MAX = 4096,
    REEVE_ENTRY_ID_SIZE = 48
};

/* In messages. */
typedef struct {
    uint64_t sent, received;
    uint64_t rejected; /* malformed, or of another format */
    uint64_t unsent;   /* Redis was away too long */
    uint64_t missed;   /* other nodes' that never came, or came too late */
} reeve_stream_counts;

typedef struct {
    /* Set by the caller, and then reeve_stream_open. */
    uint64_t sender;
    reeve_key key;
    /* Its times are on this node's clock. */
    void (*take)(reeve_message_kind kind, reeve_payload *payload, void *user);
    void *user;
    reeve_time clock_lead; /* of this node over Redis; the caller keeps it up to date */

    reeve_redis writer, reader;
    reeve_stream_counts counts;

    /* stream.c */
    uint64_t serial;
    reeve_outbox outbox;
    reeve_parcel *last_posted; /* NULL if Redis has acknowledged all that were posted */
    struct event *post_timer;
    reeve_time posted_at, trimmed_at, cramped_until;

    /* reading.c */
    reeve_time opened_at; /* what is older may have been counted before a restart */
    char position[REEVE_ENTRY_ID_SIZE], last_rejected[REEVE_ENTRY_ID_SIZE];
    uint64_t serials[REEVE_TABLE_SIZE(REEVE_SENDERS_MAX, sizeof(uint64_t)) / sizeof(uint64_t)];
} reeve_stream;

void reeve_stream_open(reeve_stream *stream, const reeve_redis_address *address,
                       struct event_base *events);

/* Connects, and drops what has waited too long. Call it a few times a second. */
void reeve_stream_tick(reeve_stream *stream);

/* Never waits. `payload` points to a valid batch of that kind. */
void reeve_stream_add(reeve_stream *stream, reeve_message_kind kind, const void *payload);

/* Drops what is unsent, which the other nodes could not read, and connects anew. */
void reeve_stream_change_key(reeve_stream *stream, const reeve_key *key);

/* What is unsent goes out if the socket takes it at once. */
void reeve_stream_close(reeve_stream *stream);

/* Redis's time, which is the one clock that all nodes have. */
reeve_time reeve_stream_now(const reeve_stream *stream);

/* For the stream's own files. */
#define REEVE_STREAM_KEY REEVE_REDIS_KEY("evidence")
void reeve_stream_begin_reading(void *user);

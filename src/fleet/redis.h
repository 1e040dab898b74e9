/* A connection to Redis that logs in, notices silence, and comes back by itself. */
#pragma once

#include <event2/event.h>
#include <hiredis/hiredis.h>

#include "base/error.h"
#include "base/span.h"
#include "base/time.h"
#include "config/config.h"
#include "fleet/lookup.h"

#define REEVE_REDIS_KEY(name) "portreeve:" name

/* It never gets an error: that ends the connection, as if all that follows had not been sent. */
typedef void reeve_redis_handler(const redisReply *reply, void *user);

typedef struct {
    /* Set by the caller. */
    const reeve_redis_address *address;
    struct event_base *events;
    void (*on_ready)(void *user); /* after each log-in */
    void *user;

    reeve_host_lookup lookup;
    struct redisAsyncContext *context;
    bool is_ready, has_failed;
    reeve_error fault; /* the latest */
    unsigned unanswered;
    reeve_time silent_since, retry_at;
} reeve_redis;

/* Connects, or gives a connection up. Call it a few times a second, and never from a handler. */
void reeve_redis_tick(reeve_redis *redis);

/* Sends a command in hiredis's format, if the connection is ready. `handler` may be NULL. */
void reeve_redis_ask(reeve_redis *redis, reeve_redis_handler *handler, const char *format, ...);
void reeve_redis_ask_words(reeve_redis *redis, reeve_redis_handler *handler, size_t count,
                           const char **words);

/* Before a close: writes as much of what was asked as the socket takes at once. */
void reeve_redis_flush(reeve_redis *redis);

void reeve_redis_close(reeve_redis *redis);

/* These take a reply of any type, or NULL, and give nothing where it has no such part. */
reeve_span reeve_reply_bytes(const redisReply *reply);
size_t reeve_reply_count(const redisReply *reply);
const redisReply *reeve_reply_at(const redisReply *reply, size_t index);

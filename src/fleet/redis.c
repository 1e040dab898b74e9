#include "fleet/redis.h"

#include <hiredis/adapters/libevent.h>

#include "system/clock.h"

#define SILENCE_MAX (5 * REEVE_SECOND)
#define RETRY_INTERVAL REEVE_SECOND

reeve_span reeve_reply_bytes(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_STRING ? (reeve_span){reply->str, reply->len}
                                                      : REEVE_SPAN("");
}

size_t reeve_reply_count(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_ARRAY ? reply->elements : 0;
}

const redisReply *reeve_reply_at(const redisReply *reply, size_t index)
{
    return index < reeve_reply_count(reply) ? reply->element[index] : NULL;
}

static void fail(reeve_redis *redis, const char *cause)
{
    if (!redis->has_failed) {
        reeve_error_set(&redis->fault, "%.200s", cause);
        redis->retry_at = reeve_clock_steady() + RETRY_INTERVAL;
    }
    redis->has_failed = true;
    redis->is_ready = false;
}

/* Redis quotes the arguments of a command that it does not know, and ours hold secrets. */
static void fail_as_told(reeve_redis *redis, const char *words)
{
    static const char *const meanings[][2] = {
        {"NOAUTH", "it wants a password, so give one with --redis-password-file"},
        {"WRONGPASS", "it refuses the user name or password"},
        {"ERR AUTH <password> called", "it has no password, so give none"},
        {"ERR unknown command", "it lacks a command, but all of Redis 6.2's are needed"},
        {"ERR syntax error", "it seems older than Redis 6.2, so upgrade it"},
        {"READONLY", "it is a replica, so name its primary"},
        {"WRONGTYPE", "something else uses the fleet's keys, so name another database"}};
    for (size_t i = 0; i < REEVE_COUNT(meanings); i++) {
        if (reeve_span_starts(reeve_span_of(words), reeve_span_of(meanings[i][0]))) {
            fail(redis, meanings[i][1]);
            return;
        }
    }
    fail(redis, words);
}

/* hiredis frees the context after this. */
static void on_lost(const redisAsyncContext *context, int status)
{
    (void)status;
    reeve_redis *redis = context->data;
    fail(redis, context->c.errstr);
    redis->context = NULL;
}

static void on_connect(const redisAsyncContext *context, int status)
{
    if (status != REDIS_OK) {
        ((reeve_redis *)context->data)->lookup.turn++;
        on_lost(context, status);
    }
}

static void on_reply(redisAsyncContext *context, void *answer, void *handler)
{
    reeve_redis *redis = context->data;
    const redisReply *reply = answer;
    if (!reply || redis->has_failed) {
        return;
    }
    redis->unanswered--;
    redis->silent_since = reeve_clock_steady();
    if (reply->type == REDIS_REPLY_ERROR) {
        fail_as_told(redis, reply->str);
    } else if (handler) {
        ((reeve_redis_handler *)handler)(reply, redis->user);
    }
}

static void on_greeting(redisAsyncContext *context, void *reply, void *unused)
{
    reeve_redis *redis = context->data;
    on_reply(context, reply, unused);
    if (reply && !redis->has_failed) {
        redis->is_ready = true;
        redis->on_ready(redis->user);
    }
}

static void expect_reply(reeve_redis *redis)
{
    if (redis->unanswered++ == 0) {
        redis->silent_since = reeve_clock_steady();
    }
}

static void log_in(reeve_redis *redis)
{
    const reeve_redis_address *address = redis->address;
    if (address->user) {
        expect_reply(redis);
        redisAsyncCommand(redis->context, on_reply, NULL, "AUTH %s %s", address->user,
                          address->password ? address->password : "");
    } else if (address->password) {
        expect_reply(redis);
        redisAsyncCommand(redis->context, on_reply, NULL, "AUTH %s", address->password);
    }
    expect_reply(redis);
    redisAsyncCommand(redis->context, on_greeting, NULL, "SELECT %u", address->database);
}

static void open_connection(reeve_redis *redis)
{
    const reeve_redis_address *address = redis->address;
    if (!address->socket && !reeve_host_look_up(&redis->lookup, address->host)) {
        return;
    }
    redis->has_failed = false;
    redis->unanswered = 0;
    if (redis->lookup.fault) {
        fail(redis, "");
        reeve_error_set(&redis->fault, "its name leads to no address (%s)", redis->lookup.fault);
        return;
    }
    redis->context = address->socket ? redisAsyncConnectUnix(address->socket)
                                     : redisAsyncConnect(redis->lookup.address, address->port);
    if (!redis->context || redis->context->err) {
        fail(redis, redis->context ? redis->context->c.errstr : "out of memory");
        redis->lookup.turn++;
        return;
    }
    redis->context->data = redis;
    evutil_make_socket_closeonexec(redis->context->c.fd);
    redisLibeventAttach(redis->context, redis->events);
    redisAsyncSetConnectCallback(redis->context, on_connect);
    redisAsyncSetDisconnectCallback(redis->context, on_lost);
    log_in(redis);
}

void reeve_redis_tick(reeve_redis *redis)
{
    reeve_time now = reeve_clock_steady();
    if (redis->context && redis->unanswered > 0 && now - redis->silent_since > SILENCE_MAX) {
        redis->lookup.turn += !redis->is_ready;
        fail(redis, "it does not answer in time");
    }
    if (redis->context && redis->has_failed) {
        reeve_redis_close(redis);
    }
    if (!redis->context && now >= redis->retry_at) {
        open_connection(redis);
    }
}

void reeve_redis_ask(reeve_redis *redis, reeve_redis_handler *handler, const char *format, ...)
{
    if (redis->is_ready) {
        va_list arguments;
        va_start(arguments, format);
        expect_reply(redis);
        redisvAsyncCommand(redis->context, on_reply, (void *)handler, format, arguments);
        va_end(arguments);
    }
}

void reeve_redis_ask_words(reeve_redis *redis, reeve_redis_handler *handler, size_t count,
                           const char **words)
{
    if (redis->is_ready) {
        expect_reply(redis);
        redisAsyncCommandArgv(redis->context, on_reply, (void *)handler, (int)count, words, NULL);
    }
}

void reeve_redis_flush(reeve_redis *redis)
{
    if (redis->is_ready) {
        redisBufferWrite(&redis->context->c, NULL);
    }
}

void reeve_redis_close(reeve_redis *redis)
{
    reeve_host_lookup_cancel(&redis->lookup);
    fail(redis, "closed");
    if (redis->context) {
        redisAsyncFree(redis->context);
        redis->context = NULL;
    }
}

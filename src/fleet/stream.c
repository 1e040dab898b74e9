#include "fleet/stream.h"

#include <stdlib.h>

#include "daemon/clock.h"
#include "store/memory.h"

#define STREAM REEVE_REDIS_KEY("evidence")

/* Evidence is weighed as it arrives, so a longer backlog at once would look like a flood. */
#define EVIDENCE_LIFETIME REEVE_MINUTE
#define TRIM_INTERVAL REEVE_SECOND

enum {
    STREAM_ENTRIES_MAX = 4096,
    OUTBOX_BYTES_MAX = 8 << 20,
    ENTRIES_AT_ONCE = 64,
    READ_WAIT_MS = 1000
};

typedef struct reeve_parcel {
    STAILQ_ENTRY(reeve_parcel) link;
    reeve_time made;
    size_t size;
    char bytes[];
} parcel;

static void drop_oldest(reeve_stream *stream)
{
    parcel *oldest = STAILQ_FIRST(&stream->outbox);
    STAILQ_REMOVE_HEAD(&stream->outbox, link);
    stream->outbox_bytes -= oldest->size;
    free(oldest);
}

/* An entry's id begins with Redis's own time. */
static void on_added(const redisReply *id, void *user)
{
    reeve_stream *stream = user;
    drop_oldest(stream);
    stream->counts.sent++;
    if (reeve_clock_steady() - stream->trimmed_at >= TRIM_INTERVAL) {
        stream->trimmed_at = reeve_clock_steady();
        long long time = strtoll(reeve_reply_bytes(id).data, NULL, 10);
        reeve_redis_ask(&stream->writer, NULL, "XTRIM " STREAM " MINID %lld",
                        REEVE_MAX(time, EVIDENCE_LIFETIME) - EVIDENCE_LIFETIME);
        reeve_redis_ask(&stream->writer, NULL, "PEXPIRE " STREAM " %d", (int)EVIDENCE_LIFETIME);
    }
}

static void post(reeve_stream *stream, const parcel *message)
{
    reeve_redis_ask(&stream->writer, on_added, "XADD " STREAM " MAXLEN ~ %d * batch %b",
                    STREAM_ENTRIES_MAX, message->bytes, message->size);
}

static void post_again(void *user)
{
    reeve_stream *stream = user;
    const parcel *message;
    STAILQ_FOREACH (message, &stream->outbox, link) {
        post(stream, message);
    }
}

void reeve_stream_add(reeve_stream *stream, reeve_message_kind kind, const void *payload)
{
    if (kind == REEVE_MESSAGE_ECHOES && !stream->writer.is_ready) {
        return;
    }
    char bytes[REEVE_MESSAGE_SIZE_MAX];
    reeve_envelope envelope = {stream->sender, ++stream->serial, reeve_clock_now(), kind};
    size_t size = reeve_message_write(&stream->key, &envelope, payload, bytes);
    if (stream->outbox_bytes + size > OUTBOX_BYTES_MAX) {
        stream->counts.unsent++;
        return;
    }
    parcel *message = reeve_allocate(sizeof *message + size);
    message->made = reeve_clock_steady();
    message->size = size;
    memcpy(message->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&stream->outbox, message, link);
    stream->outbox_bytes += size;
    post(stream, message);
}

/* False if it has been here before. */
static bool note_serial(reeve_stream *stream, const reeve_envelope *envelope, reeve_time now)
{
    reeve_table serials = reeve_table_view(stream->serials, REEVE_SENDERS_MAX, sizeof(uint64_t));
    uint64_t *last = reeve_table_claim(&serials, envelope->sender, reeve_second_of(now));
    if (envelope->serial <= *last) {
        return false;
    }
    stream->counts.missed += *last > 0 ? envelope->serial - *last - 1 : 0;
    *last = envelope->serial;
    return true;
}

static void take_entry(reeve_stream *stream, reeve_span bytes)
{
    reeve_envelope envelope;
    reeve_payload payload;
    reeve_time now = reeve_clock_now();
    if (!reeve_message_read(&stream->key, bytes, &envelope, &payload)) {
        if (strverscmp(stream->position, stream->last_rejected) > 0) {
            memcpy(stream->last_rejected, stream->position, sizeof stream->position);
            stream->counts.rejected++;
        }
        return;
    }
    if (envelope.sender == stream->sender || !note_serial(stream, &envelope, now) ||
        envelope.sent < REEVE_MIN(stream->opened_at, now)) {
        return;
    }
    if (envelope.sent <
        now - (envelope.kind == REEVE_MESSAGE_ECHOES ? REEVE_ECHO_LIFETIME : EVIDENCE_LIFETIME)) {
        stream->counts.missed++;
        return;
    }
    stream->counts.received++;
    stream->take((reeve_message_kind)envelope.kind, &payload, stream->user);
}

/* The reply is [[stream, [[id, [field, value]], ...]]], or nil when nothing came. */
static void read_on(const redisReply *reply, void *user)
{
    reeve_stream *stream = user;
    const redisReply *entries = reeve_reply_at(reeve_reply_at(reply, 0), 1);
    for (size_t i = 0; i < reeve_reply_count(entries); i++) {
        const redisReply *entry = reeve_reply_at(entries, i);
        reeve_span_copy(reeve_reply_bytes(reeve_reply_at(entry, 0)), stream->position,
                        sizeof stream->position);
        take_entry(stream, reeve_reply_bytes(reeve_reply_at(reeve_reply_at(entry, 1), 1)));
    }
    reeve_redis_ask(&stream->reader, read_on, "XREAD COUNT %d BLOCK %d STREAMS " STREAM " %s",
                    ENTRIES_AT_ONCE, READ_WAIT_MS, stream->position);
}

/* It may be another server now, whose ids are lower. The serials tell what is new. */
static void read_from_start(void *user)
{
    reeve_stream *stream = user;
    strcpy(stream->position, "0");
    read_on(NULL, stream);
}

void reeve_stream_open(reeve_stream *stream, const reeve_redis_address *address,
                       struct event_base *events)
{
    stream->writer = (reeve_redis){address, events, post_again, .user = stream};
    stream->reader = (reeve_redis){address, events, read_from_start, .user = stream};
    stream->opened_at = reeve_clock_now();
    STAILQ_INIT(&stream->outbox);
}

void reeve_stream_tick(reeve_stream *stream)
{
    while (!stream->writer.is_ready && !STAILQ_EMPTY(&stream->outbox) &&
           reeve_clock_steady() - STAILQ_FIRST(&stream->outbox)->made > EVIDENCE_LIFETIME) {
        drop_oldest(stream);
        stream->counts.unsent++;
    }
    reeve_redis_tick(&stream->writer);
    reeve_redis_tick(&stream->reader);
}

void reeve_stream_change_key(reeve_stream *stream, const reeve_key *key)
{
    reeve_stream_close(stream);
    stream->key = *key;
    stream->writer.retry_at = stream->reader.retry_at = 0;
}

void reeve_stream_close(reeve_stream *stream)
{
    reeve_redis_close(&stream->writer);
    reeve_redis_close(&stream->reader);
    while (!STAILQ_EMPTY(&stream->outbox)) {
        drop_oldest(stream);
    }
}

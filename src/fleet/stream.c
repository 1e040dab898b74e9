/* The stream's connections, and its writing half. */
#include "fleet/stream.h"

#include "system/clock.h"

#define POST_INTERVAL ((reeve_time)40) /* a part of REEVE_ECHO_DELAY */
#define OUTAGE_PARCEL_LENGTH (2 * REEVE_SECOND)
#define TRIM_INTERVAL REEVE_SECOND

/* Once Redis has run out of memory, it keeps only what a healthy reader needs. */
#define CRAMPED_FOR (10 * REEVE_MINUTE)
#define CRAMPED_HISTORY (2 * REEVE_SECOND)

enum {
    STREAM_ENTRIES_MAX = 4096,
    UNACKNOWLEDGED_MAX = 32
};

reeve_time reeve_stream_now(const reeve_stream *stream)
{
    return reeve_clock_now() - stream->clock_lead;
}

static void trim(reeve_stream *stream)
{
    stream->trimmed_at = reeve_clock_steady();
    reeve_time history =
        stream->trimmed_at < stream->cramped_until ? CRAMPED_HISTORY : REEVE_EVIDENCE_LIFETIME;
    reeve_redis_ask(&stream->writer, NULL, "XTRIM " REEVE_STREAM_KEY " MINID %lld",
                    (long long)REEVE_MAX(reeve_stream_now(stream) - history, 0));
    reeve_redis_ask(&stream->writer, NULL, "PEXPIRE " REEVE_STREAM_KEY " %d",
                    (int)REEVE_EVIDENCE_LIFETIME);
}

static void post(reeve_stream *stream);

static void on_added(const redisReply *id, void *user)
{
    (void)id;
    reeve_stream *stream = user;
    if (stream->last_posted == STAILQ_FIRST(&stream->outbox.closed)) {
        stream->last_posted = NULL;
    }
    stream->counts.sent += reeve_outbox_drop_oldest(&stream->outbox);
    if (reeve_clock_steady() - stream->trimmed_at >= TRIM_INTERVAL) {
        trim(stream);
    }
    post(stream);
}

static void post(reeve_stream *stream)
{
    while (stream->writer.is_ready && stream->writer.unanswered < UNACKNOWLEDGED_MAX) {
        reeve_parcel *next = stream->last_posted ? STAILQ_NEXT(stream->last_posted, link)
                                                 : STAILQ_FIRST(&stream->outbox.closed);
        if (!next) {
            return;
        }
        stream->last_posted = next;
        reeve_redis_ask(&stream->writer, on_added,
                        "XADD " REEVE_STREAM_KEY " MAXLEN ~ %d * parcel %b clock_lead %lld",
                        STREAM_ENTRIES_MAX, next->bytes, next->size, (long long)stream->clock_lead);
    }
}

static void post_all(reeve_stream *stream)
{
    stream->posted_at = reeve_clock_steady();
    reeve_outbox_close_parcel(&stream->outbox);
    post(stream);
}

static void on_post_due(evutil_socket_t unused, short what, void *user)
{
    (void)unused, (void)what;
    post_all(user);
}

static void post_again(void *user)
{
    reeve_stream *stream = user;
    if (reeve_span_starts(reeve_span_of(stream->writer.fault.text), REEVE_SPAN("OOM"))) {
        stream->cramped_until = reeve_clock_steady() + CRAMPED_FOR;
        trim(stream);
    }
    stream->last_posted = NULL;
    post_all(stream);
}

/* Without a connection nothing is in flight, so the oldest can go. */
static void drop_stale(reeve_stream *stream)
{
    reeve_outbox *outbox = &stream->outbox;
    if (outbox->open && reeve_clock_steady() - outbox->open->begun > OUTAGE_PARCEL_LENGTH) {
        reeve_outbox_close_parcel(outbox);
    }
    while (
        !stream->writer.is_ready && !STAILQ_EMPTY(&outbox->closed) &&
        (outbox->closed_bytes >= REEVE_OUTBOX_BYTES_MAX ||
         reeve_clock_steady() - STAILQ_FIRST(&outbox->closed)->begun > REEVE_EVIDENCE_LIFETIME)) {
        stream->counts.unsent += reeve_outbox_drop_oldest(outbox);
    }
}

void reeve_stream_add(reeve_stream *stream, reeve_message_kind kind, const void *payload)
{
    if (kind == REEVE_MESSAGE_ECHOES && !stream->writer.is_ready) {
        return;
    }
    drop_stale(stream);
    reeve_envelope envelope = {stream->sender, ++stream->serial, reeve_clock_now(), kind};
    if (stream->outbox.closed_bytes >= REEVE_OUTBOX_BYTES_MAX) {
        stream->counts.unsent++;
        return;
    }
    char bytes[REEVE_MESSAGE_SIZE_MAX];
    size_t size = reeve_message_write(&stream->key, &envelope, payload, bytes);
    reeve_time now = reeve_clock_steady();
    reeve_outbox_add(&stream->outbox, (reeve_span){bytes, size}, now);
    post(stream);
    if (stream->writer.is_ready && !evtimer_pending(stream->post_timer, NULL)) {
        reeve_time wait = REEVE_MAX(stream->posted_at + POST_INTERVAL - now, 0);
        evtimer_add(stream->post_timer, &(struct timeval){.tv_usec = wait * 1000});
    }
}

void reeve_stream_open(reeve_stream *stream, const reeve_redis_address *address,
                       struct event_base *events)
{
    stream->writer = (reeve_redis){address, events, post_again, .user = stream};
    stream->reader = (reeve_redis){address, events, reeve_stream_begin_reading, .user = stream};
    stream->post_timer = evtimer_new(events, on_post_due, stream);
    stream->opened_at = reeve_clock_steady();
    STAILQ_INIT(&stream->outbox.closed);
}

void reeve_stream_tick(reeve_stream *stream)
{
    drop_stale(stream);
    reeve_redis_tick(&stream->writer);
    reeve_redis_tick(&stream->reader);
}

static void disconnect(reeve_stream *stream)
{
    reeve_redis_close(&stream->writer);
    reeve_redis_close(&stream->reader);
    reeve_outbox_close_parcel(&stream->outbox);
    while (!STAILQ_EMPTY(&stream->outbox.closed)) {
        stream->counts.unsent += reeve_outbox_drop_oldest(&stream->outbox);
    }
}

void reeve_stream_change_key(reeve_stream *stream, const reeve_key *key)
{
    disconnect(stream);
    stream->key = *key;
    stream->writer.retry_at = stream->reader.retry_at = 0;
}

void reeve_stream_close(reeve_stream *stream)
{
    post_all(stream);
    reeve_redis_flush(&stream->writer);
    disconnect(stream);
    event_free(stream->post_timer);
}

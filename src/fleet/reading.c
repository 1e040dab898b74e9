/* The stream's reading half, which takes each message of another node once. */
#include <stdio.h>
#include <stdlib.h>

#include "fleet/stream.h"
#include "system/clock.h"

#define CLOCK_LEAD_MAX (100000 * REEVE_DAY)
#define CLOCK_DOUBT REEVE_SECOND /* how far our idea of Redis's time may be off */

enum {
    ENTRIES_AT_ONCE = 64,
    READ_WAIT_MS = 1000
};

/* False if it has been here before. */
static bool note_serial(reeve_stream *stream, const reeve_envelope *envelope)
{
    reeve_table serials = reeve_table_view(stream->serials, REEVE_SENDERS_MAX, sizeof(uint64_t));
    uint64_t *last =
        reeve_table_claim(&serials, envelope->sender, reeve_second_of(reeve_clock_steady()) + 1);
    if (envelope->serial <= *last) {
        return false;
    }
    stream->counts.missed += *last > 0 ? envelope->serial - *last - 1 : 0;
    *last = envelope->serial;
    return true;
}

/* `lead` is that of this node's clock over the sender's. False if the message is rejected. */
static bool take_message(reeve_stream *stream, reeve_span bytes, reeve_time lead)
{
    reeve_envelope envelope;
    reeve_payload payload;
    if (reeve_message_is_from(bytes, stream->sender)) {
        return true;
    }
    if (!reeve_message_read(&stream->key, bytes, &envelope, &payload)) {
        return false;
    }
    reeve_message_kind kind = (reeve_message_kind)envelope.kind;
    reeve_time their_now = reeve_clock_now() - lead;
    reeve_time lifetime =
        kind == REEVE_MESSAGE_ECHOES ? REEVE_ECHO_LIFETIME : REEVE_EVIDENCE_LIFETIME;
    if (!note_serial(stream, &envelope) ||
        envelope.sent < their_now - (reeve_clock_steady() - stream->opened_at)) {
        return true;
    }
    if (envelope.sent < their_now - lifetime) {
        stream->counts.missed++;
        return true;
    }
    stream->counts.received++;
    reeve_payload_shift(&payload, kind, lead);
    stream->take(kind, &payload, stream->user);
    return true;
}

/* An entry is [id, ["parcel", bytes, "clock_lead", number]]. */
static void take_entry(reeve_stream *stream, const redisReply *entry)
{
    reeve_span_copy(reeve_reply_bytes(reeve_reply_at(entry, 0)), stream->position,
                    sizeof stream->position);
    const redisReply *fields = reeve_reply_at(entry, 1);
    reeve_span rest = reeve_reply_bytes(reeve_reply_at(fields, 1));
    reeve_time their_lead = strtoll(reeve_reply_bytes(reeve_reply_at(fields, 3)).data, NULL, 10);
    bool is_sound = rest.length > 0 && their_lead > -CLOCK_LEAD_MAX && their_lead < CLOCK_LEAD_MAX;
    while (is_sound && rest.length > 0) {
        is_sound = take_message(stream, reeve_parcel_next(&rest), stream->clock_lead - their_lead);
    }
    if (!is_sound && strverscmp(stream->position, stream->last_rejected) > 0) {
        memcpy(stream->last_rejected, stream->position, sizeof stream->position);
        stream->counts.rejected++;
    }
}

/* The reply is [[stream, [entry, ...]]], or nil when nothing came. */
static void read_on(const redisReply *reply, void *user)
{
    reeve_stream *stream = user;
    const redisReply *entries = reeve_reply_at(reeve_reply_at(reply, 0), 1);
    for (size_t i = 0; i < reeve_reply_count(entries); i++) {
        take_entry(stream, reeve_reply_at(entries, i));
    }
    /* An id begins with Redis's time. If that went back, a new stream's ids are below ours. */
    if (!entries && strtoll(stream->position, NULL, 10) > reeve_stream_now(stream) + CLOCK_DOUBT) {
        strcpy(stream->position, "0");
    }
    reeve_redis_ask(&stream->reader, read_on,
                    "XREAD COUNT %d BLOCK %d STREAMS " REEVE_STREAM_KEY " %s", ENTRIES_AT_ONCE,
                    READ_WAIT_MS, stream->position);
}

/* After a break it may be another server, whose ids are lower. The serials tell what is new. */
void reeve_stream_begin_reading(void *user)
{
    reeve_stream *stream = user;
    reeve_time opened = reeve_stream_now(stream) - (reeve_clock_steady() - stream->opened_at);
    snprintf(stream->position, sizeof stream->position, "%lld",
             (long long)(stream->position[0] ? 0 : REEVE_MAX(opened - CLOCK_DOUBT, 0)));
    read_on(NULL, stream);
}

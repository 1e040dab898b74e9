#include "fleet/message.h"

#include "fleet/packing.h"

enum {
    MESSAGE_FORMAT = 0x50524602
};

typedef struct {
    uint64_t checksum; /* of all that follows it, keyed */
    uint32_t format;
    uint32_t count;
    reeve_envelope envelope;
} message_head;

_Static_assert(sizeof(reeve_report) % REEVE_PACKED_WORD == 0 &&
                   sizeof(reeve_echo) % REEVE_PACKED_WORD == 0,
               "records are whole words");

/* A release that changes a record changes this, even if nobody thinks of the format's number. */
static uint32_t format(void)
{
    const uint64_t facts[] = {REEVE_BATCH_FORMAT, REEVE_ECHO_FORMAT,      sizeof(reeve_report),
                              sizeof(reeve_echo), sizeof(reeve_counters), REEVE_SIGNS,
                              REEVE_REASONS};
    uint64_t hash = MESSAGE_FORMAT;
    for (size_t i = 0; i < REEVE_COUNT(facts); i++) {
        hash = reeve_hash_mix(hash, facts[i]);
    }
    return (uint32_t)hash;
}

static uint64_t checksum_of(const reeve_key *key, reeve_span message)
{
    return reeve_hash_span(key, reeve_span_after(message, offsetof(message_head, format)));
}

size_t reeve_message_write(const reeve_key *key, const reeve_envelope *envelope,
                           const void *payload, char bytes[REEVE_MESSAGE_SIZE_MAX])
{
    message_head head = {.format = format(), .envelope = *envelope};
    char *end = bytes + sizeof head;
    if (envelope->kind == REEVE_MESSAGE_REPORTS) {
        const reeve_batch *batch = payload;
        head.count = batch->report_count;
        end = reeve_records_pack(end, &batch->counters, 1, sizeof batch->counters);
        end = reeve_records_pack(end, batch->reports, head.count, sizeof *batch->reports);
    } else {
        const reeve_echo_batch *batch = payload;
        head.count = batch->count;
        end = reeve_records_pack(end, batch->echoes, head.count, sizeof *batch->echoes);
    }
    size_t size = (size_t)(end - bytes);
    memcpy(bytes, &head, sizeof head);
    head.checksum = checksum_of(key, (reeve_span){bytes, size});
    memcpy(bytes, &head.checksum, sizeof head.checksum);
    return size;
}

static bool read_reports(reeve_span *rest, uint32_t count, reeve_batch *batch)
{
    batch->format = REEVE_BATCH_FORMAT;
    batch->report_count = count;
    return count <= REEVE_BATCH_REPORTS_MAX &&
           reeve_records_unpack(rest, &batch->counters, 1, sizeof batch->counters) &&
           reeve_records_unpack(rest, batch->reports, count, sizeof *batch->reports) &&
           reeve_batch_is_valid(batch, reeve_batch_size(batch));
}

static bool read_echoes(reeve_span *rest, uint32_t count, reeve_echo_batch *batch)
{
    batch->format = REEVE_ECHO_FORMAT;
    batch->count = count;
    return count <= REEVE_BATCH_ECHOES_MAX &&
           reeve_records_unpack(rest, batch->echoes, count, sizeof *batch->echoes);
}

static bool read_head(reeve_span bytes, message_head *head)
{
    bool fits = bytes.length >= sizeof *head && bytes.length <= REEVE_MESSAGE_SIZE_MAX;
    if (fits) {
        memcpy(head, bytes.data, sizeof *head);
    }
    return fits;
}

bool reeve_message_is_from(reeve_span bytes, uint64_t sender)
{
    message_head head;
    return read_head(bytes, &head) && head.envelope.sender == sender;
}

bool reeve_message_read(const reeve_key *key, reeve_span bytes, reeve_envelope *envelope,
                        reeve_payload *payload)
{
    message_head head;
    reeve_span rest = reeve_span_after(bytes, sizeof head);
    if (!read_head(bytes, &head) || head.format != format() ||
        head.checksum != checksum_of(key, bytes)) {
        return false;
    }
    *envelope = head.envelope;
    bool whole = envelope->kind == REEVE_MESSAGE_REPORTS
                     ? read_reports(&rest, head.count, &payload->reports)
                     : envelope->kind == REEVE_MESSAGE_ECHOES &&
                           read_echoes(&rest, head.count, &payload->echoes);
    return whole && rest.length == 0;
}

void reeve_payload_shift(reeve_payload *payload, reeve_message_kind kind, reeve_time lead)
{
    if (lead == 0) {
        return;
    }
    for (uint32_t i = 0; kind == REEVE_MESSAGE_ECHOES && i < payload->echoes.count; i++) {
        reeve_echo_shift(&payload->echoes.echoes[i], lead);
    }
    for (uint32_t i = 0; kind == REEVE_MESSAGE_REPORTS && i < payload->reports.report_count; i++) {
        reeve_time *time = &payload->reports.reports[i].time;
        *time = (reeve_time)((uint64_t)*time + (uint64_t)lead);
    }
}

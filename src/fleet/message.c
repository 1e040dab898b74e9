#include "fleet/message.h"

enum {
    MESSAGE_FORMAT = 0x50524601,
    WORD = 4,
    WORDS_PER_MASK = 8
};

typedef struct {
    uint64_t checksum; /* of all that follows it, keyed */
    uint32_t format;
    uint32_t count;
    reeve_envelope envelope;
} message_head;

_Static_assert(sizeof(reeve_report) % WORD == 0 && sizeof(reeve_echo) % WORD == 0,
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

static const char *word_before(const char *record, size_t index, size_t size, size_t offset)
{
    static const char zero[WORD];
    return index == 0 ? zero : record - size + offset;
}

/* For each eight words of a record: a byte that says which differ, and then those. */
static char *pack(char *out, const void *records, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        const char *record = (const char *)records + i * size;
        uint8_t *mask = NULL;
        for (size_t word = 0; word < size / WORD; word++) {
            if (word % WORDS_PER_MASK == 0) {
                mask = (uint8_t *)out++;
                *mask = 0;
            }
            if (memcmp(record + word * WORD, word_before(record, i, size, word * WORD), WORD) !=
                0) {
                *mask |= (uint8_t)(1U << word % WORDS_PER_MASK);
                out = mempcpy(out, record + word * WORD, WORD);
            }
        }
    }
    return out;
}

static bool take(reeve_span *rest, void *part, size_t size)
{
    if (rest->length < size) {
        return false;
    }
    memcpy(part, rest->data, size);
    *rest = reeve_span_after(*rest, size);
    return true;
}

static bool unpack(reeve_span *rest, void *records, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        char *record = (char *)records + i * size;
        uint8_t mask = 0;
        for (size_t word = 0; word < size / WORD; word++, mask >>= 1) {
            if (word % WORDS_PER_MASK == 0 && !take(rest, &mask, sizeof mask)) {
                return false;
            }
            if (!(mask & 1)) {
                memcpy(record + word * WORD, word_before(record, i, size, word * WORD), WORD);
            } else if (!take(rest, record + word * WORD, WORD)) {
                return false;
            }
        }
    }
    return true;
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
        end = pack(end, &batch->counters, 1, sizeof batch->counters);
        end = pack(end, batch->reports, head.count, sizeof *batch->reports);
    } else {
        const reeve_echo_batch *batch = payload;
        head.count = batch->count;
        end = pack(end, batch->echoes, head.count, sizeof *batch->echoes);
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
           unpack(rest, &batch->counters, 1, sizeof batch->counters) &&
           unpack(rest, batch->reports, count, sizeof *batch->reports) &&
           reeve_batch_is_valid(batch, reeve_batch_size(batch));
}

static bool read_echoes(reeve_span *rest, uint32_t count, reeve_echo_batch *batch)
{
    batch->format = REEVE_ECHO_FORMAT;
    batch->count = count;
    return count <= REEVE_BATCH_ECHOES_MAX &&
           unpack(rest, batch->echoes, count, sizeof *batch->echoes);
}

bool reeve_message_read(const reeve_key *key, reeve_span bytes, reeve_envelope *envelope,
                        reeve_payload *payload)
{
    message_head head;
    reeve_span rest = bytes;
    if (bytes.length > REEVE_MESSAGE_SIZE_MAX || !take(&rest, &head, sizeof head) ||
        head.format != format() || head.checksum != checksum_of(key, bytes)) {
        return false;
    }
    *envelope = head.envelope;
    bool whole = envelope->kind == REEVE_MESSAGE_REPORTS
                     ? read_reports(&rest, head.count, &payload->reports)
                     : envelope->kind == REEVE_MESSAGE_ECHOES &&
                           read_echoes(&rest, head.count, &payload->echoes);
    return whole && rest.length == 0;
}

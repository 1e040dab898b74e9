/*
 * What the nodes of a fleet send each other. The input edits a genuine batch, and then the message
 * that carries it, whose checksum is mended. Echoes that are accepted are applied to a filter.
 */
#include "fleet/message.h"
#include "fleet/packing.h"
#include "node.h"

enum {
    HEAD_SIZE = 16 + sizeof(reeve_envelope),
    PADDING_WORDS_MAX = 1024
};

static const reeve_key key = {{1}};
static reeve_payload genuine[2];

static void mend_checksum(reeve_span message)
{
    uint64_t checksum = reeve_hash_span(&key, reeve_span_after(message, sizeof checksum));
    memcpy((void *)message.data, &checksum, REEVE_MIN(message.length, sizeof checksum));
}

static reeve_span bytes_of(const reeve_payload *payload, uint64_t kind)
{
    return (reeve_span){(const char *)payload, kind == REEVE_MESSAGE_REPORTS
                                                   ? reeve_batch_size(&payload->reports)
                                                   : reeve_echo_batch_size(&payload->echoes)};
}

static reeve_span write_message(const reeve_envelope *envelope, const reeve_payload *payload)
{
    static char bytes[REEVE_MESSAGE_SIZE_MAX];
    return fuzz_copy((reeve_span){bytes, reeve_message_write(&key, envelope, payload, bytes)});
}

static void check_round_trip(const reeve_envelope *envelope, const reeve_payload *payload)
{
    static reeve_payload again;
    reeve_envelope opened;
    reeve_span message = write_message(envelope, payload);
    mend_checksum(message);
    EXPECT(reeve_message_is_from(message, envelope->sender));
    EXPECT(reeve_message_read(&key, message, &opened, &again));
    EXPECT(memcmp(&opened, envelope, sizeof opened) == 0);
    EXPECT(reeve_span_equals(bytes_of(&again, opened.kind), bytes_of(payload, opened.kind)));
    EXPECT(!reeve_message_read(&(reeve_key){{2}}, message, &opened, &again));
}

static void hear(reeve_echo_batch *batch)
{
    EXPECT(batch->count <= REEVE_BATCH_ECHOES_MAX);
    fuzz_node *node = node_start(node_model(MODEL_FLEET));
    for (uint32_t i = 0; i < batch->count; i++) {
        batch->echoes[i].heard = reeve_second_of(node->now);
        reeve_filter_hear(&node->filter, &batch->echoes[i], node->now);
    }
    node_serve_everyone(node);
}

void fuzz_prepare(void)
{
    fuzz_node *node = node_start(node_model(MODEL_FLEET));
    node_serve_everyone(node);
    genuine[REEVE_MESSAGE_REPORTS].reports = node->reports;
    genuine[REEVE_MESSAGE_ECHOES].echoes = node->echoes;
    EXPECT(node->reports.report_count > 2 && node->echoes.count > 2);
}

static void edit_payload(reeve_span *input, reeve_payload *payload, uint64_t kind)
{
    if (kind == REEVE_MESSAGE_ECHOES) {
        fuzz_edit(input, payload->echoes.echoes, payload->echoes.count * sizeof(reeve_echo));
        return;
    }
    uint32_t count = payload->reports.report_count;
    node_edit_batch(input, &payload->reports, count);
    payload->reports.report_count = count;
}

/* Zeros unpack as repeats of the last record, so this makes a message with any number of them. */
static reeve_span pad(reeve_span message, size_t words)
{
    size_t size = message.length + words * REEVE_PACKED_WORD;
    return (reeve_span){memcpy(fuzz_allocate(size), message.data, message.length), size};
}

/* In a payload, a word too many would land in the next record, where ASan does not see it. */
static void unpack_alone(reeve_span input)
{
    size_t size = (fuzz_take(&input, 1) % 80 + 1) * REEVE_PACKED_WORD;
    (void)!reeve_records_unpack(&input, fuzz_allocate(size), 1, size);
}

void fuzz_one(reeve_span input)
{
    static reeve_payload payload;
    unpack_alone(input);
    uint32_t choice = fuzz_take(&input, 1);
    reeve_envelope envelope = {1, 1, STAGE_EPOCH, choice % 2};
    payload = genuine[envelope.kind];
    for (uint32_t i = 0; i < choice / 8; i++) {
        edit_payload(&input, &payload, envelope.kind);
    }
    reeve_span message = fuzz_resize(&input, write_message(&envelope, &payload));
    message = choice & 2 ? pad(message, fuzz_take(&input, 2) % PADDING_WORDS_MAX) : message;
    const reeve_span parts[] = {message, {message.data, REEVE_MIN(message.length, HEAD_SIZE)}};
    while (input.length > 0) {
        fuzz_edit_part(&input, parts, REEVE_COUNT(parts));
    }
    mend_checksum(message);
    if (!reeve_message_read(&key, message, &envelope, &payload)) {
        return;
    }
    check_round_trip(&envelope, &payload);
    reeve_payload_shift(&payload, (reeve_message_kind)envelope.kind, choice & 4 ? -REEVE_HOUR : 0);
    if (envelope.kind == REEVE_MESSAGE_ECHOES) {
        hear(&payload.echoes);
    } else {
        EXPECT(envelope.kind == REEVE_MESSAGE_REPORTS);
        node_check_batch(&payload.reports);
    }
}

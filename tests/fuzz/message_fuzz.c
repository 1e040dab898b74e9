/*
 * What the nodes of a fleet send each other. The input edits a genuine batch, and then the message
 * that carries it, whose checksum is mended. Echoes that are accepted are applied to a filter.
 */
#include "fleet/message.h"
#include "node.h"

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

/* Whatever is written is read back the same. */
static reeve_span write_message(const reeve_envelope *envelope, const reeve_payload *payload)
{
    static char bytes[REEVE_MESSAGE_SIZE_MAX];
    static reeve_payload again;
    reeve_envelope opened;
    reeve_span message =
        fuzz_copy((reeve_span){bytes, reeve_message_write(&key, envelope, payload, bytes)});
    mend_checksum(message);
    EXPECT(reeve_message_read(&key, message, &opened, &again));
    EXPECT(memcmp(&opened, envelope, sizeof opened) == 0);
    EXPECT(reeve_span_equals(bytes_of(&again, opened.kind), bytes_of(payload, opened.kind)));
    EXPECT(!reeve_message_read(&(reeve_key){{2}}, message, &opened, &again));
    return message;
}

static void hear(reeve_echo_batch *batch)
{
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

void fuzz_one(reeve_span input)
{
    static reeve_payload payload;
    uint32_t choice = fuzz_take(&input, 1);
    reeve_envelope envelope = {1, 1, STAGE_EPOCH, choice % 2};
    payload = genuine[envelope.kind];
    for (uint32_t i = 0; envelope.kind == REEVE_MESSAGE_ECHOES && i < choice / 8; i++) {
        fuzz_edit(&input, payload.echoes.echoes, payload.echoes.count * sizeof(reeve_echo));
    }
    reeve_span message = fuzz_resize(&input, write_message(&envelope, &payload));
    while (input.length > 0) {
        fuzz_edit(&input, (void *)message.data, message.length);
    }
    mend_checksum(message);
    if (reeve_message_read(&key, message, &envelope, &payload)) {
        write_message(&envelope, &payload);
        if (envelope.kind == REEVE_MESSAGE_ECHOES) {
            hear(&payload.echoes);
        }
    }
}

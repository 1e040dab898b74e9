/* A worker's batch as it crosses Redis, so all nodes need one release and one byte order. */
#pragma once

#include "filter/echo.h"
#include "filter/evidence.h"

typedef enum {
    REEVE_MESSAGE_REPORTS,
    REEVE_MESSAGE_ECHOES
} reeve_message_kind;

typedef struct {
    uint64_t sender; /* new with each start of a daemon */
    uint64_t serial; /* from 1, so that a message that comes twice counts once */
    reeve_time sent;
    uint64_t kind;
} reeve_envelope;

typedef union {
    reeve_batch reports;
    reeve_echo_batch echoes;
} reeve_payload;

enum {
    REEVE_MESSAGE_SIZE_MAX = sizeof(reeve_payload) * 9 / 8
};

/* `payload` points to a valid batch of the envelope's kind. Returns the size. */
size_t reeve_message_write(const reeve_key *key, const reeve_envelope *envelope,
                           const void *payload, char bytes[REEVE_MESSAGE_SIZE_MAX]);

/* False if it is malformed, of another format, or written under another key. */
REEVE_MUST_CHECK bool reeve_message_read(const reeve_key *key, reeve_span bytes,
                                         reeve_envelope *envelope, reeve_payload *payload);

/* By its own word, unchecked. */
bool reeve_message_is_from(reeve_span bytes, uint64_t sender);

/* Moves its times to a clock that is that far ahead of its sender's. */
void reeve_payload_shift(reeve_payload *payload, reeve_message_kind kind, reeve_time lead);

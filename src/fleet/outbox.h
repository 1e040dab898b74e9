/*
 * The messages that Redis has not acknowledged yet. They travel in parcels, so that the number of
 * the stream's entries does not grow with the number of workers, or with the length of an outage.
 */
#pragma once

#include <sys/queue.h>

#include "fleet/message.h"

/* Each message follows its size, as a uint32_t. */
enum {
    REEVE_PARCEL_SIZE_MAX = sizeof(uint32_t) + REEVE_MESSAGE_SIZE_MAX,
    REEVE_OUTBOX_BYTES_MAX = 8 << 20
};

typedef struct reeve_parcel {
    STAILQ_ENTRY(reeve_parcel) link;
    reeve_time begun;
    uint32_t messages;
    size_t size;
    char bytes[];
} reeve_parcel;

/* Zeroed, and then STAILQ_INIT. */
typedef struct {
    STAILQ_HEAD(, reeve_parcel) closed;
    size_t closed_bytes;
    reeve_parcel *open; /* NULL if no message waits for more */
} reeve_outbox;

/* Closes the open parcel first if the message does not fit. */
void reeve_outbox_add(reeve_outbox *outbox, reeve_span message, reeve_time now);

void reeve_outbox_close_parcel(reeve_outbox *outbox);

/* Frees the oldest closed parcel, and returns how many messages it held. */
uint32_t reeve_outbox_drop_oldest(reeve_outbox *outbox);

/* Takes the next message off a parcel's bytes. It is empty if they are malformed. */
reeve_span reeve_parcel_next(reeve_span *rest);

#include "fleet/outbox.h"

#include <stdlib.h>

#include "system/memory.h"

void reeve_outbox_add(reeve_outbox *outbox, reeve_span message, reeve_time now)
{
    uint32_t size = (uint32_t)message.length;
    if (outbox->open && outbox->open->size + sizeof size + size > REEVE_PARCEL_SIZE_MAX) {
        reeve_outbox_close_parcel(outbox);
    }
    if (!outbox->open) {
        outbox->open = reeve_allocate(sizeof *outbox->open + REEVE_PARCEL_SIZE_MAX);
        outbox->open->begun = now;
    }
    reeve_parcel *open = outbox->open;
    memcpy(mempcpy(open->bytes + open->size, &size, sizeof size), message.data, size);
    open->size += sizeof size + size;
    open->messages++;
}

void reeve_outbox_close_parcel(reeve_outbox *outbox)
{
    if (outbox->open) {
        size_t size = sizeof *outbox->open + outbox->open->size;
        reeve_parcel *parcel = memcpy(reeve_allocate(size), outbox->open, size);
        STAILQ_INSERT_TAIL(&outbox->closed, parcel, link);
        outbox->closed_bytes += parcel->size;
        free(outbox->open);
        outbox->open = NULL;
    }
}

uint32_t reeve_outbox_drop_oldest(reeve_outbox *outbox)
{
    reeve_parcel *oldest = STAILQ_FIRST(&outbox->closed);
    uint32_t messages = oldest->messages;
    STAILQ_REMOVE_HEAD(&outbox->closed, link);
    outbox->closed_bytes -= oldest->size;
    free(oldest);
    return messages;
}

reeve_span reeve_parcel_next(reeve_span *rest)
{
    uint32_t size = 0;
    if (rest->length >= sizeof size) {
        memcpy(&size, rest->data, sizeof size);
    }
    reeve_span message = reeve_span_after(*rest, sizeof size);
    *rest = reeve_span_after(message, size);
    return (reeve_span){message.data, size <= message.length ? size : 0};
}

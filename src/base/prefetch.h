/* A load from main memory takes as long as a thousand instructions, but many can wait together. */
#pragma once

#include <stddef.h>

enum {
    REEVE_CACHE_LINE = 64 /* bytes */
};

/* Starts loading these bytes, of which there is at least one. */
static inline void reeve_prefetch(const void *memory, size_t size)
{
    const char *bytes = memory;
    for (size_t offset = 0; offset < size - 1; offset += REEVE_CACHE_LINE) {
        __builtin_prefetch(bytes + offset);
    }
    __builtin_prefetch(bytes + size - 1);
}

/* Components by ascending key, any of which can be moved or taken out. */
#pragma once

#include <stdint.h>

#include "base/span.h"

typedef struct {
    double *keys;     /* by place */
    uint32_t *items;  /* by place */
    uint32_t *places; /* by component */
    uint32_t count;
} reeve_heap;

REEVE_MUST_CHECK bool reeve_heap_init(reeve_heap *heap, uint32_t capacity);
void reeve_heap_free(reeve_heap *heap);

void reeve_heap_add(reeve_heap *heap, uint32_t component, double key);

/* The component must be in the heap for these three. */
void reeve_heap_remove(reeve_heap *heap, uint32_t component);
void reeve_heap_move(reeve_heap *heap, uint32_t component, double key);
static inline double reeve_heap_key(const reeve_heap *heap, uint32_t component)
{
    return heap->keys[heap->places[component]];
}

static inline uint32_t reeve_heap_first(const reeve_heap *heap)
{
    return heap->items[0];
}

#include "schedule/heap.h"

#include <stdlib.h>

/* Children of a node. Their keys are adjacent, so a wide tree misses the cache less. */
enum {
    FAN = 8
};

bool reeve_heap_init(reeve_heap *heap, uint32_t capacity)
{
    *heap = (reeve_heap){.keys = calloc(capacity, sizeof *heap->keys),
                         .items = calloc(capacity, sizeof *heap->items),
                         .places = calloc(capacity, sizeof *heap->places)};
    return heap->keys && heap->items && heap->places;
}

void reeve_heap_free(reeve_heap *heap)
{
    free(heap->keys);
    free(heap->items);
    free(heap->places);
}

static void put(reeve_heap *heap, uint32_t place, uint32_t component, double key)
{
    heap->keys[place] = key;
    heap->items[place] = component;
    heap->places[component] = place;
}

static uint32_t least_child(const reeve_heap *heap, uint32_t place)
{
    uint32_t least = place * FAN + 1;
    uint32_t end = REEVE_MIN(least + FAN, heap->count);
    for (uint32_t child = least + 1; child < end; child++) {
        least = heap->keys[child] < heap->keys[least] ? child : least;
    }
    return least;
}

/* Moves the hole at `place` to where `key` belongs, and fills it. */
static void settle(reeve_heap *heap, uint32_t place, uint32_t component, double key)
{
    while (place > 0 && heap->keys[(place - 1) / FAN] > key) {
        uint32_t parent = (place - 1) / FAN;
        put(heap, place, heap->items[parent], heap->keys[parent]);
        place = parent;
    }
    for (uint32_t child = least_child(heap, place); child < heap->count && heap->keys[child] < key;
         child = least_child(heap, place)) {
        put(heap, place, heap->items[child], heap->keys[child]);
        place = child;
    }
    put(heap, place, component, key);
}

void reeve_heap_add(reeve_heap *heap, uint32_t component, double key)
{
    settle(heap, heap->count++, component, key);
}

void reeve_heap_remove(reeve_heap *heap, uint32_t component)
{
    uint32_t last = --heap->count;
    if (heap->places[component] != last) {
        settle(heap, heap->places[component], heap->items[last], heap->keys[last]);
    }
}

void reeve_heap_move(reeve_heap *heap, uint32_t component, double key)
{
    settle(heap, heap->places[component], component, key);
}

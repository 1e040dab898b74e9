/*
 * A table of fixed size that never refuses a newcomer: each key has eight places, and takes the
 * one ranked lowest. Its memory starts zeroed and holds no pointers.
 *
 * nginx's workers share tables without locks. A race or a killed worker can lose an update or
 * leave a value half written, so values hold only numbers for which every bit pattern is harmless.
 */
#pragma once

#include <stdint.h>

#include "base/span.h"
#include "filter/seconds.h"

enum {
    REEVE_TABLE_WAYS = 8
};

typedef struct {
    uint64_t keys[REEVE_TABLE_WAYS];
    uint32_t ranks[REEVE_TABLE_WAYS];
} reeve_table_set;

/* A view of the memory, which each process makes for itself. */
typedef struct {
    char *sets, *values;
    size_t set_count, value_size;
    size_t set_step,
        values_step; /* in bytes, from one set to the next and from its values to those */
} reeve_table;

/* `capacity` is a multiple of REEVE_TABLE_WAYS. */
#define REEVE_TABLE_SIZE(capacity, value_size) \
    ((capacity) / REEVE_TABLE_WAYS * sizeof(reeve_table_set) + (capacity) * (value_size))

/* All the sets come first, and then all values. Saved tables are laid out so. */
reeve_table reeve_table_view(void *memory, size_t capacity, size_t value_size);

/* Each set is followed by its values, so that a lookup mostly touches one page of memory. */
reeve_table reeve_table_view_grouped(void *memory, size_t capacity, size_t value_size);

/* Keys are keyed hashes. NULL if absent. */
void *reeve_table_find(const reeve_table *table, uint64_t key);

/* The key's value, zeroed if it is new. A rank is usually the second until which to keep it. */
void *reeve_table_claim(const reeve_table *table, uint64_t key, uint32_t rank);

/* Starts loading the key's places, so that several lookups wait for memory together. */
void reeve_table_prefetch(const reeve_table *table, uint64_t key);

/* Once they have come, starts loading the value that a claim would return, and gives its address.
 */
const void *reeve_table_prefetch_value(const reeve_table *table, uint64_t key);

/* The value is a reeve_second. Notes `key`, and tells whether it was noted less than `memory` ago.
 */
bool reeve_table_note_again(const reeve_table *table, uint64_t key, reeve_time memory,
                            reeve_time now);

void reeve_table_rank(const reeve_table *table, const void *value, uint32_t rank);

/* For walking the table: the value in that place, or NULL if the place is empty. */
void *reeve_table_at(const reeve_table *table, size_t place);

size_t reeve_table_capacity(const reeve_table *table);
void reeve_table_empty(const reeve_table *table);

/* Claims the key that is in a place of another table, with the rank that it has there. */
void *reeve_table_claim_like(const reeve_table *table, const reeve_table *other, size_t place);

void reeve_table_move_ranks(const reeve_table *table, int64_t amount);

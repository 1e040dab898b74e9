#include "filter/table.h"

#include "base/prefetch.h"

reeve_table reeve_table_view(void *memory, size_t capacity, size_t value_size)
{
    size_t set_count = capacity / REEVE_TABLE_WAYS;
    return (reeve_table){.sets = memory,
                         .values = (char *)memory + set_count * sizeof(reeve_table_set),
                         .set_count = set_count,
                         .value_size = value_size,
                         .set_step = sizeof(reeve_table_set),
                         .values_step = REEVE_TABLE_WAYS * value_size};
}

reeve_table reeve_table_view_grouped(void *memory, size_t capacity, size_t value_size)
{
    reeve_table table = reeve_table_view(memory, capacity, value_size);
    table.values = table.sets + sizeof(reeve_table_set);
    table.set_step = table.values_step = table.set_step + table.values_step;
    return table;
}

static reeve_table_set *set_at(const reeve_table *table, size_t set)
{
    return (reeve_table_set *)(table->sets + set * table->set_step);
}

static size_t set_index(const reeve_table *table, uint64_t key)
{
    return (size_t)(((key >> 32) * table->set_count) >> 32);
}

/* 0 marks an empty place. */
static uint64_t stored_form(uint64_t key)
{
    return key | 1;
}

static void *value_at(const reeve_table *table, size_t set, size_t way)
{
    return table->values + set * table->values_step + way * table->value_size;
}

/* Looks at every way, since leaving at the right one is a branch that cannot be predicted. */
static inline size_t way_of(const reeve_table_set *set, uint64_t key)
{
    unsigned matches = 1U << REEVE_TABLE_WAYS;
#pragma GCC unroll 8
    for (size_t way = 0; way < REEVE_TABLE_WAYS; way++) {
        matches |= (unsigned)(set->keys[way] == stored_form(key)) << way;
    }
    return (size_t)__builtin_ctz(matches);
}

static size_t lowest_way(const reeve_table_set *set)
{
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 8
    for (size_t way = 0; way < REEVE_TABLE_WAYS; way++) {
        least = REEVE_MIN(least, (uint64_t)set->ranks[way] * REEVE_TABLE_WAYS + way);
    }
    return least % REEVE_TABLE_WAYS;
}

void *reeve_table_find(const reeve_table *table, uint64_t key)
{
    size_t set = set_index(table, key);
    size_t way = way_of(set_at(table, set), key);
    return way < REEVE_TABLE_WAYS ? value_at(table, set, way) : NULL;
}

void *reeve_table_claim(const reeve_table *table, uint64_t key, uint32_t rank)
{
    size_t index = set_index(table, key);
    reeve_table_set *set = set_at(table, index);
    size_t found = way_of(set, key);
    if (found < REEVE_TABLE_WAYS) {
        set->ranks[found] = REEVE_MAX(set->ranks[found], rank);
        return value_at(table, index, found);
    }
    size_t lowest = lowest_way(set);
    void *value = value_at(table, index, lowest);
    set->ranks[lowest] = rank;
    /* Cleared before it is named, so that the newcomer never inherits another's block. */
    memset(value, 0, table->value_size);
    __atomic_store_n(&set->keys[lowest], stored_form(key), __ATOMIC_RELEASE);
    return value;
}

void reeve_table_prefetch(const reeve_table *table, uint64_t key)
{
    reeve_prefetch(set_at(table, set_index(table, key)), sizeof(reeve_table_set));
}

const void *reeve_table_prefetch_value(const reeve_table *table, uint64_t key)
{
    size_t index = set_index(table, key);
    size_t way = way_of(set_at(table, index), key);
    way = way < REEVE_TABLE_WAYS ? way : lowest_way(set_at(table, index));
    const void *value = value_at(table, index, way);
    reeve_prefetch(value, table->value_size);
    return value;
}

bool reeve_table_note_again(const reeve_table *table, uint64_t key, reeve_time memory,
                            reeve_time now)
{
    reeve_second *noted_at = reeve_table_claim(table, key, reeve_second_of(now));
    bool again = reeve_second_within(*noted_at, memory, now);
    *noted_at = reeve_second_of(now);
    return again;
}

void reeve_table_rank(const reeve_table *table, const void *value, uint32_t rank)
{
    size_t offset = (size_t)((const char *)value - table->values);
    set_at(table, offset / table->values_step)
        ->ranks[offset % table->values_step / table->value_size] = rank;
}

void *reeve_table_at(const reeve_table *table, size_t place)
{
    size_t set = place / REEVE_TABLE_WAYS;
    size_t way = place % REEVE_TABLE_WAYS;
    return set_at(table, set)->keys[way] != 0 ? value_at(table, set, way) : NULL;
}

size_t reeve_table_capacity(const reeve_table *table)
{
    return table->set_count * REEVE_TABLE_WAYS;
}

void reeve_table_empty(const reeve_table *table)
{
    for (size_t set = 0; set < table->set_count; set++) {
        *set_at(table, set) = (reeve_table_set){0};
    }
}

void *reeve_table_claim_like(const reeve_table *table, const reeve_table *other, size_t place)
{
    const reeve_table_set *set = set_at(other, place / REEVE_TABLE_WAYS);
    size_t way = place % REEVE_TABLE_WAYS;
    return reeve_table_claim(table, set->keys[way], set->ranks[way]);
}

void reeve_table_move_ranks(const reeve_table *table, int64_t amount)
{
    for (size_t place = 0; place < reeve_table_capacity(table); place++) {
        uint32_t *rank = &set_at(table, place / REEVE_TABLE_WAYS)->ranks[place % REEVE_TABLE_WAYS];
        if (*rank != 0) {
            *rank = (uint32_t)REEVE_MIN(REEVE_MAX(*rank + amount, 1), UINT32_MAX);
        }
    }
}

#include "filter/table.h"

#include "base/prefetch.h"

reeve_table reeve_table_view(void *memory, size_t capacity, size_t value_size)
{
    size_t set_count = capacity / REEVE_TABLE_WAYS;
    reeve_table_set *sets = memory;
    return (reeve_table){sets, (char *)(sets + set_count), set_count, value_size};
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
    return table->values + (set * REEVE_TABLE_WAYS + way) * table->value_size;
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
    size_t way = way_of(&table->sets[set], key);
    return way < REEVE_TABLE_WAYS ? value_at(table, set, way) : NULL;
}

void *reeve_table_claim(const reeve_table *table, uint64_t key, uint32_t rank)
{
    size_t index = set_index(table, key);
    reeve_table_set *set = &table->sets[index];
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
    reeve_prefetch(&table->sets[set_index(table, key)], sizeof(reeve_table_set));
}

void reeve_table_prefetch_value(const reeve_table *table, uint64_t key)
{
    size_t index = set_index(table, key);
    size_t way = way_of(&table->sets[index], key);
    way = way < REEVE_TABLE_WAYS ? way : lowest_way(&table->sets[index]);
    reeve_prefetch(value_at(table, index, way), table->value_size);
}

void reeve_table_rank(const reeve_table *table, const void *value, uint32_t rank)
{
    size_t place = (size_t)((const char *)value - table->values) / table->value_size;
    table->sets[place / REEVE_TABLE_WAYS].ranks[place % REEVE_TABLE_WAYS] = rank;
}

void *reeve_table_at(const reeve_table *table, size_t place)
{
    size_t set = place / REEVE_TABLE_WAYS;
    size_t way = place % REEVE_TABLE_WAYS;
    return table->sets[set].keys[way] != 0 ? value_at(table, set, way) : NULL;
}

size_t reeve_table_capacity(const reeve_table *table)
{
    return table->set_count * REEVE_TABLE_WAYS;
}

void reeve_table_empty(const reeve_table *table)
{
    memset(table->sets, 0, table->set_count * sizeof *table->sets);
}

void *reeve_table_claim_like(const reeve_table *table, const reeve_table *other, size_t place)
{
    const reeve_table_set *set = &other->sets[place / REEVE_TABLE_WAYS];
    size_t way = place % REEVE_TABLE_WAYS;
    return reeve_table_claim(table, set->keys[way], set->ranks[way]);
}

void reeve_table_move_ranks(const reeve_table *table, int64_t amount)
{
    for (size_t place = 0; place < reeve_table_capacity(table); place++) {
        uint32_t *rank = &table->sets[place / REEVE_TABLE_WAYS].ranks[place % REEVE_TABLE_WAYS];
        if (*rank != 0) {
            *rank = (uint32_t)REEVE_MIN(REEVE_MAX(*rank + amount, 1), UINT32_MAX);
        }
    }
}

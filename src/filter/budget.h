/*
 * Shared budgets. Part of each is held back for those who have tried before, so a crowd that asks
 * once cannot starve a client that comes back when told.
 */
#pragma once

#include "base/time.h"
#include "filter/keys.h"
#include "filter/table.h"

typedef struct {
    float burst;
    float per_second;
    float reserve; /* the part of the burst that a first try may not touch; each retry halves it */
} reeve_budget_terms;

/* Zeroed, it is full. */
typedef struct {
    reeve_time updated;
    float spent;
} reeve_budget;

/* One node's part. With fewer than two nodes, that is the whole. */
reeve_budget_terms reeve_budget_divide(const reeve_budget_terms *terms, uint64_t nodes);

/*
 * One node's part of a few units that were granted `age` ago. The parts first add up to the whole.
 * Then they are rounded up, since a node without traffic would keep its part for ever.
 */
reeve_budget_terms reeve_budget_divide_grant(unsigned units, const reeve_fleet_terms *fleet,
                                             reeve_time age);

/* Spends one unit if the budget allows it after that many earlier tries. */
bool reeve_budget_take(const reeve_table *budgets, uint64_t key, const reeve_budget_terms *terms,
                       unsigned tries, reeve_time now);

/* Spends `amount` even if that leaves a debt. */
void reeve_budget_charge(const reeve_table *budgets, uint64_t key, const reeve_budget_terms *terms,
                         float amount, reeve_time now);

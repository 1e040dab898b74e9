#include "filter/budget.h"

#include <math.h>

#include "filter/seconds.h"

/* By then a busy site has spent the grant, and the daemons have withdrawn it. */
#define GRANT_EXACT_FOR (2 * REEVE_SECOND)

enum {
    DEBT_MAX = 30,
    TRIES_MAX = 16
};

static reeve_budget *refilled(const reeve_table *budgets, uint64_t key,
                              const reeve_budget_terms *terms, reeve_time now)
{
    reeve_budget *budget = reeve_table_claim(budgets, key, reeve_second_of(now));
    float seconds = (float)REEVE_MAX(now - budget->updated, 0) / REEVE_SECOND;
    budget->spent = fmaxf(budget->spent - seconds * terms->per_second, 0);
    budget->updated = now;
    return budget;
}

reeve_budget_terms reeve_budget_divide(const reeve_budget_terms *terms, uint64_t nodes)
{
    reeve_budget_terms part = *terms;
    if (nodes > 1) {
        /* A reserve needs a burst of two. */
        part.burst = fmaxf(ceilf(terms->burst / (float)nodes), terms->reserve > 0 ? 2 : 1);
        part.per_second /= (float)nodes;
    }
    return part;
}

reeve_budget_terms reeve_budget_divide_grant(unsigned units, const reeve_fleet_terms *fleet,
                                             reeve_time age)
{
    uint64_t nodes = REEVE_MAX(fleet->nodes, 1);
    uint64_t rank = age < GRANT_EXACT_FOR ? fleet->rank : 0;
    uint64_t part = units / nodes + (rank < units % nodes);
    return (reeve_budget_terms){.burst = (float)part};
}

bool reeve_budget_take(const reeve_table *budgets, uint64_t key, const reeve_budget_terms *terms,
                       unsigned tries, reeve_time now)
{
    reeve_budget *budget = refilled(budgets, key, terms, now);
    float held_back =
        (terms->burst - 1) * terms->reserve / (float)(1U << REEVE_MIN(tries, TRIES_MAX));
    if (budget->spent + 1 > terms->burst - held_back) {
        return false;
    }
    budget->spent += 1;
    return true;
}

void reeve_budget_charge(const reeve_table *budgets, uint64_t key, const reeve_budget_terms *terms,
                         float amount, reeve_time now)
{
    reeve_budget *budget = refilled(budgets, key, terms, now);
    budget->spent = fminf(budget->spent + amount, terms->burst + DEBT_MAX);
}

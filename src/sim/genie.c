#include "sim/genie.h"

#include <math.h>
#include <stdlib.h>

#include "system/memory.h"

enum {
    COMPONENTS_MOST = 12
};
/* Bounds of some seconds and 128 MiB. */
static const double STEPS_MOST = 1e10;
static const double STATES_MOST = 1 << 23;

/* Dynamic programming over the switches used, the abnormal components and the probed set. */
typedef struct {
    uint32_t sets[1 << COMPONENTS_MOST];  /* the masks with K bits */
    double charges[1 << COMPONENTS_MOST]; /* by mask, for one tick */
    uint32_t set_count, mask_count, switches;
    size_t state_count;
    double *costs, *next; /* by state */
} table;

static int compare_ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* It guards the K components that would cost most if never probed. */
static double cost_without_switches(reeve_attacker *attacker)
{
    const reeve_scenario *scenario = &attacker->scenario;
    uint32_t *first_attack = attacker->last_probe; /* unused by attackers that do not adapt */
    while (attacker->tick < scenario->ticks) {
        reeve_attacker_step(attacker);
        for (uint32_t i = 0; i < attacker->attacked_count; i++) {
            uint32_t *first = &first_attack[attacker->attacked[i]];
            *first = *first ? *first : attacker->tick;
        }
    }
    double *losses = attacker->costs;
    for (uint32_t n = 0; n < scenario->components; n++) {
        losses[n] *= first_attack[n] ? scenario->ticks - first_attack[n] + 1 : 0;
    }
    qsort(losses, scenario->components, sizeof *losses, compare_ascending);
    double cost = 0;
    for (uint32_t n = 0; n < scenario->components - scenario->budget; n++) {
        cost += losses[n];
    }
    return cost;
}

static void list_sets(table *self, const reeve_attacker *attacker)
{
    self->mask_count = 1U << attacker->scenario.components;
    for (uint32_t mask = 1; mask < self->mask_count; mask++) {
        self->charges[mask] =
            self->charges[mask & (mask - 1)] + attacker->costs[__builtin_ctz(mask)];
        if ((uint32_t)__builtin_popcount(mask) == attacker->scenario.budget) {
            self->sets[self->set_count++] = mask;
        }
    }
}

static void fill(double *costs, size_t count, double cost)
{
    for (size_t i = 0; i < count; i++) {
        costs[i] = cost;
    }
}

/* Tries every set as the next one after `probed`. A row is the switches used, then the mask. */
static void expand(table *self, size_t row, uint32_t probed, double cost, uint32_t attacked)
{
    uint32_t abnormal = (uint32_t)(row & (self->mask_count - 1)) | attacked;
    size_t used = row >> __builtin_ctz(self->mask_count);
    for (uint32_t set = 0; set < self->set_count; set++) {
        size_t switches = used + (size_t)__builtin_popcount(self->sets[set] & ~probed);
        uint32_t left = abnormal & ~self->sets[set];
        if (switches <= self->switches) {
            double *best =
                &self->next[(switches * self->mask_count + left) * self->set_count + set];
            *best = REEVE_MIN(*best, cost + self->charges[left]);
        }
    }
}

static double solve(table *self, reeve_attacker *attacker)
{
    fill(self->costs, self->state_count, INFINITY);
    fill(self->costs, self->set_count, 0);
    while (attacker->tick < attacker->scenario.ticks) {
        reeve_attacker_step(attacker);
        uint32_t attacked = 0;
        for (uint32_t i = 0; i < attacker->attacked_count; i++) {
            attacked |= 1U << attacker->attacked[i];
        }
        fill(self->next, self->state_count, INFINITY);
        for (size_t row = 0, state = 0; state < self->state_count; row++) {
            for (uint32_t set = 0; set < self->set_count; set++, state++) {
                if (self->costs[state] < INFINITY) {
                    expand(self, row, self->sets[set], self->costs[state], attacked);
                }
            }
        }
        double *spent = self->costs;
        self->costs = self->next;
        self->next = spent;
    }
    double least = INFINITY;
    for (size_t state = 0; state < self->state_count; state++) {
        least = fmin(least, self->costs[state]);
    }
    return least;
}

static bool cost_with_switches(reeve_attacker *attacker, uint32_t switches, double *cost,
                               reeve_error *error)
{
    const reeve_scenario *scenario = &attacker->scenario;
    if (scenario->components > COMPONENTS_MOST) {
        return REEVE_FAIL(error,
                          "a genie that switches is exact for at most %d components; lower "
                          "--components or use --genie 0",
                          COMPONENTS_MOST);
    }
    table self = {.switches = REEVE_MIN(switches, scenario->ticks * scenario->budget)};
    list_sets(&self, attacker);
    double states = (self.switches + 1.0) * self.mask_count * self.set_count;
    if (states > STATES_MOST || states * self.set_count * scenario->ticks > STEPS_MOST) {
        return REEVE_FAIL(
            error, "this is too much for the exact genie; lower --genie, --ticks or --components");
    }
    self.state_count = (size_t)states;
    double *memory = reeve_allocate(2 * self.state_count * sizeof *memory);
    self.costs = memory;
    self.next = memory + self.state_count;
    *cost = solve(&self, attacker);
    free(memory);
    return true;
}

bool reeve_genie_cost(const reeve_scenario *scenario, uint32_t switches, double *cost,
                      reeve_error *error)
{
    if (scenario->workload->watch) {
        return REEVE_FAIL(error,
                          "the workload \"%s\" adapts to the patrol, so no genie knows its "
                          "attacks; leave out --genie",
                          scenario->workload->name);
    }
    reeve_attacker attacker;
    bool solved = reeve_attacker_init(&attacker, scenario, error);
    if (solved && switches == 0) {
        *cost = cost_without_switches(&attacker);
    } else if (solved) {
        solved = cost_with_switches(&attacker, switches, cost, error);
    }
    reeve_attacker_free(&attacker);
    return solved;
}

/* The attack processes that schedulers are simulated against. */
#pragma once

#include "base/random.h"
#include "schedule/heap.h"
#include "sim/trace.h"

typedef struct reeve_attacker reeve_attacker;

typedef struct {
    const char *name;
    uint32_t components; /* by default */
    bool has_rates;
    void (*prepare)(reeve_attacker *attacker); /* may be NULL */
    void (*attack)(reeve_attacker *attacker);
    /* Set if it adapts to the patrol: called for each probe, at the end of the tick. */
    void (*watch)(reeve_attacker *attacker, uint32_t component);
} reeve_workload;

/* Each ends with a NULL name. */
extern const reeve_workload reeve_workloads_random[];
extern const reeve_workload reeve_workloads_adaptive[];
extern const reeve_workload reeve_workloads_theorems[];

/* What to simulate. reeve_scenario_complete fills in the fields that are 0. */
typedef struct {
    const reeve_workload *workload;
    const reeve_trace *trace; /* in place of a workload */
    uint32_t components, budget, ticks;
    double exponent; /* of the theorems' workloads, and of CSE; may stay 0 */
    uint64_t seed;
} reeve_scenario;

struct reeve_attacker {
    reeve_scenario scenario;
    uint32_t tick;
    uint32_t *attacked; /* in this tick, each once */
    uint32_t attacked_count;
    /* By component: */
    double *costs; /* as the scheduler is told them */
    bool *decoys;  /* whose cost does not count */
    double *rates; /* the chance of attack in the coming tick, if the workload has rates */
    uint32_t *last_attack;
    /* For the workload's own use: */
    reeve_random random;
    reeve_heap queue;
    uint32_t *spots; /* up to N components of interest */
    uint32_t spot_count;
    uint32_t *last_probe;
    double *usual_gap;
    size_t events;
};

/* NULL, with the error listing the names, if there is none. */
const reeve_workload *reeve_workload_find(const char *name, reeve_error *error);

REEVE_MUST_CHECK bool reeve_scenario_complete(reeve_scenario *scenario, reeve_error *error);

/* Takes a completed scenario. Free the attacker whatever the result. */
REEVE_MUST_CHECK bool reeve_attacker_init(reeve_attacker *attacker, const reeve_scenario *scenario,
                                          reeve_error *error);
void reeve_attacker_free(reeve_attacker *attacker);

/* Moves to the next tick and fills `attacked`. */
void reeve_attacker_step(reeve_attacker *attacker);

/* For workloads. */
void reeve_attacker_hit(reeve_attacker *attacker, uint32_t component);

static inline bool reeve_attacker_chance(reeve_attacker *attacker, double chance)
{
    return reeve_random_unit(&attacker->random) < chance;
}

static inline uint32_t reeve_attacker_pick(reeve_attacker *attacker)
{
    return reeve_random_below(&attacker->random, attacker->scenario.components);
}

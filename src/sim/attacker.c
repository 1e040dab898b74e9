#include "sim/attacker.h"

#include <stdlib.h>

#include "system/memory.h"

enum {
    DEFAULT_TICKS = 50000,
    DEFAULT_CYCLE_TICKS = 100,
    TRACE_TAIL_TICKS = 1000 /* for the last attacks to be found */
};

/* Roughly ten minutes of simulation. */
static const double PROBES_MOST = 2e9;

static void prepare_replay(reeve_attacker *attacker)
{
    const reeve_trace *trace = attacker->scenario.trace;
    memcpy(attacker->costs, trace->costs, trace->components * sizeof *trace->costs);
    for (size_t i = 0; i < trace->count; i++) {
        double *rate = &attacker->rates[trace->attacks[i].component];
        *rate = REEVE_MIN(1, *rate + 1.0 / attacker->scenario.ticks);
    }
}

static void replay(reeve_attacker *attacker)
{
    const reeve_trace *trace = attacker->scenario.trace;
    while (attacker->events < trace->count &&
           trace->attacks[attacker->events].tick == attacker->tick) {
        reeve_attacker_hit(attacker, trace->attacks[attacker->events++].component);
    }
}

static const reeve_workload recorded = {
    .name = "trace", .has_rates = true, .prepare = prepare_replay, .attack = replay};

const reeve_workload *reeve_workload_find(const char *name, reeve_error *error)
{
    const reeve_workload *const groups[] = {reeve_workloads_random, reeve_workloads_adaptive,
                                            reeve_workloads_theorems};
    reeve_error_set(error, "there is no workload \"%.60s\"; choose one of", name);
    const char *comma = "";
    for (size_t i = 0; i < REEVE_COUNT(groups); i++) {
        for (const reeve_workload *workload = groups[i]; workload->name; workload++) {
            if (strcmp(name, workload->name) == 0) {
                return workload;
            }
            reeve_error_set(error, "%s%s %s", error->text, comma, workload->name);
            comma = ",";
        }
    }
    return NULL;
}

bool reeve_scenario_complete(reeve_scenario *scenario, reeve_error *error)
{
    const reeve_trace *trace = scenario->trace;
    if (trace) {
        scenario->workload = &recorded;
        scenario->components = trace->components;
    } else if (!scenario->components) {
        scenario->components = scenario->workload->components;
    }
    if (!scenario->ticks) {
        scenario->ticks =
            trace ? trace->attacks[trace->count - 1].tick + TRACE_TAIL_TICKS : DEFAULT_TICKS;
    }
    if (!scenario->budget) {
        scenario->budget = (scenario->components + DEFAULT_CYCLE_TICKS - 1) / DEFAULT_CYCLE_TICKS;
    }
    scenario->budget = REEVE_MIN(scenario->budget, scenario->components);
    return (double)scenario->budget * scenario->ticks <= PROBES_MOST ||
           REEVE_FAIL(error,
                      "%u ticks of %u probes are more than the %.0f that one run may take; lower "
                      "--ticks or --budget",
                      scenario->ticks, scenario->budget, PROBES_MOST);
}

bool reeve_attacker_init(reeve_attacker *attacker, const reeve_scenario *scenario,
                         reeve_error *error)
{
    uint32_t count = scenario->components;
    *attacker =
        (reeve_attacker){.scenario = *scenario,
                         .attacked = reeve_allocate(count * sizeof *attacker->attacked),
                         .costs = reeve_allocate(count * sizeof *attacker->costs),
                         .decoys = reeve_allocate(count * sizeof *attacker->decoys),
                         .rates = reeve_allocate(count * sizeof *attacker->rates),
                         .last_attack = reeve_allocate(count * sizeof *attacker->last_attack),
                         .random = {reeve_hash_mix(1, scenario->seed)},
                         .spots = reeve_allocate(count * sizeof *attacker->spots),
                         .last_probe = reeve_allocate(count * sizeof *attacker->last_probe),
                         .usual_gap = reeve_allocate(count * sizeof *attacker->usual_gap)};
    if (!reeve_heap_init(&attacker->queue, count)) {
        return REEVE_FAIL(error, "out of memory for simulating %u components", count);
    }
    for (uint32_t n = 0; n < count; n++) {
        attacker->costs[n] = 1;
    }
    if (scenario->workload->prepare) {
        scenario->workload->prepare(attacker);
    }
    return true;
}

void reeve_attacker_free(reeve_attacker *attacker)
{
    reeve_heap_free(&attacker->queue);
    free(attacker->attacked);
    free(attacker->costs);
    free(attacker->decoys);
    free(attacker->rates);
    free(attacker->last_attack);
    free(attacker->spots);
    free(attacker->last_probe);
    free(attacker->usual_gap);
}

void reeve_attacker_step(reeve_attacker *attacker)
{
    attacker->tick++;
    attacker->attacked_count = 0;
    attacker->scenario.workload->attack(attacker);
}

void reeve_attacker_hit(reeve_attacker *attacker, uint32_t component)
{
    if (attacker->last_attack[component] != attacker->tick) {
        attacker->last_attack[component] = attacker->tick;
        attacker->attacked[attacker->attacked_count++] = component;
    }
}

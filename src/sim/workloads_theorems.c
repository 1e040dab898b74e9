/* The traces that show the paper's theorems. T is the number of ticks, and s the exponent. */
#include "schedule/epochs.h"
#include "sim/attacker.h"

static const double DEFAULT_EXPONENT = 0.25;
enum {
    COMPONENTS = 4
};

static double exponent(const reeve_attacker *attacker)
{
    return attacker->scenario.exponent > 0 ? attacker->scenario.exponent : DEFAULT_EXPONENT;
}

static void plan_events(reeve_attacker *attacker)
{
    attacker->events = reeve_epoch_count(attacker->scenario.ticks, exponent(attacker));
}

/* True in exactly T^s ticks, every choice of which is equally likely. */
static bool is_event(reeve_attacker *attacker)
{
    uint32_t ticks_left = attacker->scenario.ticks - attacker->tick + 1;
    bool event = reeve_random_below(&attacker->random, ticks_left) < attacker->events;
    attacker->events -= event;
    return event;
}

static void rank_costs(reeve_attacker *attacker)
{
    for (uint32_t n = 0; n < attacker->scenario.components; n++) {
        attacker->costs[n] = n + 1;
    }
}

static void attack_sparse(reeve_attacker *attacker)
{
    if (is_event(attacker)) {
        reeve_attacker_hit(attacker, reeve_attacker_pick(attacker));
    }
}

/* `spots` holds every component; the first K are under attack. */
static void prepare_swap_equal(reeve_attacker *attacker)
{
    plan_events(attacker);
    for (uint32_t n = 0; n < attacker->scenario.components; n++) {
        uint32_t place = reeve_random_below(&attacker->random, n + 1);
        attacker->spots[n] = attacker->spots[place];
        attacker->spots[place] = n;
    }
}

static void prepare_swap(reeve_attacker *attacker)
{
    prepare_swap_equal(attacker);
    rank_costs(attacker);
}

static void attack_swap(reeve_attacker *attacker)
{
    uint32_t budget = attacker->scenario.budget;
    uint32_t others = attacker->scenario.components - budget;
    if (is_event(attacker) && others > 0) {
        uint32_t *leaving = &attacker->spots[reeve_random_below(&attacker->random, budget)];
        uint32_t *joining =
            &attacker->spots[budget + reeve_random_below(&attacker->random, others)];
        uint32_t left = *leaving;
        *leaving = *joining;
        *joining = left;
    }
    for (uint32_t i = 0; i < budget; i++) {
        reeve_attacker_hit(attacker, attacker->spots[i]);
    }
}

static void attack_cheapest(reeve_attacker *attacker)
{
    for (uint32_t n = 0; n < attacker->scenario.budget; n++) {
        reeve_attacker_hit(attacker, n);
    }
}

/* `events` is the tick of the weak variant's last exploration in the first half. */
static void prepare_ambush(reeve_attacker *attacker)
{
    rank_costs(attacker);
    uint64_t count = reeve_epoch_count(attacker->scenario.ticks / 2, exponent(attacker));
    attacker->events = reeve_epoch_time(count, exponent(attacker));
}

/* Lures the patrol to the cheapest components, and a cycle later attacks the costliest too. */
static void attack_ambush(reeve_attacker *attacker)
{
    const reeve_scenario *scenario = &attacker->scenario;
    if (attacker->tick > attacker->events) {
        attack_cheapest(attacker);
    }
    if (attacker->tick > attacker->events + scenario->components / scenario->budget + 1) {
        reeve_attacker_hit(attacker, scenario->components - 1);
    }
}

const reeve_workload reeve_workloads_theorems[] = {
    {"sparse", COMPONENTS, false, plan_events, attack_sparse, NULL},
    {"swap", COMPONENTS, false, prepare_swap, attack_swap, NULL},
    {"swap-equal", COMPONENTS, false, prepare_swap_equal, attack_swap, NULL},
    {"cheapest", COMPONENTS, false, rank_costs, attack_cheapest, NULL},
    {"ambush", COMPONENTS, false, prepare_ambush, attack_ambush, NULL},
    {0},
};

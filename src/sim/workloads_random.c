/* Workloads in which each component is attacked at a rate. `queue` holds the next attacks. */
#include <math.h>

#include "sim/attacker.h"

/* Rates are chances a tick. */
static const double USUAL_RATE = 2e-4;
static const double CALM_RATE = 4e-5;
static const double HEAVY_SIGMA = 1.5;
static const double CAMPAIGN_RATE = 0.02;
static const double CAMPAIGN_SHARE = 0.5;
static const double CAMPAIGN_TICKS = 500;
static const double HOT_RATE = 0.008;
static const double HOT_TICKS = 5000;
static const double SIEGE_TICKS = 20000;
enum {
    COMPONENTS = 1000,
    COMPONENTS_PER_HOT_SPOT = 50,
    COMPONENTS_PER_SIEGE = 100
};

static void set_rate(reeve_attacker *attacker, uint32_t component, double rate)
{
    double luck = log1p(-reeve_random_unit(&attacker->random));
    double calm_ticks = rate > 0 ? floor(luck / log1p(-rate)) : INFINITY;
    attacker->rates[component] = rate;
    reeve_heap_move(&attacker->queue, component, attacker->tick + 1 + calm_ticks);
}

static void set_all_rates(reeve_attacker *attacker, double rate)
{
    for (uint32_t n = 0; n < attacker->scenario.components; n++) {
        reeve_heap_add(&attacker->queue, n, INFINITY);
        set_rate(attacker, n, rate);
    }
}

static void attack_at_rates(reeve_attacker *attacker)
{
    while (attacker->queue.keys[0] <= attacker->tick) {
        uint32_t component = reeve_heap_first(&attacker->queue);
        reeve_attacker_hit(attacker, component);
        set_rate(attacker, component, attacker->rates[component]);
    }
}

static void prepare_uniform(reeve_attacker *attacker)
{
    set_all_rates(attacker, USUAL_RATE);
}

/* Lognormal with mean 1, by the Box-Muller transform. */
static double draw_heavy(reeve_random *random)
{
    double radius = sqrt(-2 * log1p(-reeve_random_unit(random)));
    double normal = radius * cos(2 * M_PI * reeve_random_unit(random));
    return exp(HEAVY_SIGMA * normal - HEAVY_SIGMA * HEAVY_SIGMA / 2);
}

static void prepare_heavy(reeve_attacker *attacker)
{
    set_all_rates(attacker, 0);
    for (uint32_t n = 0; n < attacker->scenario.components; n++) {
        attacker->costs[n] = draw_heavy(&attacker->random);
        set_rate(attacker, n, fmin(1, USUAL_RATE * draw_heavy(&attacker->random)));
    }
}

static void prepare_bursty(reeve_attacker *attacker)
{
    set_all_rates(attacker, CALM_RATE);
}

static void attack_bursty(reeve_attacker *attacker)
{
    attack_at_rates(attacker);
    for (uint32_t i = attacker->spot_count; i-- > 0;) {
        if (reeve_attacker_chance(attacker, 1 / CAMPAIGN_TICKS)) {
            set_rate(attacker, attacker->spots[i], CALM_RATE);
            attacker->spots[i] = attacker->spots[--attacker->spot_count];
        }
    }
    for (uint32_t i = 0; i < attacker->attacked_count; i++) {
        uint32_t component = attacker->attacked[i];
        if (attacker->rates[component] == CALM_RATE &&
            reeve_attacker_chance(attacker, CAMPAIGN_SHARE)) {
            attacker->spots[attacker->spot_count++] = component;
            set_rate(attacker, component, CAMPAIGN_RATE);
        }
    }
}

static void place_hot_spot(reeve_attacker *attacker, uint32_t spot)
{
    do {
        attacker->spots[spot] = reeve_attacker_pick(attacker);
    } while (attacker->rates[attacker->spots[spot]] != CALM_RATE);
    set_rate(attacker, attacker->spots[spot], HOT_RATE);
}

static void prepare_moving(reeve_attacker *attacker)
{
    set_all_rates(attacker, CALM_RATE);
    while (attacker->spot_count * COMPONENTS_PER_HOT_SPOT < attacker->scenario.components) {
        place_hot_spot(attacker, attacker->spot_count++);
    }
}

static void attack_moving(reeve_attacker *attacker)
{
    attack_at_rates(attacker);
    for (uint32_t spot = 0; spot < attacker->spot_count; spot++) {
        if (reeve_attacker_chance(attacker, 1 / HOT_TICKS)) {
            set_rate(attacker, attacker->spots[spot], CALM_RATE);
            place_hot_spot(attacker, spot);
        }
    }
}

static void place_siege(reeve_attacker *attacker, uint32_t group)
{
    uint32_t first = group * COMPONENTS_PER_SIEGE;
    uint32_t size = REEVE_MIN(COMPONENTS_PER_SIEGE, attacker->scenario.components - first);
    attacker->spots[group] = first + reeve_random_below(&attacker->random, size);
    set_rate(attacker, attacker->spots[group], 1);
}

static void prepare_siege(reeve_attacker *attacker)
{
    set_all_rates(attacker, 0);
    while (attacker->spot_count * COMPONENTS_PER_SIEGE < attacker->scenario.components) {
        place_siege(attacker, attacker->spot_count++);
    }
}

static void attack_siege(reeve_attacker *attacker)
{
    attack_at_rates(attacker);
    for (uint32_t group = 0; group < attacker->spot_count; group++) {
        if (reeve_attacker_chance(attacker, 1 / SIEGE_TICKS)) {
            set_rate(attacker, attacker->spots[group], 0);
            place_siege(attacker, group);
        }
    }
}

const reeve_workload reeve_workloads_random[] = {
    {"uniform", COMPONENTS, true, prepare_uniform, attack_at_rates, NULL},
    {"heavy", COMPONENTS, true, prepare_heavy, attack_at_rates, NULL},
    {"bursty", COMPONENTS, true, prepare_bursty, attack_bursty, NULL},
    {"moving", COMPONENTS, true, prepare_moving, attack_moving, NULL},
    {"siege", COMPONENTS, true, prepare_siege, attack_siege, NULL},
    {0},
};

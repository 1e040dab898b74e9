/* Workloads whose attacker sees every past probe. */
#include "sim/attacker.h"

/* Chances a tick. */
static const double STRIKE_RATE = 0.2;
static const double DECOY_RATE = 0.02;
/* The weight of the latest gap in the attacker's idea of a component's usual gap. */
static const double GAP_WEIGHT = 0.25;
enum {
    COMPONENTS = 1000,
    COMPONENTS_PER_DECOY = 5
};

static void note_probe(reeve_attacker *attacker, uint32_t component)
{
    attacker->spots[attacker->spot_count++] = component;
}

static void attack_just_probed(reeve_attacker *attacker)
{
    if (attacker->spot_count > 0 && reeve_attacker_chance(attacker, STRIKE_RATE)) {
        reeve_attacker_hit(
            attacker, attacker->spots[reeve_random_below(&attacker->random, attacker->spot_count)]);
    }
    attacker->spot_count = 0;
}

/* `queue` has the target whose probe is expected latest first. Abnormal ones go last, at 0. */
static void prepare_longest_wait(reeve_attacker *attacker)
{
    const reeve_scenario *scenario = &attacker->scenario;
    for (uint32_t n = 0; n < scenario->components; n++) {
        attacker->usual_gap[n] = (double)scenario->components / scenario->budget;
        reeve_heap_add(&attacker->queue, n, 0);
    }
}

static void predict_probe(reeve_attacker *attacker, uint32_t component)
{
    if (attacker->decoys[component]) {
        return;
    }
    double *usual = &attacker->usual_gap[component];
    if (attacker->last_probe[component]) {
        *usual += GAP_WEIGHT * (attacker->tick - attacker->last_probe[component] - *usual);
    }
    attacker->last_probe[component] = attacker->tick;
    reeve_heap_move(&attacker->queue, component, -(attacker->tick + *usual));
}

static void attack_longest_wait(reeve_attacker *attacker)
{
    if (reeve_attacker_chance(attacker, STRIKE_RATE) && attacker->queue.keys[0] < 0) {
        uint32_t component = reeve_heap_first(&attacker->queue);
        reeve_attacker_hit(attacker, component);
        reeve_heap_move(&attacker->queue, component, 0);
    }
}

static void prepare_decoy(reeve_attacker *attacker)
{
    prepare_longest_wait(attacker);
    while (attacker->spot_count < attacker->scenario.components / COMPONENTS_PER_DECOY) {
        uint32_t component = reeve_attacker_pick(attacker);
        if (!attacker->decoys[component]) {
            attacker->decoys[component] = true;
            attacker->spots[attacker->spot_count++] = component;
        }
    }
}

static void attack_decoy(reeve_attacker *attacker)
{
    attack_longest_wait(attacker);
    for (uint32_t i = 0; i < attacker->spot_count; i++) {
        if (reeve_attacker_chance(attacker, DECOY_RATE)) {
            reeve_attacker_hit(attacker, attacker->spots[i]);
        }
    }
}

const reeve_workload reeve_workloads_adaptive[] = {
    {"just-probed", COMPONENTS, false, NULL, attack_just_probed, note_probe},
    {"longest-wait", COMPONENTS, false, prepare_longest_wait, attack_longest_wait, predict_probe},
    {"decoy", COMPONENTS, false, prepare_decoy, attack_decoy, predict_probe},
    {0},
};

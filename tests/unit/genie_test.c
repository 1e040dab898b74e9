#include "sim/genie.h"

#include <math.h>

#include "test.h"

enum {
    COMPONENTS_MOST = 4,
    TICKS = 5
};

static double genie(reeve_scenario scenario, uint32_t switches)
{
    reeve_error error;
    double cost = NAN;
    assert_true(reeve_scenario_complete(&scenario, &error));
    assert_true(reeve_genie_cost(&scenario, switches, &cost, &error));
    return cost;
}

/* The paper's definition: a component costs if it was attacked since its last probe. */
static double cost_of_plan(const reeve_trace *trace, const uint32_t sets[TICKS])
{
    double cost = 0;
    for (uint32_t n = 0; n < trace->components; n++) {
        bool abnormal = false;
        for (uint32_t tick = 1; tick <= TICKS; tick++) {
            for (size_t i = 0; i < trace->count; i++) {
                abnormal |= trace->attacks[i].tick == tick && trace->attacks[i].component == n;
            }
            abnormal &= !(sets[tick - 1] >> n & 1);
            cost += abnormal * trace->costs[n];
        }
    }
    return cost;
}

static double try_every_plan(const reeve_trace *trace, int budget, int switches,
                             uint32_t sets[TICKS], int tick)
{
    if (tick == TICKS) {
        return cost_of_plan(trace, sets);
    }
    double least = INFINITY;
    for (uint32_t set = 0; set < 1U << trace->components; set++) {
        int left = switches - (tick > 0 ? __builtin_popcount(set & ~sets[tick - 1]) : 0);
        if (__builtin_popcount(set) == budget && left >= 0) {
            sets[tick] = set;
            least = fmin(least, try_every_plan(trace, budget, left, sets, tick + 1));
        }
    }
    return least;
}

TEST(agrees_with_brute_force)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        reeve_random random = {seed};
        reeve_attack attacks[TICKS * COMPONENTS_MOST] = {{1, 0}};
        double costs[COMPONENTS_MOST];
        reeve_trace trace = {attacks, 1, 2 + reeve_random_below(&random, COMPONENTS_MOST - 1),
                             costs};
        for (uint32_t i = 1; i < TICKS * trace.components; i++) {
            costs[i % trace.components] = 1 + reeve_random_below(&random, 9);
            attacks[trace.count] = (reeve_attack){1 + i / trace.components, i % trace.components};
            trace.count += reeve_random_below(&random, 2);
        }
        uint32_t budget = 1 + reeve_random_below(&random, trace.components - 1);
        uint32_t switches = reeve_random_below(&random, 6);
        uint32_t sets[TICKS];
        assert_true(genie((reeve_scenario){.trace = &trace, .budget = budget, .ticks = TICKS},
                          switches) == try_every_plan(&trace, (int)budget, (int)switches, sets, 0));
    }
}

/* bench/theorems.js relies on this, at sizes beyond the exact genie. */
TEST(pays_nothing_on_the_traces_of_theorems_1_to_3)
{
    const char *const names[] = {"sparse", "swap", "swap-equal"};
    for (uint32_t i = 0; i < 4 * REEVE_COUNT(names); i++) {
        reeve_error error;
        reeve_scenario scenario = {.workload = reeve_workload_find(names[i / 4], &error),
                                   .budget = 1 + i % 2,
                                   .ticks = 144,
                                   .exponent = 0.5,
                                   .seed = i};
        assert_true(genie(scenario, 12) == 0);
        assert_true(genie(scenario, 1) > 0);
    }
}

TEST(refuses_what_it_cannot_solve)
{
    const struct {
        const char *workload;
        uint32_t components;
        const char *message;
    } cases[] = {{"uniform", 13, "at most 12 components"},
                 {"uniform", 12, "too much for the exact genie"},
                 {"decoy", 4, "adapts to the patrol"}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_error error;
        reeve_scenario scenario = {.workload = reeve_workload_find(cases[i].workload, &error),
                                   .components = cases[i].components};
        double cost = 0;
        assert_true(reeve_scenario_complete(&scenario, &error));
        assert_false(reeve_genie_cost(&scenario, 5, &cost, &error));
        assert_non_null(strstr(error.text, cases[i].message));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_brute_force),
        cmocka_unit_test(pays_nothing_on_the_traces_of_theorems_1_to_3),
        cmocka_unit_test(refuses_what_it_cannot_solve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

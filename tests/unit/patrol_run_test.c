/* The schedulers' quality, on workloads a fifth as long as the benchmark's, hence wider bands. */
#include "sim/patrol_run.h"

#include "test.h"

enum {
    TICKS = 10000
};

static reeve_patrol_score simulate(reeve_scenario scenario, reeve_patrol_choice choice)
{
    reeve_error error;
    reeve_patrol_score score;
    assert_true(reeve_scenario_complete(&scenario, &error));
    assert_true(reeve_patrol_simulate(&scenario, choice, &score, &error));
    return score;
}

TEST(costs_relative_to_round_robin_stay_in_their_bands)
{
    const struct {
        const char *workload;
        reeve_patrol_choice choice;
        int least, most; /* per cent */
    } cases[] = {
        {"uniform", {"default", REEVE_RUMOURS_NONE, false}, 95, 106},
        {"uniform", {"default", REEVE_RUMOURS_FALSE, false}, 95, 107},
        {"uniform", {"alerts-first", REEVE_RUMOURS_MIXED, false}, 50, 62},
        {"heavy", {"default", REEVE_RUMOURS_NONE, false}, 30, 55},
        {"bursty", {"default", REEVE_RUMOURS_NONE, false}, 35, 50},
        {"bursty", {"default", REEVE_RUMOURS_MIXED, false}, 15, 30},
        {"moving", {"default", REEVE_RUMOURS_NONE, false}, 40, 55},
        {"just-probed", {"default", REEVE_RUMOURS_NONE, false}, 97, 102},
        {"longest-wait", {"default", REEVE_RUMOURS_NONE, false}, 85, 102},
        {"decoy", {"default", REEVE_RUMOURS_NONE, false}, 130, 156},
        {"decoy", {"default", REEVE_RUMOURS_FALSE, false}, 130, 156},
        {"uniform", {"exp3m", REEVE_RUMOURS_NONE, false}, 180, 220},
        {"siege", {"exp3m", REEVE_RUMOURS_NONE, false}, 1, 99},
        {"siege", {"whittle", REEVE_RUMOURS_NONE, false}, 0, 0},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_error error;
        reeve_scenario scenario = {
            .workload = reeve_workload_find(cases[i].workload, &error), .ticks = TICKS, .seed = 1};
        double base = simulate(scenario, (reeve_patrol_choice){.scheduler = "round-robin"}).cost;
        assert_in_range((int)(100 * simulate(scenario, cases[i].choice).cost / base),
                        cases[i].least, cases[i].most);
    }
}

TEST(weak_regret_cse_neglects_cheap_components_unless_live)
{
    reeve_attack attacks[] = {{1, 3}, {10, 0}};
    reeve_trace trace = {attacks, REEVE_COUNT(attacks), 4, (double[]){1, 2, 3, 4}};
    reeve_scenario scenario = {.trace = &trace, .ticks = 1000};
    reeve_patrol_choice choice = {.scheduler = "cse-weak"};
    reeve_patrol_score score = simulate(scenario, choice);
    assert_true(score.cost == 3 * 4 + 991 && score.longest_gap == 1000);
    choice.live = true;
    score = simulate(scenario, choice);
    assert_true(score.cost == 3 * 4 + 7 && score.longest_gap == 8 && score.findings == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_relative_to_round_robin_stay_in_their_bands),
        cmocka_unit_test(weak_regret_cse_neglects_cheap_components_unless_live),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

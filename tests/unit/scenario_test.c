#include <sodium.h>

#include "test.h"
#include "virtual/scenario.h"

TEST(every_scenario_meets_its_targets)
{
    assert_true(sodium_init() >= 0);
    virtual_result wanted = {0};
    for (size_t i = 0; i < virtual_scenario_count; i++) {
        const virtual_scenario *scenario = &virtual_scenarios[i];
        virtual_run run = {scenario,
                           &virtual_sites[i % SITES],
                           .seed = 100 + i,
                           .abuse_rate = 40,
                           .people_rate = 1,
                           .lead = 25 * REEVE_SECOND,
                           .length = (scenario->disguises ? 90 : 20) * REEVE_SECOND};
        virtual_result result = scenario_run(&run);
        if (scenario->most_reach > 0 &&
            !(result.reached / result.abusive <= scenario->most_reach)) {
            fail_msg("%s: %.0f of %.0f reached the site", scenario->name, result.reached,
                     result.abusive);
        }
        if (result.locked_out + result.failed_jobs > 0) {
            fail_msg("%s: %.0f people locked out, %.0f jobs failed", scenario->name,
                     result.locked_out, result.failed_jobs);
        }
        scenario_add(&wanted, &result);
    }
    assert_true(wanted.checked <= 0.01 * wanted.people);
    assert_true(wanted.calm_after <= 5 * REEVE_MINUTE);
}

TEST(a_huge_crowds_few_odd_browsers_raise_no_alarm)
{
    const virtual_scenario crowd = {"crowd", .crowd = true};
    virtual_run run = {&crowd,           &virtual_sites[SITE_APP],  .seed = 304, .abuse_rate = 160,
                       .people_rate = 1, .length = 3 * REEVE_MINUTE};
    virtual_result result = scenario_run(&run);
    assert_int_equal(result.locked_out, 0);
    assert_true(result.calm_after < 5 * REEVE_SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scenario_meets_its_targets),
        cmocka_unit_test(a_huge_crowds_few_odd_browsers_raise_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

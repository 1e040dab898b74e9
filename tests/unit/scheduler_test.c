#include <math.h>

#include "patrol_rig.h"
#include "test.h"

enum {
    COUNT = 100,
    BUDGET = 2,
    CYCLE = COUNT / BUDGET,
    TARGET = 42
};

static const rig CALM = {.settings = {.components = COUNT, .budget = BUDGET}};

static double fact(const rig *self, uint32_t component, const char *name)
{
    reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX];
    for (size_t i = reeve_scheduler_export(self->scheduler, component, facts); i-- > 0;) {
        if (strcmp(facts[i].name, name) == 0) {
            return facts[i].value;
        }
    }
    return NAN;
}

/* Counts probes over 20 cycles, after 20 to learn in. */
static void settle_and_count(rig *self)
{
    rig_start(self);
    rig_run(self, 20 * CYCLE);
    rig_recount(self);
    rig_run(self, 20 * CYCLE);
}

TEST(round_robin_takes_turns_across_a_restart)
{
    rig self = {.settings = {.name = "round-robin", .components = 5, .budget = 2}};
    rig_start(&self);
    for (uint32_t turn = 0; turn < 20; turn += 2) {
        rig_run(&self, 1);
        assert_int_equal(self.started[turn % 5], self.tick);
        assert_int_equal(self.started[(turn + 1) % 5], self.tick);
    }
    rig_run(&self, 1);
    rig_reload(&self, 5);
    rig_run(&self, 1);
    assert_true(self.started[2] == self.tick && self.started[3] == self.tick);
    reeve_scheduler_destroy(self.scheduler);
}

TEST(probes_follow_the_square_root_of_cost)
{
    double costs[COUNT];
    for (int n = 0; n < COUNT; n++) {
        costs[n] = n == TARGET ? 16 : 1;
    }
    const char *const names[] = {"default", "square-root"};
    for (size_t i = 0; i < REEVE_COUNT(names); i++) {
        rig self = CALM;
        self.settings.name = names[i];
        self.settings.costs = costs;
        settle_and_count(&self);
        assert_in_range(self.probes[0], 18, 21);
        assert_in_range(self.probes[TARGET], 70, 85);
        reeve_scheduler_destroy(self.scheduler);
    }
}

TEST(what_was_learnt_survives_a_restart_with_more_components)
{
    rig self = CALM;
    self.finding_chances[TARGET] = 0.5;
    settle_and_count(&self);
    assert_true(self.probes[TARGET] > 5 * self.probes[0]);
    double credit = fact(&self, REEVE_SCHEDULER_SHARED, "credit.long");
    assert_true(credit > 0);
    self.settings.components += 2;
    self.finding_chances[TARGET] = 0;
    rig_reload(&self, COUNT);
    assert_true(fact(&self, REEVE_SCHEDULER_SHARED, "credit.long") == credit);
    rig_recount(&self);
    rig_run(&self, CYCLE);
    assert_true(self.probes[TARGET] >= 4);
    reeve_scheduler_destroy(self.scheduler);
}

TEST(an_alert_brings_a_probe_within_five_ticks_also_across_a_restart)
{
    for (int restart = 0; restart <= 1; restart++) {
        rig self = CALM;
        settle_and_count(&self);
        while (self.started[TARGET] != self.tick) {
            rig_run(&self, 1);
        }
        reeve_scheduler_alert(self.scheduler, TARGET);
        if (restart) {
            rig_reload(&self, COUNT);
        }
        rig_recount(&self);
        rig_run(&self, 5);
        assert_int_equal(self.probes[TARGET], 1);
        reeve_scheduler_destroy(self.scheduler);
    }
}

TEST(a_component_under_constant_fire_takes_little_of_the_budget)
{
    rig self = CALM;
    self.alert_chances[TARGET] = 1;
    settle_and_count(&self);
    assert_in_range(self.probes[TARGET], 2 * self.probes[0], 20 * COUNT / 6);
    reeve_scheduler_destroy(self.scheduler);
}

TEST(a_failed_probe_teaches_nothing)
{
    rig self = CALM;
    self.failure_chance = 1;
    settle_and_count(&self);
    assert_true(fact(&self, REEVE_SCHEDULER_SHARED, "exposure.base") == 0);
    assert_true(fact(&self, TARGET, "exposure.long") == 0);
    assert_in_range(self.probes[TARGET], 18, 22);
    reeve_scheduler_destroy(self.scheduler);
}

TEST(a_claimed_component_is_in_flight_until_reported)
{
    rig self = {.settings = {.components = 2, .budget = 5}};
    rig_start(&self);
    reeve_scheduler_report(self.scheduler, 0, REEVE_OUTCOME_FINDING);
    assert_true(fact(&self, 0, "findings.long") == 0);
    assert_true(reeve_scheduler_claim(self.scheduler, 0));
    assert_false(reeve_scheduler_claim(self.scheduler, 0));
    uint32_t chosen[2];
    assert_int_equal(reeve_scheduler_choose(self.scheduler, 5, chosen), 1);
    assert_int_equal(chosen[0], 1);
    assert_int_equal(reeve_scheduler_choose(self.scheduler, 5, chosen), 0);
    assert_true(fact(&self, 0, "wait") == 2);
    reeve_scheduler_report(self.scheduler, 0, REEVE_OUTCOME_FINDING);
    assert_true(fact(&self, 0, "findings.long") > 0.9);
    assert_int_equal(reeve_scheduler_choose(self.scheduler, 5, chosen), 1);
    assert_int_equal(chosen[0], 0);
    reeve_scheduler_destroy(self.scheduler);
}

static void damage(rig *self, uint32_t component)
{
    const double values[] = {0, 1e-300, 1, 1e15, 1e300, -1, INFINITY, NAN};
    reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX];
    for (size_t i = reeve_scheduler_export(self->scheduler, component, facts); i-- > 0;) {
        facts[i].value = values[reeve_random_below(&self->random, REEVE_COUNT(values))];
        reeve_scheduler_import(self->scheduler, component, facts[i]);
    }
    reeve_scheduler_import(self->scheduler, component, (reeve_scheduler_fact){"unheard-of", 1});
}

TEST(damaged_facts_do_not_stop_the_patrol)
{
    const char *const names[] = {"default", "cse", "cse-weak"};
    for (uint32_t seed = 0; seed < 90; seed++) {
        rig self = {.settings = {.name = names[seed % 3], .components = 10, .budget = 2},
                    .finding_chances = {0.5, 0.5},
                    .alert_chances = {0, 0.5, 0.5},
                    .random = {seed}};
        rig_start(&self);
        damage(&self, REEVE_SCHEDULER_SHARED);
        for (uint32_t n = 0; n < self.settings.components; n++) {
            damage(&self, n);
        }
        rig_run(&self, 200);
        assert_in_range(self.longest_gap, 5, 10);
        assert_true(seed % 3 || isfinite(fact(&self, REEVE_SCHEDULER_SHARED, "credit.base")));
        reeve_scheduler_destroy(self.scheduler);
    }
}

TEST(bad_settings_are_refused)
{
    const struct {
        reeve_scheduler_settings settings;
        const char *message;
    } cases[] = {
        {{.budget = 1}, "components, not 0"},
        {{.components = 1}, "budget must be at least 1"},
        {{.components = 1, .budget = 1, .costs = &(double){NAN}}, "cost must lie between"},
        {{.components = 1, .budget = 1, .costs = &(double){0}}, "cost must lie between"},
        {{.components = 1, .budget = 1, .exponent = 1}, "exponent must lie between"},
        {{.components = 1, .budget = 1, .name = "best"}, "one of default, round-robin, cse,"},
        {{.components = 1, .budget = 1, .name = "whittle"}, "the true attack rates"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_error error;
        assert_null(reeve_scheduler_create(&cases[i].settings, &error));
        assert_non_null(strstr(error.text, cases[i].message));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_robin_takes_turns_across_a_restart),
        cmocka_unit_test(probes_follow_the_square_root_of_cost),
        cmocka_unit_test(what_was_learnt_survives_a_restart_with_more_components),
        cmocka_unit_test(an_alert_brings_a_probe_within_five_ticks_also_across_a_restart),
        cmocka_unit_test(a_component_under_constant_fire_takes_little_of_the_budget),
        cmocka_unit_test(a_failed_probe_teaches_nothing),
        cmocka_unit_test(a_claimed_component_is_in_flight_until_reported),
        cmocka_unit_test(damaged_facts_do_not_stop_the_patrol),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

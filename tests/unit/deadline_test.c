/* No component waits longer than 2 * ceil(N / K) ticks, under any scheduler, on random inputs. */
#include <math.h>

#include "patrol_rig.h"
#include "test.h"

static const char *const NAMES[] = {"default",  "round-robin",  "cse",         "cse-equal",
                                    "cse-weak", "alerts-first", "square-root", "exp3m"};
enum {
    CASES = 800,
    COMPONENTS_MOST = 40,
    CYCLES = 16
};

static uint32_t deadline_of(const rig *self)
{
    return 2 * ((self->settings.components + self->settings.budget - 1) / self->settings.budget);
}

/* Skewed costs, findings and alerts, which all pull a scheduler away from most components. */
static void invent(rig *self, uint32_t seed)
{
    static double costs[RIG_MOST];
    *self = (rig){.random = {seed}};
    reeve_random *random = &self->random;
    uint32_t count = 1 + reeve_random_below(random, COMPONENTS_MOST);
    uint32_t budget = 1 + reeve_random_below(random, 1 + reeve_random_below(random, count + 1));
    self->settings = (reeve_scheduler_settings){.name = NAMES[seed % REEVE_COUNT(NAMES)],
                                                .components = count,
                                                .budget = budget,
                                                .costs = costs,
                                                .seed = seed};
    self->failure_chance = reeve_random_below(random, 4) / 3.0;
    for (uint32_t n = 0; n < RIG_MOST; n++) {
        costs[n] = pow(10, (double)reeve_random_below(random, 19) - 9);
        self->finding_chances[n] = reeve_random_below(random, 4) == 0;
        self->alert_chances[n] = reeve_random_below(random, 8) == 0 ? reeve_random_unit(random) : 0;
    }
}

static void slow_down(rig *self, uint32_t most)
{
    uint32_t rarity = 1 + reeve_random_below(&self->random, 8);
    for (uint32_t n = 0; n < self->settings.components; n++) {
        if (reeve_random_below(&self->random, rarity) == 0) {
            self->durations[n] = 1 + reeve_random_below(&self->random, most);
        }
    }
}

static void run_cycles(rig *self, uint32_t cycles)
{
    rig_run(self, cycles * deadline_of(self) / 2);
}

static void expect_deadline_kept(rig *self)
{
    assert_in_range(self->longest_gap, 1, deadline_of(self));
    reeve_scheduler_destroy(self->scheduler);
}

TEST(holds_with_failing_probes_and_restarts)
{
    for (uint32_t seed = 0; seed < CASES; seed++) {
        rig self;
        invent(&self, seed);
        rig_start(&self);
        for (int i = 0; i < CYCLES / 2; i++) {
            rig_run(&self, 1 + reeve_random_below(&self.random, 2 * deadline_of(&self)));
            rig_reload(&self, self.settings.components);
        }
        reeve_scheduler_status status = reeve_scheduler_get_status(self.scheduler);
        assert_true(status.keepable && status.deadline == deadline_of(&self));
        expect_deadline_kept(&self);
    }
}

/* Once it has timed the probes, it keeps the deadline whenever its status says that it can. */
TEST(holds_with_slow_probes_or_says_that_it_cannot)
{
    int kept = 0;
    int excused = 0;
    for (uint32_t seed = 0; seed < CASES; seed++) {
        rig self;
        invent(&self, seed);
        slow_down(&self, 2 + seed % 5);
        rig_start(&self);
        run_cycles(&self, CYCLES);
        rig_recount(&self);
        run_cycles(&self, CYCLES);
        bool keepable = reeve_scheduler_get_status(self.scheduler).keepable;
        assert_true(!keepable || self.longest_gap <= deadline_of(&self));
        kept += keepable;
        excused += self.longest_gap > deadline_of(&self);
        reeve_scheduler_destroy(self.scheduler);
    }
    assert_true(kept > CASES / 3 && excused > CASES / 20);
}

TEST(holds_when_every_slot_hangs_until_its_time_out)
{
    for (uint32_t seed = 0; seed < CASES; seed++) {
        rig self;
        invent(&self, seed);
        self.settings.probe_ticks = 1 + deadline_of(&self) / 4;
        rig_start(&self);
        run_cycles(&self, CYCLES / 2);
        for (uint32_t n = 0; n < self.settings.components; n++) {
            self.durations[n] = self.settings.probe_ticks;
        }
        rig_run(&self, 1);
        memset(self.durations, 0, sizeof self.durations);
        run_cycles(&self, CYCLES / 2);
        expect_deadline_kept(&self);
    }
}

TEST(holds_when_components_join)
{
    for (uint32_t seed = 0; seed < CASES; seed++) {
        rig self;
        invent(&self, seed);
        rig_start(&self);
        run_cycles(&self, CYCLES / 2);
        uint32_t before = self.settings.components;
        self.settings.components += 1 + reeve_random_below(&self.random, before);
        rig_reload(&self, before);
        run_cycles(&self, CYCLES / 2);
        expect_deadline_kept(&self);
    }
}

TEST(a_shorter_deadline_holds_after_one_cycle)
{
    for (uint32_t seed = 0; seed < CASES; seed++) {
        rig self;
        invent(&self, seed);
        rig_start(&self);
        run_cycles(&self, CYCLES / 2);
        self.settings.components = 1 + reeve_random_below(&self.random, self.settings.components);
        rig_reload(&self, self.settings.components);
        run_cycles(&self, 1);
        rig_recount(&self);
        run_cycles(&self, CYCLES / 2);
        expect_deadline_kept(&self);
    }
}

TEST(status_tells_of_a_hung_probe)
{
    rig self = {.settings = {.components = 3, .budget = 1}, .durations = {100}};
    rig_start(&self);
    rig_run(&self, 10);
    reeve_scheduler_status status = reeve_scheduler_get_status(self.scheduler);
    assert_false(status.keepable);
    assert_int_equal(status.overdue, 3);
    assert_int_equal(status.slowest_probe, 10);
    assert_true(status.load == 2);
    reeve_scheduler_destroy(self.scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_with_failing_probes_and_restarts),
        cmocka_unit_test(holds_with_slow_probes_or_says_that_it_cannot),
        cmocka_unit_test(holds_when_every_slot_hangs_until_its_time_out),
        cmocka_unit_test(holds_when_components_join),
        cmocka_unit_test(a_shorter_deadline_holds_after_one_cycle),
        cmocka_unit_test(status_tells_of_a_hung_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

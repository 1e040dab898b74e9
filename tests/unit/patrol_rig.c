#include "patrol_rig.h"

#include "test.h"

void rig_start(rig *self)
{
    reeve_error error;
    self->scheduler = reeve_scheduler_create(&self->settings, &error);
    assert_non_null(self->scheduler);
}

static void start_probes(rig *self)
{
    uint32_t slots = self->settings.budget;
    uint32_t idle = 0;
    for (uint32_t n = 0; n < self->settings.components; n++) {
        slots -= self->ends[n] && slots > 0;
        idle += !self->ends[n];
        self->longest_gap = REEVE_MAX(self->longest_gap, self->tick - self->started[n]);
    }
    uint32_t chosen[RIG_MOST];
    uint32_t count = reeve_scheduler_choose(self->scheduler, slots, chosen);
    assert_int_equal(count, REEVE_MIN(slots, idle));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t n = chosen[i];
        assert_true(n < self->settings.components && !self->ends[n]);
        self->started[n] = self->tick;
        self->ends[n] = self->tick + REEVE_MAX(self->durations[n], 1) - 1;
        self->probes[n]++;
    }
}

static reeve_probe_outcome draw_outcome(rig *self, uint32_t component)
{
    if (reeve_random_unit(&self->random) < self->failure_chance) {
        return REEVE_OUTCOME_UNKNOWN;
    }
    bool found = reeve_random_unit(&self->random) < self->finding_chances[component];
    return found ? REEVE_OUTCOME_FINDING : REEVE_OUTCOME_CLEAN;
}

void rig_run(rig *self, uint32_t ticks)
{
    for (; ticks > 0; ticks--) {
        self->tick++;
        start_probes(self);
        for (uint32_t n = 0; n < self->settings.components; n++) {
            if (self->ends[n] == self->tick) {
                self->ends[n] = 0;
                reeve_scheduler_report(self->scheduler, n, draw_outcome(self, n));
            }
            if (self->alert_chances[n] > 0 &&
                reeve_random_unit(&self->random) < self->alert_chances[n]) {
                reeve_scheduler_alert(self->scheduler, n);
            }
        }
    }
}

static void carry_over(const reeve_scheduler *from, reeve_scheduler *to, uint32_t component)
{
    reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX];
    for (size_t i = reeve_scheduler_export(from, component, facts); i-- > 0;) {
        reeve_scheduler_import(to, component, facts[i]);
    }
}

void rig_reload(rig *self, uint32_t components_before)
{
    reeve_scheduler *old = self->scheduler;
    rig_start(self);
    carry_over(old, self->scheduler, REEVE_SCHEDULER_SHARED);
    for (uint32_t n = 0; n < self->settings.components; n++) {
        if (n < components_before) {
            carry_over(old, self->scheduler, n);
        } else {
            self->started[n] = self->tick;
            self->ends[n] = 0;
        }
    }
    for (uint32_t n = 0; n < self->settings.components; n++) {
        assert_true(!self->ends[n] || reeve_scheduler_claim(self->scheduler, n));
    }
    reeve_scheduler_destroy(old);
}

void rig_recount(rig *self)
{
    memset(self->probes, 0, sizeof self->probes);
    self->longest_gap = 0;
}

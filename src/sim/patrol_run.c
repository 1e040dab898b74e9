#include "sim/patrol_run.h"

#include <stdlib.h>

#include "system/memory.h"

typedef struct {
    uint32_t abnormal_since; /* 0 while healthy */
    uint32_t last_probe;
} condition;

typedef struct {
    reeve_attacker attacker;
    reeve_rumours rumours;
    reeve_scheduler *scheduler;
    condition *conditions;
    uint32_t *chosen;
    reeve_patrol_score score;
} run;

/* Charges what the component has cost before `tick`, and is true if it was abnormal. */
static bool settle(run *self, uint32_t component, uint32_t tick)
{
    condition before = self->conditions[component];
    self->conditions[component] = (condition){.last_probe = tick};
    self->score.longest_gap = REEVE_MAX(self->score.longest_gap, tick - before.last_probe);
    if (before.abnormal_since && !self->attacker.decoys[component]) {
        self->score.cost += self->attacker.costs[component] * (tick - before.abnormal_since);
    }
    return before.abnormal_since != 0;
}

static void run_tick(run *self)
{
    reeve_attacker *attacker = &self->attacker;
    uint32_t count =
        reeve_scheduler_choose(self->scheduler, attacker->scenario.budget, self->chosen);
    reeve_attacker_step(attacker);
    self->score.attacks += attacker->attacked_count;
    for (uint32_t i = 0; i < attacker->attacked_count; i++) {
        uint32_t *since = &self->conditions[attacker->attacked[i]].abnormal_since;
        *since = *since ? *since : attacker->tick;
    }
    for (uint32_t i = 0; i < count; i++) {
        bool found = settle(self, self->chosen[i], attacker->tick);
        self->score.findings += found;
        reeve_scheduler_report(self->scheduler, self->chosen[i],
                               found ? REEVE_OUTCOME_FINDING : REEVE_OUTCOME_CLEAN);
        if (attacker->scenario.workload->watch) {
            attacker->scenario.workload->watch(attacker, self->chosen[i]);
        }
    }
    reeve_rumours_spread(&self->rumours, attacker, self->scheduler);
}

static bool set_up(run *self, const reeve_scenario *scenario, reeve_patrol_choice choice,
                   reeve_error *error)
{
    if (!reeve_attacker_init(&self->attacker, scenario, error) ||
        !reeve_rumours_init(&self->rumours, choice.alerts, scenario, error)) {
        return false;
    }
    reeve_scheduler_settings settings = {
        .name = choice.scheduler,
        .components = scenario->components,
        .budget = scenario->budget,
        .costs = self->attacker.costs,
        .seed = reeve_hash_mix(3, scenario->seed),
        .without_deadline = !choice.live && strcmp(choice.scheduler, "default") != 0,
        .exponent = scenario->exponent,
        .rates = scenario->workload->has_rates ? self->attacker.rates : NULL};
    self->scheduler = reeve_scheduler_create(&settings, error);
    self->conditions = reeve_allocate(scenario->components * sizeof *self->conditions);
    self->chosen = reeve_allocate(scenario->budget * sizeof *self->chosen);
    return self->scheduler != NULL;
}

bool reeve_patrol_simulate(const reeve_scenario *scenario, reeve_patrol_choice choice,
                           reeve_patrol_score *score, reeve_error *error)
{
    run self = {0};
    bool ready = set_up(&self, scenario, choice, error);
    if (ready) {
        while (self.attacker.tick < scenario->ticks) {
            run_tick(&self);
        }
        for (uint32_t n = 0; n < scenario->components; n++) {
            settle(&self, n, scenario->ticks + 1);
        }
        self.score.deadline = reeve_scheduler_get_status(self.scheduler).deadline;
        *score = self.score;
    }
    reeve_scheduler_destroy(self.scheduler);
    reeve_rumours_free(&self.rumours);
    reeve_attacker_free(&self.attacker);
    free(self.conditions);
    free(self.chosen);
    return ready;
}

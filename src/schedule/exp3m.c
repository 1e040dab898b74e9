/*
 * Exp3.M, the adversarial bandit with several plays (Uchiya, Nakamura and Kudo, 2010), as a
 * baseline. A finding earns the component's cost. It takes time in proportion to N every tick.
 */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "schedule/strategy.h"

/* The horizon that exploration is tuned for. */
static const double HORIZON_CYCLES = 500;
/* Weights are scaled down at the first and kept above the second, to stay within a double. */
static const double WEIGHT_MOST = 1e100;
static const double WEIGHT_LEAST = 1e-100;

typedef struct {
    double weight;
    double chance;     /* of being drawn in this tick */
    double drawn_with; /* the chance when its running probe was drawn; 0 if it was not drawn */
} arm;

typedef struct {
    arm *arms;
    double exploration, costliest;
    reeve_random random;
    uint32_t next;  /* where this tick's draw goes on */
    double to_draw; /* the chance to pass before the next draw */
} bandit;

static bool init(void *state, const reeve_roster *roster, const reeve_scheduler_settings *settings)
{
    bandit *self = state;
    double ratio = (double)roster->count / roster->budget;
    self->exploration = sqrt(ratio * log(ratio) / ((M_E - 1) * HORIZON_CYCLES * roster->cycle));
    self->random.state = settings->seed;
    self->arms = calloc(roster->count, sizeof *self->arms);
    for (uint32_t n = 0; self->arms && n < roster->count; n++) {
        self->arms[n].weight = 1;
        self->costliest = fmax(self->costliest, roster->entries[n].cost);
    }
    return self->arms != NULL;
}

static void release(void *state)
{
    free(((bandit *)state)->arms);
}

/* Shares the budget among the arms that are not certain. False if that makes another certain. */
static bool share_budget(bandit *self, const reeve_roster *roster)
{
    double least = self->exploration * roster->budget / roster->count;
    double budget = roster->budget;
    double weight = 0;
    for (uint32_t n = 0; n < roster->count; n++) {
        bool certain = self->arms[n].chance >= 1;
        budget -= certain ? 1 : least;
        weight += certain ? 0 : self->arms[n].weight;
    }
    double scale = weight > 0 ? budget / weight : 0;
    bool settled = true;
    for (arm *each = self->arms; each < self->arms + roster->count; each++) {
        if (each->chance < 1) {
            each->chance = REEVE_MIN(1, least + scale * each->weight);
            settled = settled && each->chance < 1;
        }
    }
    return settled;
}

static void begin_tick(void *state, const reeve_roster *roster)
{
    bandit *self = state;
    for (uint32_t n = 0; n < roster->count; n++) {
        self->arms[n].chance = 0;
    }
    while (!share_budget(self, roster)) {
    }
    self->next = 0;
    self->to_draw = reeve_random_unit(&self->random);
}

/* Systematic sampling draws each arm with its chance, as the paper's dependent rounding does. */
static uint32_t propose(void *state, const reeve_roster *roster)
{
    bandit *self = state;
    while (self->next < roster->count) {
        uint32_t n = self->next++;
        self->to_draw -= self->arms[n].chance;
        if (self->to_draw < 0) {
            self->to_draw++;
            if (!roster->entries[n].in_flight) {
                self->arms[n].drawn_with = self->arms[n].chance;
                return n;
            }
        }
    }
    return reeve_roster_oldest_idle(roster);
}

static void learn(void *state, const reeve_roster *roster, uint32_t component,
                  reeve_probe_outcome outcome)
{
    bandit *self = state;
    arm *played = &self->arms[component];
    if (outcome == REEVE_OUTCOME_FINDING && played->drawn_with > 0 && played->drawn_with < 1) {
        double gain = roster->entries[component].cost / self->costliest / played->drawn_with;
        played->weight *= exp(self->exploration * gain * roster->budget / roster->count);
    }
    played->drawn_with = 0;
    if (played->weight > WEIGHT_MOST) {
        for (uint32_t n = 0; n < roster->count; n++) {
            self->arms[n].weight = fmax(WEIGHT_LEAST, self->arms[n].weight / WEIGHT_MOST);
        }
    }
}

const reeve_strategy reeve_strategy_exp3m = {
    .name = "exp3m",
    .size = sizeof(bandit),
    .init = init,
    .release = release,
    .begin_tick = begin_tick,
    .propose = propose,
    .learn = learn,
};

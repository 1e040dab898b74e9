/*
 * The default scheduler. Expected cost is least when a component is probed at intervals in
 * proportion to 1 / sqrt(cost * rate). Each one waits that long on a virtual clock, which runs as
 * fast as the budget allows.
 */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "schedule/heap.h"
#include "schedule/rates.h"
#include "schedule/strategy.h"

/* Intervals vary by this share either way, so that nobody can foresee a probe. */
static const double JITTER = 0.05;
/*
 * Learning may stretch an interval to this many times what costs alone would make it. That bounds
 * what an attacker gains by drawing the patrol to decoys.
 */
static const double STRETCH_MOST = 1.48;
/* The mean patience covers about this long; less makes it swing. */
static const double PATIENCE_CYCLES = 4;

typedef struct {
    reeve_rate_model model;
    reeve_rate_record *records;
    reeve_heap turns; /* of those not in flight, in virtual time */
    double now, tick_began;
    double speed;         /* virtual time a tick */
    double mean_patience; /* over probes: what every component would have, if all were alike */
    reeve_random random;
} learner;

static bool init(void *state, const reeve_roster *roster, const reeve_scheduler_settings *settings)
{
    learner *self = state;
    self->random.state = settings->seed;
    self->records = calloc(roster->count, sizeof *self->records);
    return reeve_heap_init(&self->turns, roster->count) && self->records;
}

static void release(void *state)
{
    learner *self = state;
    reeve_heap_free(&self->turns);
    free(self->records);
}

/* The interval of a component of cost 1. */
static double patience(const learner *self, uint32_t component)
{
    double rate = reeve_rate_estimate(&self->model, &self->records[component]);
    return fmin(1 / sqrt(rate), STRETCH_MOST * self->mean_patience);
}

static double urgency(const reeve_roster *roster, uint32_t component)
{
    return sqrtf(roster->entries[component].cost);
}

static double alert_advance(const learner *self, const reeve_roster *roster, uint32_t component)
{
    /* Above the estimate if the interval is at its limit; an alert then adds less. */
    double rate = pow(patience(self, component), -2);
    return self->speed * roster->cycle *
           reeve_rate_weigh_alert(&self->model, &self->records[component], rate);
}

static void prepare(void *state, const reeve_roster *roster)
{
    learner *self = state;
    reeve_rate_fit(&self->model);
    self->mean_patience = INFINITY;
    double urgencies = 0;
    double demand = 0;
    for (uint32_t n = 0; n < roster->count; n++) {
        urgencies += urgency(roster, n);
        demand += urgency(roster, n) / patience(self, n);
    }
    self->mean_patience = urgencies / demand;
    self->speed = roster->budget / demand;
    for (uint32_t n = 0; n < roster->count; n++) {
        double interval = patience(self, n) / urgency(roster, n);
        reeve_heap_add(&self->turns, n,
                       fmax(0, reeve_roster_cycle_left(roster, n)) * interval -
                           self->records[n].alerts * alert_advance(self, roster, n));
    }
}

static void begin_tick(void *state, const reeve_roster *roster)
{
    learner *self = state;
    self->speed += (self->now - self->tick_began - self->speed) / roster->cycle;
    self->tick_began = self->now;
    reeve_rate_fit(&self->model);
}

static uint32_t propose(void *state, const reeve_roster *roster)
{
    (void)roster;
    learner *self = state;
    uint32_t component = reeve_heap_first(&self->turns);
    self->now = fmax(self->now, reeve_heap_key(&self->turns, component));
    return component;
}

static void start(void *state, const reeve_roster *roster, uint32_t component)
{
    learner *self = state;
    reeve_heap_remove(&self->turns, component);
    uint32_t wait = REEVE_MAX(reeve_roster_wait(roster, component), 1);
    self->records[component].gap += (float)wait / (float)roster->cycle;
}

static void learn(void *state, const reeve_roster *roster, uint32_t component,
                  reeve_probe_outcome outcome)
{
    learner *self = state;
    if (outcome != REEVE_OUTCOME_UNKNOWN) {
        reeve_rate_learn(&self->model, &self->records[component], outcome == REEVE_OUTCOME_FINDING);
    }
    double its_patience = patience(self, component);
    self->mean_patience += (its_patience - self->mean_patience) / (PATIENCE_CYCLES * roster->count);
    double jitter = 1 + JITTER * (2 * reeve_random_unit(&self->random) - 1);
    reeve_heap_add(&self->turns, component,
                   self->now + jitter * its_patience / urgency(roster, component));
}

static void alert(void *state, const reeve_roster *roster, uint32_t component)
{
    learner *self = state;
    self->records[component].alerts++;
    reeve_heap_move(&self->turns, component,
                    reeve_heap_key(&self->turns, component) -
                        alert_advance(self, roster, component));
}

static size_t export(const void *state, uint32_t component, reeve_scheduler_fact *facts)
{
    const learner *self = state;
    bool shared = component == REEVE_SCHEDULER_SHARED;
    return reeve_rate_export(&self->model, shared ? NULL : &self->records[component], facts);
}

static void import(void *state, uint32_t component, reeve_scheduler_fact fact)
{
    learner *self = state;
    bool shared = component == REEVE_SCHEDULER_SHARED;
    reeve_rate_import(&self->model, shared ? NULL : &self->records[component], fact);
}

const reeve_strategy reeve_strategy_default = {
    .name = "default",
    .size = sizeof(learner),
    .init = init,
    .release = release,
    .prepare = prepare,
    .begin_tick = begin_tick,
    .propose = propose,
    .start = start,
    .learn = learn,
    .alert = alert,
    .export = export,
    .import = import,
};

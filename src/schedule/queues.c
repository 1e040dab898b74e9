/*
 * Three baselines that learn nothing, each a queue by key:
 *
 * alerts-first  Round-robin, but an alert jumps the queue.
 * square-root   Fixed intervals in proportion to 1 / sqrt(cost).
 * whittle       The Whittle index, from attack rates that only a simulation can know.
 */
#include <math.h>

#include "schedule/heap.h"
#include "schedule/strategy.h"

typedef struct {
    reeve_heap turns; /* of those not in flight */
    double now;       /* the latest key served */
    const double *rates;
} queue;

static bool init(void *state, const reeve_roster *roster, const reeve_scheduler_settings *settings)
{
    queue *self = state;
    self->rates = settings->rates;
    return reeve_heap_init(&self->turns, roster->count);
}

static void release(void *state)
{
    reeve_heap_free(&((queue *)state)->turns);
}

static uint32_t propose(void *state, const reeve_roster *roster)
{
    (void)roster;
    queue *self = state;
    self->now = fmax(self->now, self->turns.keys[0]);
    return reeve_heap_first(&self->turns);
}

static void start(void *state, const reeve_roster *roster, uint32_t component)
{
    (void)roster;
    reeve_heap_remove(&((queue *)state)->turns, component);
}

static void prepare_by_cost(void *state, const reeve_roster *roster)
{
    for (uint32_t n = 0; n < roster->count; n++) {
        reeve_heap_add(&((queue *)state)->turns, n,
                       reeve_roster_cycle_left(roster, n) / sqrtf(roster->entries[n].cost));
    }
}

static void queue_by_cost(void *state, const reeve_roster *roster, uint32_t component,
                          reeve_probe_outcome outcome)
{
    (void)outcome;
    queue *self = state;
    reeve_heap_add(&self->turns, component, self->now + 1 / sqrtf(roster->entries[component].cost));
}

static void queue_by_wait(void *state, const reeve_roster *roster, uint32_t component,
                          reeve_probe_outcome outcome)
{
    (void)outcome;
    reeve_heap_add(&((queue *)state)->turns, component,
                   (double)roster->tick - reeve_roster_wait(roster, component));
}

static void prepare_by_wait(void *state, const reeve_roster *roster)
{
    for (uint32_t n = 0; n < roster->count; n++) {
        queue_by_wait(state, roster, n, REEVE_OUTCOME_UNKNOWN);
    }
}

static void jump_queue(void *state, const reeve_roster *roster, uint32_t component)
{
    queue *self = state;
    double ahead_of_all_waits = (double)roster->tick - 0x1p48;
    reeve_heap_move(&self->turns, component,
                    fmin(ahead_of_all_waits, reeve_heap_key(&self->turns, component)));
}

/* The price of a probe at which probing now and a tick later are equally good. */
static double whittle_index(double rate, double wait)
{
    double attacked = -expm1(wait * log1p(-rate));
    return rate > 0 ? attacked / rate - wait * (1 - attacked) : 0;
}

static void rank_by_index(void *state, const reeve_roster *roster)
{
    queue *self = state;
    for (uint32_t n = 0; n < roster->count; n++) {
        if (!roster->entries[n].in_flight) {
            double index = whittle_index(self->rates[n], reeve_roster_wait(roster, n));
            reeve_heap_move(&self->turns, n, -roster->entries[n].cost * index);
        }
    }
}

#define QUEUE \
    .size = sizeof(queue), .init = init, .release = release, .propose = propose, .start = start

const reeve_strategy reeve_strategy_alerts_first = {QUEUE, .name = "alerts-first",
                                                    .prepare = prepare_by_wait,
                                                    .learn = queue_by_wait, .alert = jump_queue};
const reeve_strategy reeve_strategy_square_root = {
    QUEUE, .name = "square-root", .prepare = prepare_by_cost, .learn = queue_by_cost};
const reeve_strategy reeve_strategy_whittle = {QUEUE,
                                               .name = "whittle",
                                               .needs_rates = true,
                                               .prepare = prepare_by_wait,
                                               .begin_tick = rank_by_index,
                                               .learn = queue_by_wait};

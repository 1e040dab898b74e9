#include "schedule/scheduler.h"

#include <stdio.h>
#include <stdlib.h>

#include "schedule/strategy.h"

/* No fact comes near it, and sums of facts below it stay finite as floats. */
static const double FACT_MOST = 1e15;

static const reeve_strategy *const strategies[] = {
    &reeve_strategy_default,     &reeve_strategy_round_robin, &reeve_strategy_cse,
    &reeve_strategy_cse_equal,   &reeve_strategy_cse_weak,    &reeve_strategy_alerts_first,
    &reeve_strategy_square_root, &reeve_strategy_exp3m,       &reeve_strategy_whittle,
};

struct reeve_scheduler {
    reeve_roster roster;
    reeve_alerts alerts;
    const reeve_strategy *strategy;
    void *state;
    uint32_t *scratch; /* for arranging the roster; NULL once that is done */
    bool keeps_deadline;
    uint32_t reserve; /* ticks of the deadline held back for probes that turn out slow */
    /* Until this tick, more may fall due at once than there are slots, so we must look ahead. */
    uint64_t crowded_until;
};

static const reeve_strategy *find_strategy(const char *name, bool live, reeve_error *error)
{
    char names[256] = "";
    size_t length = 0;
    for (size_t i = 0; i < REEVE_COUNT(strategies); i++) {
        if (live && strategies[i]->needs_rates) {
            if (name && strcmp(name, strategies[i]->name) == 0) {
                reeve_error_set(error,
                                "the scheduler \"%s\" must be told the true attack rates, which "
                                "are unknown here; choose another",
                                name);
                return NULL;
            }
            continue;
        }
        if (strcmp(name ? name : "default", strategies[i]->name) == 0) {
            return strategies[i];
        }
        length += snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                           strategies[i]->name);
    }
    reeve_error_set(error, "there is no scheduler \"%s\"; choose one of %s", name, names);
    return NULL;
}

bool reeve_scheduler_check_name(const char *name, reeve_error *error)
{
    return find_strategy(name, true, error) != NULL;
}

static bool check_settings(const reeve_scheduler_settings *settings, reeve_error *error)
{
    if (settings->components < 1 || settings->components > REEVE_SCHEDULER_COMPONENTS_MAX) {
        return REEVE_FAIL(error, "the patrol takes 1 to %d components, not %u",
                          REEVE_SCHEDULER_COMPONENTS_MAX, settings->components);
    }
    if (settings->budget < 1) {
        return REEVE_FAIL(error, "the patrol's budget must be at least 1");
    }
    if (!(settings->exponent >= 0 && settings->exponent < 1)) {
        return REEVE_FAIL(error, "the exponent must lie between 0 and 1");
    }
    for (uint32_t n = 0; settings->costs && n < settings->components; n++) {
        double cost = settings->costs[n];
        if (!(cost >= REEVE_SCHEDULER_COST_LEAST && cost <= REEVE_SCHEDULER_COST_MOST)) {
            return REEVE_FAIL(error, "a component's cost must lie between %g and %g, not %g",
                              REEVE_SCHEDULER_COST_LEAST, REEVE_SCHEDULER_COST_MOST, cost);
        }
    }
    return true;
}

static bool allocate(reeve_scheduler *scheduler, const reeve_scheduler_settings *settings)
{
    const reeve_strategy *strategy = scheduler->strategy;
    scheduler->scratch = calloc(settings->components, sizeof *scheduler->scratch);
    scheduler->state = calloc(1, REEVE_MAX(strategy->size, 1));
    return scheduler->scratch && scheduler->state &&
           reeve_alerts_init(&scheduler->alerts, settings->components) &&
           reeve_roster_init(&scheduler->roster, settings) &&
           (!strategy->init || strategy->init(scheduler->state, &scheduler->roster, settings));
}

reeve_scheduler *reeve_scheduler_create(const reeve_scheduler_settings *settings,
                                        reeve_error *error)
{
    const reeve_strategy *strategy = find_strategy(settings->name, !settings->rates, error);
    if (!strategy || !check_settings(settings, error)) {
        return NULL;
    }
    reeve_scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (scheduler) {
        scheduler->strategy = strategy;
    }
    if (!scheduler || !allocate(scheduler, settings)) {
        reeve_scheduler_destroy(scheduler);
        reeve_error_set(error, "out of memory for scheduling %u components", settings->components);
        return NULL;
    }
    scheduler->keeps_deadline = !settings->without_deadline;
    scheduler->reserve =
        REEVE_MIN(REEVE_MAX(settings->probe_ticks, 1) - 1, scheduler->roster.cycle / 2);
    return scheduler;
}

void reeve_scheduler_destroy(reeve_scheduler *scheduler)
{
    if (!scheduler) {
        return;
    }
    if (scheduler->state && scheduler->strategy->release) {
        scheduler->strategy->release(scheduler->state);
    }
    reeve_roster_free(&scheduler->roster);
    reeve_alerts_free(&scheduler->alerts);
    free(scheduler->state);
    free(scheduler->scratch);
    free(scheduler);
}

static void prepare(reeve_scheduler *scheduler)
{
    if (!scheduler->scratch) {
        return;
    }
    reeve_roster_arrange(&scheduler->roster, scheduler->scratch);
    free(scheduler->scratch);
    scheduler->scratch = NULL;
    if (scheduler->strategy->prepare) {
        scheduler->strategy->prepare(scheduler->state, &scheduler->roster);
    }
}

static void expect_crowding(reeve_scheduler *scheduler)
{
    const reeve_roster *roster = &scheduler->roster;
    scheduler->crowded_until = roster->tick + 2 * (uint64_t)reeve_roster_deadline(roster);
}

static uint32_t start(reeve_scheduler *scheduler, uint32_t component)
{
    if (scheduler->strategy->start) {
        scheduler->strategy->start(scheduler->state, &scheduler->roster, component);
    }
    reeve_roster_start(&scheduler->roster, component);
    return component;
}

/* Those that are due go first. The strategy gets the rest, as far as the deadline can spare it. */
static uint32_t fill(reeve_scheduler *scheduler, uint32_t slots, uint32_t *chosen)
{
    const reeve_roster *roster = &scheduler->roster;
    uint32_t due = reeve_roster_deadline(roster) - scheduler->reserve;
    uint32_t count = 0;
    int64_t spare = INT64_MAX;
    if (scheduler->keeps_deadline) {
        while (count < slots &&
               reeve_roster_wait(roster, reeve_roster_oldest_idle(roster)) >= due) {
            chosen[count++] = start(scheduler, reeve_roster_oldest_idle(roster));
        }
        if (count < slots && roster->tick < scheduler->crowded_until) {
            spare = reeve_roster_spare(roster, due);
        }
    }
    while (count < slots) {
        uint32_t component = spare > 0 ? scheduler->strategy->propose(scheduler->state, roster)
                                       : reeve_roster_oldest_idle(roster);
        spare -= roster->entries[component].duration;
        chosen[count++] = start(scheduler, component);
    }
    return count;
}

uint32_t reeve_scheduler_choose(reeve_scheduler *scheduler, uint32_t slots, uint32_t *chosen)
{
    reeve_roster *roster = &scheduler->roster;
    prepare(scheduler);
    reeve_roster_begin_tick(roster);
    if (slots < roster->budget || roster->flying > 0) {
        expect_crowding(scheduler);
    }
    if (scheduler->strategy->begin_tick) {
        scheduler->strategy->begin_tick(scheduler->state, roster);
    }
    reeve_alerts_ripen(&scheduler->alerts, roster, scheduler->strategy->alert, scheduler->state);
    slots = REEVE_MIN(slots, roster->budget);
    return fill(scheduler, REEVE_MIN(slots, roster->count - roster->flying), chosen);
}

bool reeve_scheduler_claim(reeve_scheduler *scheduler, uint32_t component)
{
    prepare(scheduler);
    if (scheduler->roster.entries[component].in_flight) {
        return false;
    }
    expect_crowding(scheduler);
    start(scheduler, component);
    return true;
}

void reeve_scheduler_report(reeve_scheduler *scheduler, uint32_t component,
                            reeve_probe_outcome outcome)
{
    if (!scheduler->roster.entries[component].in_flight) {
        return;
    }
    reeve_roster_finish(&scheduler->roster, component);
    if (scheduler->strategy->learn) {
        scheduler->strategy->learn(scheduler->state, &scheduler->roster, component, outcome);
    }
}

void reeve_scheduler_alert(reeve_scheduler *scheduler, uint32_t component)
{
    reeve_alerts_hold(&scheduler->alerts, &scheduler->roster, component);
}

reeve_scheduler_status reeve_scheduler_get_status(const reeve_scheduler *scheduler)
{
    return reeve_roster_status(&scheduler->roster);
}

size_t reeve_scheduler_export(const reeve_scheduler *scheduler, uint32_t component,
                              reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX])
{
    const reeve_roster *roster = &scheduler->roster;
    size_t count = 0;
    if (component != REEVE_SCHEDULER_SHARED) {
        facts[count++] = (reeve_scheduler_fact){"wait", reeve_roster_wait(roster, component)};
        facts[count++] = (reeve_scheduler_fact){"duration", roster->entries[component].duration};
        facts[count++] =
            (reeve_scheduler_fact){"alerted", scheduler->alerts.delays[component] != 0};
    }
    if (scheduler->strategy->export) {
        count += scheduler->strategy->export(scheduler->state, component, facts + count);
    }
    return count;
}

void reeve_scheduler_import(reeve_scheduler *scheduler, uint32_t component,
                            reeve_scheduler_fact fact)
{
    if (!scheduler->scratch || !(fact.value >= 0 && fact.value <= FACT_MOST)) {
        return;
    }
    reeve_roster_entry *entries = scheduler->roster.entries;
    bool shared = component == REEVE_SCHEDULER_SHARED;
    expect_crowding(scheduler);
    if (!shared && strcmp(fact.name, "wait") == 0) {
        entries[component].started = 0 - (uint32_t)REEVE_MIN(fact.value, INT32_MAX);
    } else if (!shared && strcmp(fact.name, "duration") == 0) {
        entries[component].duration = (uint16_t)REEVE_MAX(1, REEVE_MIN(fact.value, UINT16_MAX));
    } else if (!shared && strcmp(fact.name, "alerted") == 0 && fact.value > 0) {
        reeve_scheduler_alert(scheduler, component);
    } else if (scheduler->strategy->import) {
        scheduler->strategy->import(scheduler->state, component, fact);
    }
}

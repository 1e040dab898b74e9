#include "schedule/roster.h"

#include <stdlib.h>

bool reeve_roster_init(reeve_roster *roster, const reeve_scheduler_settings *settings)
{
    uint32_t count = settings->components;
    uint32_t budget = REEVE_MIN(settings->budget, count);
    *roster = (reeve_roster){.entries = calloc(count, sizeof *roster->entries),
                             .count = count,
                             .budget = budget,
                             .cycle = REEVE_MAX(settings->cycle, (count + budget - 1) / budget),
                             .oldest = REEVE_NO_COMPONENT,
                             .newest = REEVE_NO_COMPONENT};
    roster->work = calloc(reeve_roster_deadline(roster) + 1, sizeof *roster->work);
    if (!roster->entries || !roster->work) {
        return false;
    }
    for (uint32_t n = 0; n < count; n++) {
        /* As if round-robin had been running. */
        roster->entries[n].started = n / budget + 1 - roster->cycle;
        roster->entries[n].duration = 1;
        roster->entries[n].cost = settings->costs ? (float)settings->costs[n] : 1;
    }
    return true;
}

void reeve_roster_free(reeve_roster *roster)
{
    free(roster->entries);
    free(roster->work);
}

static uint32_t ring_place(const reeve_roster *roster, uint32_t wait)
{
    uint32_t size = reeve_roster_deadline(roster) + 1;
    return (uint32_t)((roster->tick + size - wait) % size);
}

/* Adds a component's work to the sums, or with a `sign` of -1 takes it out. */
static void account(reeve_roster *roster, uint32_t component, int sign)
{
    const reeve_roster_entry *entry = &roster->entries[component];
    uint32_t wait = reeve_roster_wait(roster, component);
    if (wait <= reeve_roster_deadline(roster)) {
        roster->work[ring_place(roster, wait)] += sign * entry->duration;
    }
    if (entry->in_flight) {
        roster->flying += sign;
        roster->flying_work += sign * entry->duration;
    }
    roster->slowest = REEVE_MAX(roster->slowest, entry->duration);
}

static void append(reeve_roster *roster, uint32_t component)
{
    reeve_roster_entry *entry = &roster->entries[component];
    entry->older = roster->newest;
    entry->newer = REEVE_NO_COMPONENT;
    *(entry->older == REEVE_NO_COMPONENT ? &roster->oldest : &roster->entries[entry->older].newer) =
        component;
    roster->newest = component;
}

static void detach(reeve_roster *roster, uint32_t component)
{
    const reeve_roster_entry *entry = &roster->entries[component];
    *(entry->older == REEVE_NO_COMPONENT ? &roster->oldest : &roster->entries[entry->older].newer) =
        entry->newer;
    *(entry->newer == REEVE_NO_COMPONENT ? &roster->newest : &roster->entries[entry->newer].older) =
        entry->older;
}

static int compare_waits(const void *left, const void *right, void *roster)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int64_t longer = (int64_t)reeve_roster_wait(roster, b) - reeve_roster_wait(roster, a);
    if (longer == 0) {
        return a < b ? -1 : 1;
    }
    return longer < 0 ? -1 : 1;
}

void reeve_roster_arrange(reeve_roster *roster, uint32_t *scratch)
{
    for (uint32_t n = 0; n < roster->count; n++) {
        scratch[n] = n;
    }
    qsort_r(scratch, roster->count, sizeof *scratch, compare_waits, roster);
    for (uint32_t n = 0; n < roster->count; n++) {
        append(roster, scratch[n]);
        account(roster, n, 1);
    }
}

void reeve_roster_begin_tick(reeve_roster *roster)
{
    roster->tick++;
    uint32_t place = ring_place(roster, 0);
    roster->work[place] = 0;
    if (place == 0) {
        roster->slowest_before = roster->slowest;
        roster->slowest = 1;
    }
}

void reeve_roster_start(reeve_roster *roster, uint32_t component)
{
    account(roster, component, -1);
    detach(roster, component);
    append(roster, component);
    roster->entries[component].started = (uint32_t)roster->tick;
    roster->entries[component].in_flight = true;
    account(roster, component, 1);
}

void reeve_roster_finish(reeve_roster *roster, uint32_t component)
{
    reeve_roster_entry *entry = &roster->entries[component];
    uint32_t took = REEVE_MIN(reeve_roster_wait(roster, component) + 1, UINT16_MAX);
    account(roster, component, -1);
    /* One quick probe does not prove that the next will be quick. */
    entry->duration = (uint16_t)REEVE_MAX(took, (took + entry->duration) / 2);
    entry->in_flight = false;
    account(roster, component, 1);
}

uint32_t reeve_roster_oldest_idle(const reeve_roster *roster)
{
    uint32_t component = roster->oldest;
    while (component != REEVE_NO_COMPONENT && roster->entries[component].in_flight) {
        component = roster->entries[component].newer;
    }
    return component;
}

/* When probes are started in order, a slot comes free no later than the work ahead, over K. */
int64_t reeve_roster_spare(const reeve_roster *roster, uint32_t deadline)
{
    int64_t spare = INT64_MAX;
    int64_t ahead = 0;
    uint32_t longest = reeve_roster_deadline(roster);
    uint32_t place = ring_place(roster, longest);
    for (int64_t wait = longest; wait >= 0; wait--) {
        if (roster->work[place] > 0) {
            ahead += (int64_t)roster->work[place];
            spare = REEVE_MIN(spare, (deadline - wait + 1) * roster->budget - ahead);
        }
        place = place == longest ? 0 : place + 1;
    }
    /* The last probe to be let in may be the slowest. */
    uint32_t slowest = REEVE_MAX(roster->slowest, roster->slowest_before);
    return spare - (int64_t)roster->flying_work - (slowest - 1);
}

reeve_scheduler_status reeve_roster_status(const reeve_roster *roster)
{
    reeve_scheduler_status status = {.deadline = reeve_roster_deadline(roster)};
    double work = 0;
    for (uint32_t n = 0; n < roster->count; n++) {
        uint32_t wait = reeve_roster_wait(roster, n);
        uint32_t duration =
            REEVE_MAX(roster->entries[n].duration, roster->entries[n].in_flight ? wait + 1 : 1);
        status.longest_wait = REEVE_MAX(status.longest_wait, wait);
        status.overdue += wait >= status.deadline;
        status.slowest_probe = REEVE_MAX(status.slowest_probe, duration);
        work += duration;
    }
    /* Each slot may have just begun the slowest probe. */
    work += (double)(roster->budget - 1) * (status.slowest_probe - 1);
    status.load = work / ((double)roster->budget * status.deadline);
    status.keepable = status.load <= 1 && status.slowest_probe <= status.deadline;
    return status;
}

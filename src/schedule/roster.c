#include "schedule/roster.h"

#include <stdlib.h>

bool reeve_roster_init(reeve_roster *roster, const reeve_scheduler_settings *settings)
{
    uint32_t count = settings->components;
    uint32_t budget = REEVE_MIN(settings->budget, count);
    *roster = (reeve_roster){.entries = calloc(count, sizeof *roster->entries),
                             .count = count,
                             .budget = budget,
                             .cycle = (count + budget - 1) / budget,
                             .oldest = REEVE_NO_COMPONENT,
                             .newest = REEVE_NO_COMPONENT};
    if (!roster->entries) {
        return false;
    }
    for (uint32_t n = 0; n < count; n++) {
        /* As if round-robin had been running. */
        roster->entries[n].started = n / budget + 1 - roster->cycle;
        roster->entries[n].cost = settings->costs ? (float)settings->costs[n] : 1;
    }
    return true;
}

void reeve_roster_free(reeve_roster *roster)
{
    free(roster->entries);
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
    }
}

void reeve_roster_start(reeve_roster *roster, uint32_t component)
{
    detach(roster, component);
    append(roster, component);
    roster->entries[component].started = (uint32_t)roster->tick;
    roster->entries[component].in_flight = true;
    roster->flying++;
}

void reeve_roster_finish(reeve_roster *roster, uint32_t component)
{
    reeve_roster_entry *entry = &roster->entries[component];
    uint32_t took = REEVE_MIN(reeve_roster_wait(roster, component) + 1, UINT16_MAX);
    /* One quick probe does not prove that the next will be quick. */
    entry->duration = (uint16_t)REEVE_MAX(took, (took + entry->duration) / 2);
    entry->in_flight = false;
    roster->flying--;
}

uint32_t reeve_roster_oldest_idle(const reeve_roster *roster)
{
    uint32_t component = roster->oldest;
    while (component != REEVE_NO_COMPONENT && roster->entries[component].in_flight) {
        component = roster->entries[component].newer;
    }
    return component;
}

uint32_t reeve_roster_duration(const reeve_roster *roster, uint32_t component)
{
    const reeve_roster_entry *entry = &roster->entries[component];
    uint32_t least = entry->in_flight ? reeve_roster_wait(roster, component) + 1 : 1;
    return REEVE_MAX(least, entry->duration);
}

/* When probes are started in order, a slot comes free no later than the work ahead, over K. */
int64_t reeve_roster_spare(const reeve_roster *roster, uint32_t deadline)
{
    int64_t spare = INT64_MAX;
    int64_t ahead = 0;
    int64_t running = 0;
    int64_t slowest = 1;
    for (uint32_t n = roster->oldest; n != REEVE_NO_COMPONENT; n = roster->entries[n].newer) {
        int64_t wait = reeve_roster_wait(roster, n);
        int64_t duration = reeve_roster_duration(roster, n);
        spare = REEVE_MIN(spare, (deadline - wait + 1) * roster->budget - 1 - ahead);
        ahead += duration;
        running += roster->entries[n].in_flight ? duration - wait : 0;
        slowest = REEVE_MAX(slowest, duration);
    }
    return spare - running - (slowest - 1);
}

reeve_scheduler_status reeve_roster_status(const reeve_roster *roster)
{
    reeve_scheduler_status status = {.deadline = reeve_roster_deadline(roster)};
    double work = 0;
    for (uint32_t n = 0; n < roster->count; n++) {
        uint32_t wait = reeve_roster_wait(roster, n);
        uint32_t duration = reeve_roster_duration(roster, n);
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

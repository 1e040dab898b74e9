/* Gathers reports into batches for the daemon. */
#include "filter/encounter.h"
#include "filter/episodes.h"

#define HEIR_REPORTS_AS_PARTNER (20 * REEVE_SECOND)

enum {
    EAGER_REPORTS = 16 /* a visit's first requests say most about it */
};

void reeve_filter_flush(reeve_filter *filter)
{
    reeve_batch *batch = &filter->batch;
    reeve_filter_flush_echoes(filter);
    if (!filter->has_news) {
        return;
    }
    if (filter->deliver(batch, filter->user)) {
        batch->counters = (reeve_counters){0};
        filter->has_news = false;
    } else {
        batch->counters.dropped_reports += batch->report_count;
    }
    batch->report_count = 0;
}

/* How a check went belongs with the check, which the visit before the clearance met. */
static uint64_t reported_key(const reeve_encounter *encounter)
{
    const reeve_visit *visit = encounter->visit;
    bool fresh = encounter->decision->cleared &&
                 reeve_second_within(visit->partnered_at, HEIR_REPORTS_AS_PARTNER, encounter->now);
    return fresh ? visit->partner : encounter->decision->visit_key;
}

/* A visit that goes on at speed is reported once a second. */
static bool can_wait(const reeve_encounter *encounter)
{
    const reeve_visit *visit = encounter->visit;
    return visit->requests > EAGER_REPORTS &&
           visit->reported_at == reeve_second_of(encounter->now) &&
           visit->reported_kind == encounter->decision->context.kind;
}

static void add_report(const reeve_encounter *encounter, uint64_t key, unsigned unreported)
{
    const reeve_decision *decision = encounter->decision;
    reeve_batch *batch = &encounter->filter->batch;
    reeve_report *report = &batch->reports[batch->report_count++];
    report->visit = key;
    report->record = decision->record;
    report->time = encounter->now;
    report->context = decision->context;
    report->policy = (uint8_t)decision->id.policy;
    report->applied = (uint8_t)decision->applied;
    report->reason = (uint8_t)decision->id.reason;
    report->unreported = (uint8_t)unreported;
    for (int sign = 0; sign < REEVE_SIGNS; sign++) {
        report->tally.counts[sign] = encounter->visit->pending[sign];
    }
    encounter->filter->has_news = true;
    if (batch->report_count == REEVE_BATCH_REPORTS_MAX) {
        reeve_filter_flush(encounter->filter);
    }
}

void reeve_encounter_report(const reeve_encounter *encounter, bool urgent)
{
    reeve_visit *visit = encounter->visit;
    bool offended = visit->pending[REEVE_SIGN_OFFENCES] > 0;
    if (!urgent && !offended && can_wait(encounter)) {
        return;
    }
    /* All workers and nodes sample the same visits, and each visit has its turn. */
    unsigned one_in = offended ? 1 : REEVE_MAX(encounter->decision->reports_one_in, 1);
    uint64_t key = reported_key(encounter);
    if ((key + (uint64_t)(encounter->now / REEVE_EPISODE_LENGTH)) % one_in == 0) {
        add_report(encounter, key, one_in - 1);
    }
    memset(visit->pending, 0, sizeof visit->pending);
    visit->reported_at = reeve_second_of(encounter->now);
    visit->reported_kind = encounter->decision->context.kind;
}

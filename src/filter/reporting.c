/* Gathers reports into batches for the daemon. */
#include "filter/encounter.h"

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

void reeve_encounter_report(const reeve_encounter *encounter, bool urgent)
{
    reeve_visit *visit = encounter->visit;
    const reeve_decision *decision = encounter->decision;
    reeve_batch *batch = &encounter->filter->batch;
    reeve_second second = reeve_second_of(encounter->now);
    if (!urgent && visit->requests > EAGER_REPORTS && visit->reported_at == second &&
        visit->reported_kind == decision->context.kind &&
        visit->pending[REEVE_SIGN_OFFENCES] == 0) {
        return;
    }
    reeve_report *report = &batch->reports[batch->report_count++];
    report->visit = reported_key(encounter);
    report->record = decision->record;
    report->time = encounter->now;
    report->context = decision->context;
    report->policy = (uint8_t)decision->id.policy;
    report->applied = (uint8_t)decision->applied;
    report->reason = (uint8_t)decision->id.reason;
    for (int sign = 0; sign < REEVE_SIGNS; sign++) {
        report->tally.counts[sign] = visit->pending[sign];
        visit->pending[sign] = 0;
    }
    visit->reported_at = second;
    visit->reported_kind = decision->context.kind;
    encounter->filter->has_news = true;
    if (batch->report_count == REEVE_BATCH_REPORTS_MAX) {
        reeve_filter_flush(encounter->filter);
    }
}

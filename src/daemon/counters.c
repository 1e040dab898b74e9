#include "daemon/counters.h"

#define COUNTER_ENTRY(identifier, name, meaning) {name, meaning},
static const struct {
    const char *name, *meaning;
} counters[] = {REEVE_COUNTER_TABLE(COUNTER_ENTRY)};

const char *reeve_counter_name(reeve_counter counter)
{
    return counters[counter].name;
}

const char *reeve_counter_meaning(reeve_counter counter)
{
    return counters[counter].meaning;
}

void reeve_totals_add_batch(reeve_totals *totals, const reeve_batch *batch)
{
    for (size_t policy = 0; policy < REEVE_POLICIES_MAX; policy++) {
        totals->requests[policy] += batch->counters.requests[policy];
    }
    totals->counts[REEVE_COUNTER_REFUSED] += batch->counters.refused;
    totals->counts[REEVE_COUNTER_CHECKS] += batch->counters.checks;
    totals->counts[REEVE_COUNTER_CHECKS_PASSED] += batch->counters.checks_passed;
    totals->counts[REEVE_COUNTER_FORWARDED] += batch->counters.forwarded;
    totals->counts[REEVE_COUNTER_DROPPED_REPORTS] += batch->counters.dropped_reports;
    totals->counts[REEVE_COUNTER_LOST_WORKERS] += batch->counters.lost_workers;
    totals->counts[REEVE_COUNTER_REPORTS] += batch->report_count;
}

void reeve_totals_add_outcome(reeve_totals *totals, const reeve_outcome *outcome)
{
    const uint32_t *signs = outcome->report.tally.counts;
    bool wanted = outcome->verdict == REEVE_VERDICT_WANTED;
    unsigned visits = outcome->report.unreported + 1U;
    reeve_counter verdict = wanted                                     ? REEVE_COUNTER_WANTED
                            : outcome->verdict == REEVE_VERDICT_UNSURE ? REEVE_COUNTER_UNSURE
                                                                       : REEVE_COUNTER_UNWANTED;
    totals->counts[verdict] += visits;
    totals->counts[REEVE_COUNTER_UNSTORED] += outcome->report.unreported;
    /* A pass may come without its check, which was judged earlier or, in a flood, not reported. */
    totals->counts[REEVE_COUNTER_BOTHERED] +=
        wanted && (signs[REEVE_SIGN_CHECKS] > 0 || signs[REEVE_SIGN_REFUSED] > 0 ||
                   reeve_tally_passed_check(&outcome->report.tally));
}

uint64_t reeve_totals_requests(const reeve_totals *totals)
{
    uint64_t sum = 0;
    for (size_t policy = 0; policy < REEVE_POLICIES_MAX; policy++) {
        sum += totals->requests[policy];
    }
    return sum;
}

#include "filter/evidence.h"

#define SIGN_TEXTS(identifier, name, meaning) {name, meaning},
static const struct {
    const char *name, *meaning;
} signs[REEVE_SIGNS] = {REEVE_SIGN_TABLE(SIGN_TEXTS)};

const char *reeve_sign_name(reeve_sign sign)
{
    return signs[sign].name;
}

const char *reeve_sign_meaning(reeve_sign sign)
{
    return signs[sign].meaning;
}

void reeve_tally_add(reeve_tally *sum, const reeve_tally *part)
{
    for (int sign = 0; sign < REEVE_SIGNS; sign++) {
        sum->counts[sign] += REEVE_MIN(part->counts[sign], UINT32_MAX - sum->counts[sign]);
    }
}

size_t reeve_batch_size(const reeve_batch *batch)
{
    return offsetof(reeve_batch, reports) + batch->report_count * sizeof(reeve_report);
}

bool reeve_batch_is_empty(const reeve_batch *batch)
{
    return batch->report_count == 0 &&
           memcmp(&batch->counters, &(reeve_counters){0}, sizeof batch->counters) == 0;
}

bool reeve_batch_is_valid(const reeve_batch *batch, size_t size)
{
    if (size < offsetof(reeve_batch, reports) || batch->format != REEVE_BATCH_FORMAT ||
        batch->report_count > REEVE_BATCH_REPORTS_MAX || size != reeve_batch_size(batch)) {
        return false;
    }
    for (uint32_t i = 0; i < batch->report_count; i++) {
        const reeve_report *report = &batch->reports[i];
        if (report->policy >= REEVE_POLICIES_MAX || report->applied >= REEVE_POLICIES_MAX ||
            report->reason >= REEVE_REASONS || !reeve_context_is_valid(&report->context)) {
            return false;
        }
    }
    return true;
}

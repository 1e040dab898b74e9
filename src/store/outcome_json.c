#include "store/outcome_json.h"

#include "store/kind_overrides.h"
#include "system/clock.h"
#include "system/json.h"

json_t *reeve_tally_json(const reeve_tally *tally)
{
    json_t *signs = json_object();
    for (reeve_sign sign = 0; sign < REEVE_SIGNS; sign++) {
        if (tally->counts[sign] > 0) {
            json_object_set_new(signs, reeve_sign_name(sign), json_integer(tally->counts[sign]));
        }
    }
    return signs;
}

json_t *reeve_outcome_json(const reeve_outcome *outcome, const reeve_settings *settings)
{
    const reeve_report *report = &outcome->report;
    const reeve_context *context = &report->context;
    char time[REEVE_TIME_TEXT_SIZE];
    char address[REEVE_ADDRESS_TEXT_SIZE];
    char subject[REEVE_SUBJECT_SIZE];
    char id[REEVE_DECISION_ID_LENGTH + 1];
    reeve_address_format(&context->address, address);
    reeve_decision_id_format(
        &(reeve_decision_id){report->time, report->policy, report->reason, (uint32_t)report->visit},
        id);
    return json_pack(
        "{ss ss ss so so so so ss ss ss ss ss ss sf so ss}", "time",
        reeve_clock_format(report->time, time), "id", id, "address", address, "site",
        reeve_json_text(context->site), "method", reeve_json_text(context->method), "path",
        reeve_json_text(context->path), "agent", reeve_json_text(context->agent), "kind",
        reeve_kind_name(context->kind), "standing", reeve_standing_name(context->standing),
        "policy", reeve_settings_policy_name(settings, report->policy), "applied",
        reeve_settings_policy_name(settings, report->applied), "reason",
        reeve_reason_name(report->reason), "verdict", reeve_verdict_name(outcome->verdict),
        "unwanted", (double)outcome->unwanted, "signs", reeve_tally_json(&report->tally),
        "visitor_kind", reeve_kind_subject(context, subject));
}

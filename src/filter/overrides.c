/* The operator's word on networks and paths, and the paths that standards keep open. */
#include "filter/encounter.h"

/* The site gets the target as sent, and may resolve dots and escapes otherwise than nginx did. */
static bool target_is_plain(const reeve_request *request)
{
    reeve_span sent = request->target;
    sent = reeve_span_cut(&sent, '?');
    return !reeve_span_contains(sent, REEVE_SPAN("..")) &&
           !reeve_span_contains(sent, REEVE_SPAN("%2e")) &&
           !reeve_span_contains(sent, REEVE_SPAN("%2E")) &&
           !reeve_span_contains(request->path, REEVE_SPAN("\\"));
}

static bool is_acme_challenge(reeve_span path)
{
    const reeve_span folder = REEVE_SPAN("/.well-known/acme-challenge/");
    reeve_span token = reeve_span_after(path, folder.length);
    return reeve_span_starts(path, folder) && !reeve_span_contains(token, REEVE_SPAN("/")) &&
           !reeve_span_contains(token, REEVE_SPAN("."));
}

static bool is_exempt(const reeve_encounter *encounter, bool marked)
{
    const reeve_request *request = encounter->request;
    const reeve_context *context = &encounter->decision->context;
    bool standard = !reeve_kind_writes(context->kind) && request->query.length == 0 &&
                    (reeve_span_equals(request->path, REEVE_SPAN("/robots.txt")) ||
                     is_acme_challenge(request->path));
    return (standard || marked) && target_is_plain(request);
}

bool reeve_encounter_apply_overrides(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    const reeve_model *model = &encounter->filter->model;
    unsigned effects =
        reeve_model_path_effects(model, decision->context.site, encounter->request->path);
    const reeve_network_rule *rule =
        reeve_networks_find(&model->rules, model->network_keys, decision->context.site,
                            &decision->context.address, encounter->now);
    decision->crawler = rule && rule->effect == REEVE_NETWORK_CRAWLER;
    if (rule && rule->effect == REEVE_NETWORK_DENY) {
        reeve_encounter_choose(encounter, REEVE_POLICY_BLOCK, REEVE_REASON_DENIED);
        decision->action = REEVE_ACTION_DENY;
    } else if (rule && rule->effect == REEVE_NETWORK_ALLOW) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_ALLOWED);
    } else if (is_exempt(encounter, effects & REEVE_PATH_EXEMPT)) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_EXEMPT);
    } else {
        decision->context.sensitive = (effects & REEVE_PATH_SENSITIVE) != 0;
        return false;
    }
    return true;
}

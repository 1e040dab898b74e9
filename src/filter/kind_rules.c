/*
 * The operator's word on a kind of visitor. Anyone can take on a kind's looks, so an allow pardons
 * no misconduct, and a deny leaves a browser its way through the check.
 */
#include "filter/encounter.h"

enum {
    RETRY_SECONDS = 5
};

static bool matches(const reeve_kind_rule *rule, const reeve_encounter *encounter)
{
    const reeve_context *context = &encounter->decision->context;
    if (!reeve_rule_is_in_force(rule->site, rule->expires, context->site, encounter->now)) {
        return false;
    }
    /* A verified crawler is caught by its name, but not by the looks that impostors share. */
    return rule->agent[0]
               ? strcasestr(context->agent, rule->agent) != NULL
               : !encounter->decision->crawler && rule->kind_id == reeve_context_kind_id(context);
}

static int precedence(const reeve_kind_rule *rule)
{
    return 2 * (rule->site[0] != '\0') + (rule->denies != 0);
}

static const reeve_kind_rule *search_rules(const reeve_encounter *encounter)
{
    const reeve_rules *rules = &encounter->filter->model.rules;
    const reeve_kind_rule *best = NULL;
    for (size_t i = 0; i < rules->kind_count; i++) {
        const reeve_kind_rule *rule = &rules->kinds[i];
        if ((!best || precedence(rule) > precedence(best)) && matches(rule, encounter)) {
            best = rule;
        }
    }
    return best;
}

/* A list of crawlers' names has a hundred entries, each of which takes a search of the agent. */
static const reeve_kind_rule *find_rule(const reeve_encounter *encounter)
{
    const reeve_decision *decision = encounter->decision;
    if (encounter->filter->model.rules.kind_count == 0) {
        return NULL;
    }
    uint64_t visitor =
        reeve_hash_mix(reeve_hash_mix(decision->site_key, decision->agent_key),
                       reeve_context_kind_id(&decision->context) << 1 | decision->crawler);
    struct reeve_kind_match *match =
        &encounter->filter->kind_matches[visitor % REEVE_KIND_MATCHES_REMEMBERED];
    if (match->visitor != visitor || (match->rule && !matches(match->rule, encounter))) {
        *match = (struct reeve_kind_match){visitor, search_rules(encounter)};
    }
    return match->rule;
}

static bool deny(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_kind kind = decision->context.kind;
    bool is_browser = reeve_kind_is_browser(kind) || decision->reading.reads_pages;
    if (decision->crawler || (!is_browser && !decision->cleared)) {
        reeve_encounter_choose(encounter, REEVE_POLICY_BLOCK, REEVE_REASON_KIND_DENIED);
        decision->action = REEVE_ACTION_DENY;
        return true;
    }
    /* A page's own requests cannot show a check, so having loaded the page is their way through. */
    bool shows_page = reeve_kind_shows_page(kind) || decision->reading.reads_pages;
    if (decision->cleared ||
        (!shows_page && reeve_visit_has_page(encounter->visit, encounter->now))) {
        return false;
    }
    reeve_encounter_choose(encounter, REEVE_POLICY_CHECK, REEVE_REASON_KIND_CHECKED);
    decision->action = shows_page ? REEVE_ACTION_CHECK : REEVE_ACTION_LATER;
    decision->retry_seconds = shows_page ? 0 : RETRY_SECONDS;
    return true;
}

bool reeve_encounter_apply_kind_rules(const reeve_encounter *encounter)
{
    const reeve_kind_rule *rule = find_rule(encounter);
    if (rule && !rule->denies) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_KIND_ALLOWED);
        return true;
    }
    return rule && deny(encounter);
}

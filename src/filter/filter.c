#include "filter/filter.h"

#include "base/prefetch.h"
#include "filter/budget.h"
#include "filter/encounter.h"

typedef struct {
    reeve_keys keys;
    uint64_t echoes_claimed;
} memory_header;

_Static_assert(sizeof(memory_header) <= REEVE_CACHE_LINE, "the tables begin on the next line");

/* Lays a table over `sixteenths` of the memory, and returns what follows it. */
static char *lay_table(reeve_table *table, char *start, size_t total, size_t sixteenths,
                       size_t value_size)
{
    size_t sets = total / 16 * sixteenths / REEVE_TABLE_SIZE(REEVE_TABLE_WAYS, value_size);
    *table = reeve_table_view_grouped(start, sets * REEVE_TABLE_WAYS, value_size);
    return start + REEVE_TABLE_SIZE(sets * REEVE_TABLE_WAYS, value_size);
}

void reeve_filter_prepare(void *memory, const reeve_secret *secret)
{
    ((memory_header *)memory)->keys = reeve_keys_derive(secret);
}

void reeve_filter_init(reeve_filter *filter, void *memory, size_t size, uint64_t seed)
{
    memory_header *header = memory;
    memset(filter, 0, sizeof *filter);
    filter->model = (reeve_model){.keys = header->keys, .rules = REEVE_RULES_DEFAULT};
    filter->random.state = seed;
    filter->batch.format = REEVE_BATCH_FORMAT;
    filter->echoes.format = REEVE_ECHO_FORMAT;
    filter->echoes_claimed = &header->echoes_claimed;
    size -= REEVE_CACHE_LINE;
    char *next = (char *)memory + REEVE_CACHE_LINE;
    next = lay_table(&filter->visits, next, size, 10, sizeof(reeve_visit));
    next = lay_table(&filter->conducts, next, size, 4, sizeof(reeve_conduct));
    next = lay_table(&filter->budgets, next, size, 1, sizeof(reeve_budget));
    lay_table(&filter->marks, next, size, 1, sizeof(reeve_second));
}

void reeve_filter_use_model(reeve_filter *filter, const reeve_model *model)
{
    filter->model = *model;
    memset(filter->clearances, 0, sizeof filter->clearances);
    memset(filter->kind_matches, 0, sizeof filter->kind_matches);
    filter->learner = model->learner.length > 0 ? reeve_learner_open(model->learner) : NULL;
}

bool reeve_filter_take_model(reeve_filter *filter, reeve_span bytes)
{
    reeve_model model;
    if (!reeve_model_open(bytes, &model)) {
        return false;
    }
    reeve_filter_use_model(filter, &model);
    return true;
}

static void issue_challenge(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_reason reason = decision->id.reason;
    reeve_challenge challenge = {
        .clearance =
            reeve_hash_mix(decision->plain_key, reeve_random_next(&encounter->filter->random)),
        .visit = decision->visit_key,
        .budget = decision->check_budget,
        .target = decision->context.target,
        .issued = reeve_second_of(encounter->now),
        .bits = REEVE_CHALLENGE_BITS,
        .under_block = reason != REEVE_REASON_RESEMBLES && reason != REEVE_REASON_SAMPLED &&
                       reason != REEVE_REASON_KIND_CHECKED,
    };
    reeve_challenge_seal(reeve_encounter_signer(encounter), &challenge, decision->token);
}

static void choose_policy(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    if (reeve_encounter_apply_overrides(encounter)) {
        return;
    }
    decision->judged = true;
    if (reeve_encounter_apply_conduct(encounter) || reeve_encounter_apply_kind_rules(encounter)) {
        return;
    }
    if (decision->crawler) {
        reeve_encounter_choose(encounter, REEVE_POLICY_PASS, REEVE_REASON_CRAWLER);
        return;
    }
    reeve_encounter_choose(encounter, REEVE_POLICY_PASS,
                           decision->cleared ? REEVE_REASON_CLEARED : REEVE_REASON_CALM);
    reeve_encounter_apply_model(encounter);
}

static void carry_out(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    reeve_visit *visit = encounter->visit;
    reeve_counters *counters = &encounter->filter->batch.counters;
    REEVE_STEP_UP(visit->requests, UINT8_MAX);
    reeve_visit_count(visit, REEVE_SIGN_REQUESTS, 1);
    reeve_visit_count(visit, REEVE_SIGN_RESTRICTED, decision->id.policy != REEVE_POLICY_PASS);
    counters->requests[decision->id.policy]++;
    counters->forwarded += decision->context.forwarded;
    encounter->filter->has_news = true;

    decision->withheld = decision->action != REEVE_ACTION_PROCEED;
    decision->applied = decision->observing ? REEVE_POLICY_PASS : decision->id.policy;
    if (decision->observing) {
        decision->action = REEVE_ACTION_PROCEED;
        decision->bytes_per_second = 0;
        decision->delay = 0;
    }
    if (decision->action == REEVE_ACTION_CHECK) {
        issue_challenge(encounter);
        decision->tests_cookies = reeve_encounter_is_in_fleet(encounter);
        reeve_visit_count(visit, REEVE_SIGN_CHECKS, 1);
        if (decision->id.reason == REEVE_REASON_RESEMBLES) {
            visit->checked_at = reeve_second_of(encounter->now);
            reeve_encounter_echo_check(encounter);
        }
        counters->checks++;
    }
    if (decision->action != REEVE_ACTION_PROCEED) {
        decision->judged = false;
        reeve_visit_count(visit, REEVE_SIGN_REFUSED, 1);
        counters->refused++;
    }
    if (!decision->judged) {
        reeve_encounter_report(encounter, false);
    }
}

void reeve_filter_decide(reeve_filter *filter, const reeve_request *request, reeve_time now,
                         reeve_decision *decision)
{
    memset(decision, 0, sizeof *decision);
    decision->id.time = now;
    reeve_request_read(request, &filter->model.keys.tables, &filter->shapes, &decision->context,
                       &decision->reading);
    const reeve_site_mode *mode = reeve_model_find_mode(&filter->model, decision->context.site);
    decision->observing =
        request->observe || (mode ? mode->observe : filter->model.rules.settings.observe);

    reeve_encounter encounter = {filter, request, decision, NULL, now};
    reeve_encounter_identify(&encounter);
    if (reeve_span_starts(request->path, REEVE_SPAN(REEVE_OWN_PATHS))) {
        reeve_encounter_serve_own_path(&encounter);
        return;
    }
    choose_policy(&encounter);
    carry_out(&encounter);
}

/* One request in the filter's hands: what the parts of the filter pass among themselves. */
#pragma once

#include "filter/budget.h"
#include "filter/filter.h"
#include "filter/sort.h"

typedef struct {
    reeve_filter *filter;
    const reeve_request *request;
    reeve_decision *decision;
    reeve_visit *visit;
    reeve_time now;
} reeve_encounter;

/* Mixed into a key to tell apart the things that are kept about one subject. */
typedef enum {
    REEVE_FACET_INDUCED = 1,
    REEVE_FACET_ABUSED_CLEARANCE,
    REEVE_FACET_ASKS_FOR_CREDENTIALS,
    REEVE_FACET_ANONYMOUS_COOKIE,
    REEVE_FACET_GRANT,
    REEVE_FACET_SHARED,
    REEVE_FACET_PATIENT,
    REEVE_FACET_WAITING,
    REEVE_FACET_SOLVING,
    REEVE_FACET_ORPHANS,
    REEVE_FACET_UNFAMILIAR /* one for each trait from here on */
} reeve_facet;

static inline uint64_t reeve_encounter_hash(const reeve_encounter *encounter, reeve_span text)
{
    return reeve_hash_mix(encounter->decision->site_key,
                          reeve_hash_span(&encounter->filter->model.keys.tables, text));
}

/* Of the mark that says when an address last opened a page. */
static inline uint64_t reeve_reading_key(uint64_t address_key, uint32_t target)
{
    return reeve_hash_mix(address_key, (uint64_t)target << 32);
}

static inline reeve_traits reeve_encounter_traits(const reeve_encounter *encounter)
{
    reeve_filter *filter = encounter->filter;
    return reeve_context_traits(&encounter->decision->context, &filter->model.keys.tables,
                                &filter->agents);
}

static inline reeve_signer reeve_encounter_signer(const reeve_encounter *encounter)
{
    const reeve_model *model = &encounter->filter->model;
    return (reeve_signer){&model->keys.signing, encounter->decision->site_key,
                          model->fleet.nodes > 0 ? model->fleet.also_accepted : NULL};
}

static inline bool reeve_encounter_is_in_fleet(const reeve_encounter *encounter)
{
    return encounter->filter->model.fleet.nodes > 1;
}

/* Spends one unit of this node's part of a budget. */
static inline bool reeve_encounter_draw(const reeve_encounter *encounter, uint64_t key,
                                        const reeve_budget_terms *terms, unsigned tries)
{
    reeve_budget_terms part = reeve_budget_divide(terms, encounter->filter->model.fleet.nodes);
    return reeve_budget_take(&encounter->filter->budgets, key, &part, tries, encounter->now);
}

static inline void reeve_encounter_choose(const reeve_encounter *encounter, reeve_policy policy,
                                          reeve_reason reason)
{
    encounter->decision->id.policy = policy;
    encounter->decision->id.reason = reason;
}

static inline bool reeve_encounter_is_fetch_of_page(const reeve_encounter *encounter)
{
    return encounter->decision->context.kind == REEVE_KIND_FETCH &&
           reeve_visit_has_page(encounter->visit, encounter->now);
}

static inline bool reeve_encounter_asks_again(const reeve_encounter *encounter)
{
    return reeve_visit_remembers(encounter->visit, encounter->decision->context.target);
}

/* identity.c: who is asking. */
void reeve_encounter_identify(reeve_encounter *encounter);
reeve_visit *reeve_filter_claim_visit(reeve_filter *filter, uint64_t key, reeve_time now);
reeve_conduct_scopes reeve_encounter_scopes(const reeve_encounter *encounter);
bool reeve_encounter_is_confirmed(const reeve_encounter *encounter);
bool reeve_encounter_has_record(const reeve_encounter *encounter, reeve_time before);

/* members.c */
void reeve_encounter_recognise_member(const reeve_encounter *encounter);
void reeve_encounter_note_cookies(const reeve_encounter *encounter, const reeve_response *response);

/* preload.c: starts loading the entries of the decision's keys. */
void reeve_encounter_preload(const reeve_encounter *encounter);

/* credentials.c: trust is how much of the usual weight the visit's conduct carries. */
float reeve_encounter_trust(const reeve_encounter *encounter, reeve_sort sort);
void reeve_filter_note_challenge(reeve_filter *filter, uint64_t site_key, reeve_time now);
void reeve_encounter_note_credentials(const reeve_encounter *encounter, unsigned status);

/* blocking.c: the visit's and its address's own conduct. True if that settles the request. */
bool reeve_encounter_apply_conduct(const reeve_encounter *encounter);
void reeve_encounter_charge_apart(const reeve_encounter *encounter, reeve_strain strain,
                                  float to_visit, float to_address);

static inline void reeve_encounter_charge(const reeve_encounter *encounter, reeve_strain strain,
                                          float amount)
{
    reeve_encounter_charge_apart(encounter, strain, amount, amount);
}

/* misses.c: true if the answer was a miss, by its status or because every path gets it. */
bool reeve_encounter_note_if_miss(const reeve_encounter *encounter, const reeve_response *response,
                                  reeve_sort sort, bool repeated, float trust);
void reeve_encounter_forgive_misses(const reeve_encounter *encounter, reeve_sort sort);

/* writes.c: for a write that could be a guess or spam. */
void reeve_encounter_charge_write(const reeve_encounter *encounter, reeve_sort sort, bool repeated);

/* pace.c: the second is true if that address had read the page lately. */
void reeve_encounter_charge_pace(const reeve_encounter *encounter, reeve_sort sort, bool repeated,
                                 float trust);
bool reeve_filter_note_reading(reeve_filter *filter, uint64_t address_key, uint32_t target,
                               reeve_time now);

/* overrides.c: true if the operator or a standard settles the request, which is then not judged. */
bool reeve_encounter_apply_overrides(const reeve_encounter *encounter);

/* kind_rules.c: the operator's word on a kind of visitor. True if that settles the request. */
bool reeve_encounter_apply_kind_rules(const reeve_encounter *encounter);

/* gate.c: what other visits have done. */
void reeve_encounter_apply_model(const reeve_encounter *encounter);

/* scanners.c: the first is true for a visit that a wary cohort need not wait for any longer. */
bool reeve_encounter_looks_like_scanner(const reeve_encounter *encounter,
                                        const reeve_model_cohort *cohort);
bool reeve_encounter_may_yet_find_something(const reeve_encounter *encounter,
                                            const reeve_model_cohort *cohort);

/* rationing.c: the first two are true if they let the request through. */
bool reeve_encounter_continue_admission(const reeve_encounter *encounter,
                                        const reeve_model_cohort *cohort);
bool reeve_encounter_spare_if_different(const reeve_encounter *encounter,
                                        const reeve_model_cohort *cohort,
                                        const reeve_traits *traits);
void reeve_encounter_enforce(const reeve_encounter *encounter, const reeve_model_cohort *cohort);

/* beacon.c: true if the page should carry the offer. */
bool reeve_encounter_offer_beacon(const reeve_encounter *encounter, const reeve_response *response);

/* endpoints.c: the filter's own URLs. */
void reeve_encounter_serve_own_path(reeve_encounter *encounter);
void reeve_filter_put_on_probation(reeve_filter *filter, uint64_t key, reeve_visit *visit,
                                   reeve_time now);

/* echo.c: none of these does anything on a single node. */
void reeve_encounter_echo(const reeve_encounter *encounter, uint64_t key, const reeve_visit *visit);
void reeve_encounter_echo_check(const reeve_encounter *encounter);
void reeve_filter_flush_echoes(reeve_filter *filter);

/* For what the client's very next request depends on: it also delays this one. */
void reeve_encounter_echo_ahead(const reeve_encounter *encounter, uint64_t key,
                                const reeve_visit *visit);

/* Allows for what a new visit may just have done on another node, whose echo has not come yet. */
void reeve_encounter_expect_echo(const reeve_encounter *encounter);

/* reporting.c: reports what the visit has gathered, now if `urgent` and otherwise now and then. */
void reeve_encounter_report(const reeve_encounter *encounter, bool urgent);

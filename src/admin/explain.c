#include "admin/explain.h"

#include "admin/portrait.h"
#include "store/kind_overrides.h"
#include "store/outcomes.h"
#include "store/overrides.h"
#include "system/clock.h"
#include "system/json.h"

/* An id holds 32 bits of its visit, so a match far from its time may be somebody else's. */
#define SAME_VISIT_WITHIN REEVE_HOUR

enum {
    VISITS_SHOWN = 20
};

#define TEXT(object, key) reeve_json_get_text(object, key)
#define SAY(...) json_array_append_new(sentences, json_sprintf(__VA_ARGS__))

/* What is known of the subject. The explanation takes over the three references. */
typedef struct {
    json_t *visits, *overrides;
    json_t *decision;    /* may be NULL */
    const json_t *visit; /* the one of `visits` that is told of, if there are any */
} account;

static json_t *decision_json(const reeve_decision_id *id, const char *policy)
{
    char time[REEVE_TIME_TEXT_SIZE];
    return json_pack("{ss ss ss ss ss}", "time", reeve_clock_format(id->time, time), "policy",
                     policy, "reason", reeve_reason_name(id->reason), "cause",
                     reeve_reason_cause(id->reason), "remedy", reeve_reason_remedy(id->reason));
}

static bool agree_on(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool is_same_client(const json_t *a, const json_t *b)
{
    return agree_on(a, b, "address") && agree_on(a, b, "agent") && agree_on(a, b, "site");
}

static void say_request(json_t *sentences, const char *opening, const json_t *visit)
{
    const char *site = TEXT(visit, "site");
    SAY("%s %s, %s sent %s %s to %s as \"%s\", and was judged %s.", opening, TEXT(visit, "time"),
        TEXT(visit, "address"), TEXT(visit, "method"), TEXT(visit, "path"),
        *site ? site : "the default site", TEXT(visit, "agent"), TEXT(visit, "verdict"));
}

/* A neighbour at the same address must not be blamed, so only this client's signs are summed. */
static void say_evidence(json_t *sentences, const account *known)
{
    reeve_tally sum = {0};
    for (size_t i = 0; i < json_array_size(known->visits); i++) {
        const json_t *visit = json_array_get(known->visits, i);
        for (reeve_sign sign = 0; sign < REEVE_SIGNS && is_same_client(visit, known->visit);
             sign++) {
            sum.counts[sign] += (uint32_t)reeve_json_get_integer(json_object_get(visit, "signs"),
                                                                 reeve_sign_name(sign));
        }
    }
    json_t *evidence = reeve_portrait_evidence(&sum);
    json_t *line = json_string("");
    for (size_t i = 0; i < json_array_size(evidence); i++) {
        json_t *longer = json_sprintf("%s%s ", json_string_value(line),
                                      json_string_value(json_array_get(evidence, i)));
        json_decref(line);
        line = longer;
    }
    SAY("%sIts kind of visitor is %s.", json_string_value(line),
        TEXT(known->visit, "visitor_kind"));
    json_decref(line);
    json_decref(evidence);
}

static void say_decision(json_t *sentences, const account *known)
{
    const json_t *decision = known->decision;
    SAY("At %s the policy was %s. %s", TEXT(decision, "time"), TEXT(decision, "policy"),
        TEXT(decision, "cause"));
    if (strcmp(TEXT(known->visit, "policy"), TEXT(known->visit, "applied")) != 0) {
        SAY("The site was only observed, so the visit passed all the same.");
    }
    SAY("%s", TEXT(decision, "remedy"));
    if (known->visit && json_array_size(known->overrides) == 0 &&
        strcmp(TEXT(decision, "reason"), reeve_reason_name(REEVE_REASON_DENIED)) == 0) {
        SAY("No order denies it now: that has ended, or the config's `deny` names it.");
    }
}

static void say_overrides(json_t *sentences, const json_t *overrides)
{
    for (size_t i = 0; i < REEVE_MIN(json_array_size(overrides), VISITS_SHOWN); i++) {
        const json_t *override = json_array_get(overrides, i);
        const char *site = TEXT(override, "site");
        const char *expires = TEXT(override, "expires");
        SAY("An order to %s %s on %s holds from %s until %s.", TEXT(override, "effect"),
            TEXT(override, "subject"), *site ? site : "every site", TEXT(override, "time"),
            *expires ? expires : "you undo it");
    }
}

static json_t *explanation(const account *known)
{
    json_t *sentences = json_array();
    if (known->visit) {
        say_request(sentences, "At", known->visit);
        say_evidence(sentences, known);
    } else {
        SAY("No visit of it is stored. A visit is stored some seconds after it starts, "
            "only a sample is kept of a flood, and all expire.");
    }
    if (known->decision) {
        say_decision(sentences, known);
    }
    const json_t *latest = json_array_get(known->visits, 0);
    if (latest != known->visit) {
        say_request(sentences, "Since then, at", latest);
    }
    say_overrides(sentences, known->overrides);
    return json_pack("{so so? so so}", "sentences", sentences, "decision", known->decision,
                     "overrides", known->overrides, "visits", known->visits);
}

/* The latest visit for which `key` is, or is not, `value`; failing that, the latest. */
static const json_t *find_visit(const json_t *visits, const char *key, bool is, const char *value)
{
    for (size_t i = 0; i < json_array_size(visits); i++) {
        if ((strcmp(TEXT(json_array_get(visits, i), key), value) == 0) == is) {
            return json_array_get(visits, i);
        }
    }
    return json_array_get(visits, 0);
}

/* Those for the network, if there is one, and those for the visit's kind or agent. */
static json_t *find_overrides(reeve_db *db, const reeve_network *network, const json_t *visit,
                              const char *site, reeve_time now)
{
    reeve_override_filter overlapping = {.site = site, .touching = network};
    reeve_override_filter kinds = {.site = TEXT(visit, "site"), .only_kinds = true};
    json_t *found = network ? reeve_overrides_json(db, overlapping, now) : json_array();
    json_t *all = visit ? reeve_overrides_json(db, kinds, now) : NULL;
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *override = json_array_get(all, i);
        const char *subject = TEXT(override, "subject");
        reeve_kind_rule rule = {0};
        if ((!*TEXT(override, "site") || agree_on(override, visit, "site")) &&
            reeve_kind_subject_parse(subject, &rule) &&
            (rule.agent[0] ? strcasestr(TEXT(visit, "agent"), rule.agent) != NULL
                           : strcmp(TEXT(visit, "visitor_kind"), subject) == 0)) {
            json_array_append(found, override);
        }
    }
    json_decref(all);
    return found;
}

static json_t *explain_id(reeve_db *db, const reeve_decision_id *id, reeve_time now)
{
    reeve_outcome_filter filter = {.visit = &id->visit,
                                   .since = id->time - SAME_VISIT_WITHIN,
                                   .until = id->time + SAME_VISIT_WITHIN,
                                   .limit = VISITS_SHOWN};
    account known = {.visits = db ? reeve_outcomes_json(db, &filter) : json_array()};
    known.visit = find_visit(known.visits, "reason", true, reeve_reason_name(id->reason));
    /* Only the store has the name of a policy of the operator's. */
    known.decision = decision_json(id, id->policy >= REEVE_POLICY_OWN && known.visit
                                           ? TEXT(known.visit, "policy")
                                           : reeve_policy_name(id->policy));
    reeve_network address;
    bool has_address = reeve_network_parse(reeve_span_of(TEXT(known.visit, "address")), &address);
    known.overrides = find_overrides(db, has_address ? &address : NULL, known.visit,
                                     TEXT(known.visit, "site"), now);
    return explanation(&known);
}

/* The latest restricted visit is what an operator asks about. */
static json_t *explain_visitors(reeve_db *db, reeve_outcome_filter filter, reeve_time now)
{
    const reeve_network *network = filter.network;
    reeve_network subscriber;
    if (network) {
        /* An IPv6 address answers for its whole /64. */
        subscriber = reeve_address_subscriber(&network->address);
        filter.network = subscriber.bits < network->bits ? &subscriber : network;
    }
    filter.limit = VISITS_SHOWN;
    account known = {.visits = reeve_outcomes_json(db, &filter)};
    known.visit = find_visit(known.visits, "policy", false, "pass");
    reeve_decision_id id;
    if (reeve_decision_id_parse(reeve_span_of(TEXT(known.visit, "id")), &id)) {
        known.decision = decision_json(&id, TEXT(known.visit, "policy"));
    }
    known.overrides = find_overrides(db, network, known.visit, filter.site, now);
    return explanation(&known);
}

json_t *reeve_explain(reeve_db *db, const char *subject, const char *site, reeve_time now,
                      reeve_error *error)
{
    reeve_span text = reeve_span_trim(reeve_span_of(subject));
    reeve_decision_id id;
    reeve_network network;
    reeve_kind_rule kind = {0};
    reeve_outcome_filter filter = {.site = site};
    if (reeve_decision_id_parse(text, &id)) {
        json_t *result = explain_id(db, &id, now);
        return db ? reeve_db_finish_with(db, result, error) : result;
    }
    if (reeve_network_parse(text, &network)) {
        filter.network = &network;
    } else if (reeve_kind_subject_parse(subject, &kind) && kind.kind_id) {
        filter.kind_id = kind.kind_id;
    } else {
        reeve_error_set(error,
                        "'%.100s' is neither a decision id nor an address or kind:ID; check it for "
                        "a slip, since an id has %d letters and digits",
                        subject, REEVE_DECISION_ID_LENGTH);
        return NULL;
    }
    return db ? reeve_db_finish_with(db, explain_visitors(db, filter, now), error) : NULL;
}

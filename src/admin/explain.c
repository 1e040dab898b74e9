#include "admin/explain.h"

#include <stdio.h>

#include "daemon/clock.h"
#include "store/json.h"
#include "store/outcomes.h"
#include "store/overrides.h"

/* An id holds 32 bits of its visit, so a match far from its time may be somebody else's. */
#define SAME_VISIT_WITHIN REEVE_HOUR

enum {
    VISITS_SHOWN = 20
};

#define SAY(sentences, ...) json_array_append_new(sentences, json_sprintf(__VA_ARGS__))

static json_t *decision_json(const reeve_decision_id *id, const char *policy)
{
    char time[REEVE_TIME_TEXT_SIZE];
    return json_pack("{ss ss ss ss ss}", "time", reeve_clock_format(id->time, time), "policy",
                     policy, "reason", reeve_reason_name(id->reason), "cause",
                     reeve_reason_cause(id->reason), "remedy", reeve_reason_remedy(id->reason));
}

static void say_decision(json_t *sentences, const json_t *decision)
{
    SAY(sentences, "At %s the policy was %s. %s", reeve_json_get_text(decision, "time"),
        reeve_json_get_text(decision, "policy"), reeve_json_get_text(decision, "cause"));
    SAY(sentences, "%s", reeve_json_get_text(decision, "remedy"));
}

static void say_signs(json_t *sentences, const json_t *visits)
{
    char list[REEVE_SIGNS * 96] = "";
    size_t length = 0;
    for (reeve_sign sign = 0; sign < REEVE_SIGNS; sign++) {
        long long sum = 0;
        for (size_t i = 0; i < json_array_size(visits); i++) {
            const json_t *signs = json_object_get(json_array_get(visits, i), "signs");
            sum += reeve_json_get_integer(signs, reeve_sign_name(sign));
        }
        if (sum > 0 && length < sizeof list) {
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%s: %lld",
                                       length ? "; " : "", reeve_sign_meaning(sign), sum);
        }
    }
    if (length > 0) {
        SAY(sentences, "%s: %s.",
            json_array_size(visits) < VISITS_SHOWN ? "Seen in all" : "Seen lately", list);
    }
}

static void say_visits(json_t *sentences, const json_t *visits)
{
    const json_t *latest = json_array_get(visits, 0);
    if (!latest) {
        SAY(sentences, "No visit of it is stored. A visit is stored some seconds after it starts, "
                       "only a sample is kept of a flood, and all expire.");
        return;
    }
    const char *site = reeve_json_get_text(latest, "site");
    SAY(sentences, "At %s, %s sent %s %s to %s as \"%s\", and was judged %s.",
        reeve_json_get_text(latest, "time"), reeve_json_get_text(latest, "address"),
        reeve_json_get_text(latest, "method"), reeve_json_get_text(latest, "path"),
        *site ? site : "the default site", reeve_json_get_text(latest, "agent"),
        reeve_json_get_text(latest, "verdict"));
    say_signs(sentences, visits);
}

static void say_overrides(json_t *sentences, const json_t *overrides)
{
    for (size_t i = 0; i < REEVE_MIN(json_array_size(overrides), VISITS_SHOWN); i++) {
        const json_t *override = json_array_get(overrides, i);
        const char *site = reeve_json_get_text(override, "site");
        const char *expires = reeve_json_get_text(override, "expires");
        SAY(sentences, "An order to %s %s on %s holds from %s until %s.",
            reeve_json_get_text(override, "effect"), reeve_json_get_text(override, "subject"),
            *site ? site : "every site", reeve_json_get_text(override, "time"),
            *expires ? expires : "you undo it");
    }
}

/* The latest restricted visit is what an operator asks about; failing that, the latest. */
static const json_t *most_telling(const json_t *visits)
{
    for (size_t i = 0; i < json_array_size(visits); i++) {
        if (strcmp(reeve_json_get_text(json_array_get(visits, i), "policy"), "pass") != 0) {
            return json_array_get(visits, i);
        }
    }
    return json_array_get(visits, 0);
}

/* Consumes its arguments, of which `decision` may be NULL. */
static json_t *explanation(json_t *decision, json_t *visits, json_t *overrides)
{
    json_t *sentences = json_array();
    say_visits(sentences, visits);
    if (decision) {
        say_decision(sentences, decision);
    }
    const json_t *visit = most_telling(visits);
    if (!json_equal(json_object_get(visit, "policy"), json_object_get(visit, "applied")) && visit) {
        SAY(sentences, "The site was only observed, so the visit passed all the same.");
    }
    say_overrides(sentences, overrides);
    return json_pack("{so so? so so}", "sentences", sentences, "decision", decision, "overrides",
                     overrides, "visits", visits);
}

static json_t *explain_id(reeve_db *db, const reeve_decision_id *id, reeve_time now)
{
    reeve_outcome_filter filter = {.visit = &id->visit,
                                   .since = id->time - SAME_VISIT_WITHIN,
                                   .until = id->time + SAME_VISIT_WITHIN,
                                   .limit = VISITS_SHOWN};
    json_t *visits = db ? reeve_outcomes_json(db, &filter) : json_array();
    const json_t *latest = json_array_get(visits, 0);
    reeve_network address;
    json_t *overrides =
        reeve_network_parse(reeve_span_of(reeve_json_get_text(latest, "address")), &address)
            ? reeve_overrides_json(db, &address, reeve_json_get_text(latest, "site"), now)
            : json_array();
    return explanation(decision_json(id, reeve_policy_name(id->policy)), visits, overrides);
}

static json_t *explain_network(reeve_db *db, const reeve_network *network, const char *site,
                               reeve_time now)
{
    /* An IPv6 address answers for its whole /64. */
    reeve_network subscriber = reeve_address_subscriber(&network->address);
    reeve_outcome_filter filter = {.network =
                                       subscriber.bits < network->bits ? &subscriber : network,
                                   .site = site,
                                   .limit = VISITS_SHOWN};
    json_t *visits = reeve_outcomes_json(db, &filter);
    const json_t *visit = most_telling(visits);
    reeve_decision_id id;
    json_t *decision = reeve_decision_id_parse(reeve_span_of(reeve_json_get_text(visit, "id")), &id)
                           ? decision_json(&id, reeve_json_get_text(visit, "policy"))
                           : NULL;
    return explanation(decision, visits, reeve_overrides_json(db, network, site, now));
}

json_t *reeve_explain(reeve_db *db, const char *subject, const char *site, reeve_time now,
                      reeve_error *error)
{
    reeve_span text = reeve_span_trim(reeve_span_of(subject));
    reeve_decision_id id;
    reeve_network network;
    if (reeve_decision_id_parse(text, &id)) {
        json_t *result = explain_id(db, &id, now);
        return db ? reeve_db_finish_with(db, result, error) : result;
    }
    if (!reeve_network_parse(text, &network)) {
        reeve_error_set(error,
                        "'%.100s' is neither a decision id nor an address; check it for a slip, "
                        "since an id has %d letters and digits",
                        subject, REEVE_DECISION_ID_LENGTH);
        return NULL;
    }
    return db ? reeve_db_finish_with(db, explain_network(db, &network, site, now), error) : NULL;
}

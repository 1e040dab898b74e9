/* When to ask a browser, by a Link header, to show that it is one. */
#include "filter/encounter.h"

/* The beacon is an image from the site itself, which a content security policy may forbid. */
static bool may_load_beacon(const reeve_response *response)
{
    for (size_t i = 0; i < response->header_count; i++) {
        if (!reeve_span_starts_caseless(response->headers[i].name,
                                        REEVE_SPAN("content-security-policy"))) {
            continue;
        }
        reeve_span rule = {0};
        for (reeve_span rest = response->headers[i].value; rest.length > 0;) {
            reeve_span directive = reeve_span_trim(reeve_span_cut(&rest, ';'));
            if (reeve_span_starts_caseless(directive, REEVE_SPAN("sandbox"))) {
                return false;
            }
            if (reeve_span_starts_caseless(directive, REEVE_SPAN("img-src")) ||
                (rule.length == 0 &&
                 reeve_span_starts_caseless(directive, REEVE_SPAN("default-src")))) {
                rule = directive;
            }
        }
        if (rule.length > 0 && !reeve_span_contains(rule, REEVE_SPAN("'self'"))) {
            return false;
        }
    }
    return true;
}

/* A browser that has fetched it is asked again now and then, in case it was only pretending. */
bool reeve_encounter_offer_beacon(const reeve_encounter *encounter, const reeve_response *response)
{
    reeve_visit *visit = encounter->visit;
    bool due = !visit->fetched_beacon || encounter->decision->tests_beacon ||
               (!encounter->decision->cleared &&
                reeve_random_below(&encounter->filter->random, REEVE_PAGES_PER_BEACON) == 0);
    if (!due || !encounter->filter->model.rules.settings.beacon || !may_load_beacon(response)) {
        return false;
    }
    reeve_visit_offer_beacon(visit);
    encounter->decision->deeds.flags |= REEVE_ECHO_BEACON_OFFERED;
    reeve_visit_count(visit, REEVE_SIGN_BEACONS_OFFERED, 1);
    return true;
}

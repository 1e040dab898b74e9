#include "admin/portrait.h"

#define COUNT(sign) (sum->counts[REEVE_SIGN_##sign])
#define SAY(...) json_array_append_new(sentences, json_sprintf(__VA_ARGS__))

enum {
    CHECKS_TO_TELL = 5,  /* fewer that go unanswered may be people who left */
    MISSES_TO_TELL = 10, /* fewer may be broken links */
};

static uint32_t passed_checks(const reeve_tally *sum)
{
    return COUNT(SOLVED) + COUNT(WAITED);
}

static const char *habit_of(const reeve_tally *sum)
{
    uint32_t served = COUNT(REQUESTS) - REEVE_MIN(COUNT(REFUSED), COUNT(REQUESTS));
    if (COUNT(MISSES) >= MISSES_TO_TELL && COUNT(MISSES) > served / 2) {
        return "hunt for missing pages";
    }
    return COUNT(BLIND_WRITES) > served / 2 ? "send guesses or spam" : NULL;
}

json_t *reeve_portrait_name(const reeve_context *context, const reeve_tally *sum)
{
    static const char *const doings[REEVE_KINDS] = {[REEVE_KIND_NAVIGATION] = "open pages",
                                                    [REEVE_KIND_FORM] = "send forms",
                                                    [REEVE_KIND_FETCH] = "load parts of a page",
                                                    [REEVE_KIND_SAVE] = "save from within a page",
                                                    [REEVE_KIND_READ] = "read",
                                                    [REEVE_KIND_WRITE] = "write"};
    const char *doing = habit_of(sum) ? habit_of(sum) : doings[context->kind];
    if (!reeve_kind_is_browser(context->kind)) {
        return json_sprintf("Programs that %s%s", doing,
                            context->fit & REEVE_FIT_NAME ? " under a browser's name" : "");
    }
    if (COUNT(CHECKS) >= CHECKS_TO_TELL && passed_checks(sum) < COUNT(CHECKS) / 2) {
        return json_string("Supposed browsers that fail the check");
    }
    return json_sprintf("Browsers that %s", doing);
}

json_t *reeve_portrait_evidence(const reeve_tally *sum)
{
    const struct {
        uint32_t part, whole;
        const char *thing, *fate;
        bool tells_when_none;
    } shares[] = {{passed_checks(sum), COUNT(CHECKS), "check", "passed", true},
                  {COUNT(BEACONS_FETCHED), COUNT(BEACONS_OFFERED), "first page",
                   "loaded as by a real browser", true},
                  {COUNT(MISSES), COUNT(REQUESTS), "request", "for missing pages", false},
                  {COUNT(BLIND_WRITES), COUNT(WRITES), "write", "like guesses or spam", false},
                  {COUNT(REFUSED), COUNT(REQUESTS), "request", "refused", false}};
    json_t *sentences = json_array();
    for (size_t i = 0; i < REEVE_COUNT(shares); i++) {
        uint32_t whole = shares[i].whole;
        uint32_t part = REEVE_MIN(shares[i].part, whole);
        if (whole > 0 && (part > 0 || shares[i].tells_when_none)) {
            SAY("%u of %u %s%s %s %s.", part, whole, shares[i].thing, whole == 1 ? "" : "s",
                part == 1 || whole == 1 ? "was" : "were", shares[i].fate);
        }
    }
    if (COUNT(OFFENCES) > 0) {
        SAY("Misconduct earned %u block%s.", COUNT(OFFENCES), COUNT(OFFENCES) == 1 ? "" : "s");
    }
    if (json_array_size(sentences) == 0) {
        SAY("No request went wrong or was refused.");
    }
    return sentences;
}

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
    json_t *sentences = json_array();
    SAY("Requests: %u, of which %u refused.", COUNT(REQUESTS), COUNT(REFUSED));
    if (COUNT(CHECKS) > 0) {
        SAY("Checks passed: %u of %u.", REEVE_MIN(passed_checks(sum), COUNT(CHECKS)),
            COUNT(CHECKS));
    }
    if (COUNT(BEACONS_OFFERED) > 0) {
        SAY("First pages loaded as a real browser does: %u of %u.",
            REEVE_MIN(COUNT(BEACONS_FETCHED), COUNT(BEACONS_OFFERED)), COUNT(BEACONS_OFFERED));
    }
    const struct {
        const char *what;
        uint32_t count;
    } faults[] = {{"Missing pages asked for", COUNT(MISSES)},
                  {"Writes like guesses or spam", COUNT(BLIND_WRITES)},
                  {"Blocks earned by their own conduct", COUNT(OFFENCES)}};
    for (size_t i = 0; i < REEVE_COUNT(faults); i++) {
        if (faults[i].count > 0) {
            SAY("%s: %u.", faults[i].what, faults[i].count);
        }
    }
    return sentences;
}

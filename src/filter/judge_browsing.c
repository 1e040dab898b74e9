/* Judges a visit that claims to be a browser, by its checks and by what it fetched unasked. */
#include "filter/judges.h"
#include "filter/visit.h"

/* In the units of the gauges, whose thresholds are in gauges.h. */
static const struct {
    float failed_check, passed_check, passed_late, doubt_max, confirmed_browser;
} amounts = {.failed_check = 15,
             .passed_check = -5,
             .passed_late = -20,
             .doubt_max = 8,
             .confirmed_browser = -2};

/* What becomes of a page's doubt where no beacon was offered, and if others just read it. */
static const struct {
    float without_beacon, popular_page;
} doubt_factors = {.without_beacon = 0.35F, .popular_page = 0.25F};

/* Each failure buys more checks, so they multiply only where over a third fail. */
static const float checks_per_failure = 3;
static const float failure_without_beacon = 0.4F;
static const float checks_per_newcomer = 1.0F / 500;
static const float checks_per_later_page = 1.0F / 1000;

static void judge_passed_check(const reeve_episode *episode, reeve_judgement *judgement)
{
    bool beacon = REEVE_SEEN(BEACONS_FETCHED) > 0;
    bool credible = beacon || REEVE_SEEN(BEACONS_OFFERED) == 0 ||
                    (REEVE_SEEN(SOLVED) > 0 && REEVE_SEEN(ASSETS) > 0);
    bool late = REEVE_SEEN(CHECKS) == 0;
    if (credible) {
        judgement->unwanted = reeve_odds.confirmed;
        judgement->gauges[REEVE_GAUGE_HARM] = late ? amounts.passed_late : amounts.passed_check;
        judgement->gauges[REEVE_GAUGE_DOUBT] = beacon ? amounts.passed_late : 0;
        judgement->explained = 1U << (beacon ? REEVE_GAUGE_CROWD : REEVE_GAUGE_DOUBT);
        judgement->checks = late ? -checks_per_failure : -1;
        return;
    }
    /* It passed, but then did nothing that a browser does. */
    judgement->unwanted = reeve_odds.suspect;
    if (!late) {
        judgement->gauges[REEVE_GAUGE_HARM] = amounts.failed_check;
        judgement->checks = checks_per_failure;
    }
}

static float doubt_without_beacon(const reeve_episode *episode,
                                  const reeve_circumstances *circumstances)
{
    return REEVE_MIN(REEVE_SEEN(REQUESTS), amounts.doubt_max) * doubt_factors.without_beacon *
           (circumstances->broad ? 1 : doubt_factors.popular_page);
}

static void judge_unchecked_page(const reeve_episode *episode,
                                 const reeve_circumstances *circumstances,
                                 reeve_judgement *judgement)
{
    const reeve_context *context = &episode->report.context;
    bool resembles = circumstances->alarmed && episode->report.reason != REEVE_REASON_DIFFERS;
    judgement->presumed =
        resembles && (REEVE_SEEN(BEACONS_FETCHED) > 0 || REEVE_SEEN(BEACONS_OFFERED) == 0);
    float pages_spoken_for = context->has_fetched_beacon ? REEVE_PAGES_PER_BEACON : 1;
    judgement->checks =
        context->standing == REEVE_STANDING_NEW ? checks_per_newcomer : checks_per_later_page;
    if (REEVE_SEEN(BEACONS_FETCHED) > 0) {
        judgement->unwanted = circumstances->troubled ? reeve_odds.unknown : reeve_odds.confirmed;
        judgement->unwanted = resembles ? reeve_odds.likely : judgement->unwanted;
        judgement->gauges[REEVE_GAUGE_DOUBT] = amounts.confirmed_browser * pages_spoken_for;
        if (context->standing == REEVE_STANDING_NEW) {
            judgement->gauges[REEVE_GAUGE_CROWD] =
                circumstances->broad ? 1 : doubt_factors.popular_page;
        }
    } else if (REEVE_SEEN(BEACONS_OFFERED) > 0) {
        judgement->unwanted = resembles ? reeve_odds.likely : reeve_odds.suspect;
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            REEVE_MIN(REEVE_SEEN(REQUESTS), amounts.doubt_max) * pages_spoken_for;
    } else {
        bool plausible = REEVE_SEEN(ASSETS) > 0 || context->standing != REEVE_STANDING_NEW;
        judgement->unwanted =
            plausible && !circumstances->troubled ? reeve_odds.plausible : reeve_odds.unknown;
        judgement->unwanted = resembles ? reeve_odds.likely : judgement->unwanted;
        bool tested = context->has_fetched_beacon || context->standing == REEVE_STANDING_CLEARED;
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            tested ? 0 : doubt_without_beacon(episode, circumstances);
    }
}

/* When observing, nobody takes the check, so what the visit did unasked stands in for it. */
static void judge_imagined_check(const reeve_episode *episode,
                                 const reeve_circumstances *circumstances,
                                 reeve_judgement *judgement)
{
    bool browser = REEVE_SEEN(BEACONS_FETCHED) > 0 ||
                   (REEVE_SEEN(BEACONS_OFFERED) == 0 && REEVE_SEEN(ASSETS) > 0);
    /* Without the beacon, a script looks like a person whose browser has the assets already. */
    bool may_be_cached = REEVE_SEEN(BEACONS_OFFERED) == 0;
    float failure = may_be_cached ? failure_without_beacon : 1;
    float absent =
        may_be_cached && !circumstances->alarmed ? reeve_odds.suspect : reeve_odds.likely;
    judgement->unwanted = browser ? reeve_odds.confirmed : absent;
    judgement->gauges[REEVE_GAUGE_HARM] =
        browser ? amounts.passed_late : amounts.failed_check * failure;
    judgement->explained = (browser ? 1U : 0)
                           << (REEVE_SEEN(BEACONS_FETCHED) > 0 ? REEVE_GAUGE_CROWD
                                                               : REEVE_GAUGE_DOUBT);
    judgement->checks = browser ? -1 / failure : checks_per_failure;
}

void reeve_judge_browsing(const reeve_episode *episode, const reeve_circumstances *circumstances,
                          reeve_judgement *judgement)
{
    const reeve_report *report = &episode->report;
    if (reeve_tally_passed_check(&report->tally)) {
        judge_passed_check(episode, judgement);
    } else if (REEVE_SEEN(QUEUED) > 0) {
        judgement->unwanted = reeve_odds.suspect;
    } else if (REEVE_SEEN(CHECKS) > 0) {
        judgement->unwanted = reeve_odds.certain;
        judgement->gauges[REEVE_GAUGE_HARM] = amounts.failed_check;
        judgement->checks = checks_per_failure;
    } else if (report->policy == REEVE_POLICY_CHECK && report->applied == REEVE_POLICY_PASS) {
        judge_imagined_check(episode, circumstances, judgement);
    } else if (REEVE_SEEN(PAGES) > 0) {
        judge_unchecked_page(episode, circumstances, judgement);
    } else if (REEVE_SEEN(BEACONS_FETCHED) + REEVE_SEEN(ASSETS) > 0 ||
               report->context.standing != REEVE_STANDING_NEW) {
        judgement->unwanted = reeve_odds.plausible;
    } else {
        /* A download, a redirect or an error tells little, but a swarm of them is still a swarm. */
        judgement->unwanted = circumstances->alarmed ? reeve_odds.likely : reeve_odds.unknown;
        judgement->gauges[REEVE_GAUGE_DOUBT] = REEVE_SEEN(DATA) + REEVE_SEEN(MISSES) > 0 ? 1 : 0;
    }
    if (report->context.kind == REEVE_KIND_NAVIGATION &&
        report->context.standing == REEVE_STANDING_NEW && circumstances->unheard_of) {
        judgement->gauges[REEVE_GAUGE_SURGE] = 1;
        if (circumstances->surging) {
            judgement->unwanted = REEVE_MAX(judgement->unwanted, reeve_odds.suspect);
        }
    }
}

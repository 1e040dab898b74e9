#include "filter/verdict.h"

#include "filter/trainer.h"
#include "filter/visit.h"

/* The probability that an episode of each sort is unwanted. */
static const struct {
    float confirmed, plausible, unknown, suspect, likely, certain;
} odds = {0.03F, 0.12F, 0.35F, 0.65F, 0.9F, 0.97F};

/* In the units of the gauges, whose thresholds are in cohort.c. */
static const struct {
    float failed_check, passed_check, passed_late, offence;
    float doubt_max, confirmed_browser;
    float breadth_max, page_that_people_read, data, known_data, stored_file;
} amounts = {.failed_check = 15,
             .passed_check = -5,
             .passed_late = -20,
             .offence = 15,
             .doubt_max = 8,
             .confirmed_browser = -2,
             .breadth_max = 3,
             .page_that_people_read = 0.3F,
             .data = 0.5F,
             .known_data = 0.3F,
             .stored_file = 0.25F};

/* What becomes of a page's doubt where no beacon was offered, and for each sign of a person. */
static const struct {
    float without_beacon, popular_page, linked, hurried;
} doubt_factors = {.without_beacon = 0.35F, .popular_page = 0.25F, .linked = 0.25F, .hurried = 2};

/* Each failure buys more checks, so they multiply only where over a third fail. */
static const float checks_per_failure = 3;
static const float checks_per_newcomer = 1.0F / 500;
static const float checks_per_later_page = 1.0F / 1000;

static const float sensitive_path_factor = 3;

/* An answer that takes the site this long counts in full for each such stretch. */
static const float costly_answer_ms = 250;

enum {
    ONE_OFF_REQUESTS = 2,
    PROBING_MISSES = 4
};

#define COUNT(sign) ((float)episode->report.tally.counts[REEVE_SIGN_##sign])

const char *reeve_verdict_name(reeve_verdict verdict)
{
    static const char *const names[] = {"wanted", "unsure", "unwanted"};
    return names[verdict];
}

static float successes_of(const reeve_episode *episode)
{
    return COUNT(PAGES) + COUNT(ASSETS) + COUNT(DATA) + COUNT(FILES);
}

static bool is_probing(const reeve_episode *episode)
{
    bool has_missed = episode->report.context.progress == REEVE_PROGRESS_MISSES;
    return COUNT(MISSES) >= (has_missed ? 1 : PROBING_MISSES) &&
           COUNT(MISSES) > successes_of(episode) - COUNT(ASSETS);
}

static void judge_passed_check(const reeve_episode *episode, reeve_judgement *judgement)
{
    bool beacon = COUNT(BEACONS_FETCHED) > 0;
    bool credible =
        beacon || COUNT(BEACONS_OFFERED) == 0 || (COUNT(SOLVED) > 0 && COUNT(ASSETS) > 0);
    bool late = COUNT(CHECKS) == 0;
    if (credible) {
        judgement->unwanted = odds.confirmed;
        judgement->gauges[REEVE_GAUGE_HARM] = late ? amounts.passed_late : amounts.passed_check;
        judgement->gauges[REEVE_GAUGE_DOUBT] = beacon ? amounts.passed_late : 0;
        judgement->explained = 1U << (beacon ? REEVE_GAUGE_CROWD : REEVE_GAUGE_DOUBT);
        judgement->checks = late ? -checks_per_failure : -1;
        return;
    }
    /* It passed, but then did nothing that a browser does. */
    judgement->unwanted = odds.suspect;
    if (!late) {
        judgement->gauges[REEVE_GAUGE_HARM] = amounts.failed_check;
        judgement->checks = checks_per_failure;
    }
}

static float doubt_without_beacon(const reeve_episode *episode,
                                  const reeve_circumstances *circumstances)
{
    return REEVE_MIN(COUNT(REQUESTS), amounts.doubt_max) * doubt_factors.without_beacon *
           (circumstances->broad ? 1 : doubt_factors.popular_page) *
           (COUNT(LINKED) > 0 ? doubt_factors.linked : 1) *
           (COUNT(HURRIED) > 0 ? doubt_factors.hurried : 1);
}

static void judge_unchecked_page(const reeve_episode *episode,
                                 const reeve_circumstances *circumstances,
                                 reeve_judgement *judgement)
{
    const reeve_context *context = &episode->report.context;
    bool resembles = circumstances->alarmed && episode->report.reason != REEVE_REASON_DIFFERS;
    float pages_spoken_for = context->has_fetched_beacon ? REEVE_PAGES_PER_BEACON : 1;
    judgement->checks =
        context->standing == REEVE_STANDING_NEW ? checks_per_newcomer : checks_per_later_page;
    if (COUNT(BEACONS_FETCHED) > 0) {
        judgement->unwanted = circumstances->troubled ? odds.unknown : odds.confirmed;
        judgement->unwanted = resembles ? odds.likely : judgement->unwanted;
        judgement->gauges[REEVE_GAUGE_DOUBT] = amounts.confirmed_browser * pages_spoken_for;
        if (context->standing == REEVE_STANDING_NEW) {
            judgement->gauges[REEVE_GAUGE_CROWD] =
                circumstances->broad ? 1 : doubt_factors.popular_page;
        }
    } else if (COUNT(BEACONS_OFFERED) > 0) {
        judgement->unwanted = resembles ? odds.likely : odds.suspect;
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            REEVE_MIN(COUNT(REQUESTS), amounts.doubt_max) * pages_spoken_for;
    } else {
        bool plausible =
            COUNT(ASSETS) + COUNT(LINKED) > 0 || context->standing != REEVE_STANDING_NEW;
        judgement->unwanted = plausible && !circumstances->troubled ? odds.plausible : odds.unknown;
        judgement->unwanted = resembles ? odds.likely : judgement->unwanted;
        bool tested = context->has_fetched_beacon || context->standing == REEVE_STANDING_CLEARED;
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            tested ? 0 : doubt_without_beacon(episode, circumstances);
    }
}

/* When observing, nobody takes the check, so what the visit did unasked stands in for it. */
static void judge_imagined_check(const reeve_episode *episode, reeve_judgement *judgement)
{
    bool browser = COUNT(BEACONS_FETCHED) > 0 || (COUNT(BEACONS_OFFERED) == 0 && COUNT(ASSETS) > 0);
    judgement->unwanted = browser ? odds.confirmed : odds.likely;
    judgement->gauges[REEVE_GAUGE_HARM] = browser ? amounts.passed_late : amounts.failed_check;
    judgement->explained = (browser ? 1U : 0)
                           << (COUNT(BEACONS_FETCHED) > 0 ? REEVE_GAUGE_CROWD : REEVE_GAUGE_DOUBT);
    judgement->checks = browser ? -1 : checks_per_failure;
}

static void judge_browsing(const reeve_episode *episode, const reeve_circumstances *circumstances,
                           reeve_judgement *judgement)
{
    const reeve_report *report = &episode->report;
    if (COUNT(SOLVED) + COUNT(WAITED) > 0) {
        judge_passed_check(episode, judgement);
    } else if (COUNT(CHECKS) > 0) {
        judgement->unwanted = odds.certain;
        judgement->gauges[REEVE_GAUGE_HARM] = amounts.failed_check;
        judgement->checks = checks_per_failure;
    } else if (report->policy == REEVE_POLICY_CHECK && report->applied == REEVE_POLICY_PASS) {
        judge_imagined_check(episode, judgement);
    } else if (COUNT(PAGES) > 0) {
        judge_unchecked_page(episode, circumstances, judgement);
    } else if (COUNT(BEACONS_FETCHED) + COUNT(ASSETS) > 0 ||
               report->context.standing != REEVE_STANDING_NEW) {
        judgement->unwanted = odds.plausible;
    } else {
        /* A download, a redirect or an error tells little, but a swarm of them is still a swarm. */
        judgement->unwanted = circumstances->alarmed ? odds.likely : odds.unknown;
        judgement->gauges[REEVE_GAUGE_DOUBT] = COUNT(DATA) + COUNT(MISSES) > 0 ? 1 : 0;
    }
    if (report->context.kind == REEVE_KIND_NAVIGATION &&
        report->context.standing == REEVE_STANDING_NEW && circumstances->unheard_of) {
        judgement->gauges[REEVE_GAUGE_SURGE] = 1;
        if (circumstances->surging) {
            judgement->unwanted = REEVE_MAX(judgement->unwanted, odds.suspect);
        }
    }
}

/* What a client without a check to take costs the site, if many like it each do a little. */
static float breadth_of(const reeve_episode *episode, const reeve_circumstances *circumstances)
{
    const reeve_context *context = &episode->report.context;
    bool newcomer = context->standing == REEVE_STANDING_NEW;
    bool one_off = COUNT(REQUESTS) <= ONE_OFF_REQUESTS && !episode->vouched;
    float breadth =
        COUNT(PAGES) * (circumstances->read_by_people ? amounts.page_that_people_read : 1);
    if (one_off && !context->has_credentials) {
        breadth += COUNT(DATA) * (newcomer ? amounts.data : amounts.known_data);
    }
    if (newcomer && successes_of(episode) == 0) {
        breadth += COUNT(MISSES) > 0 ? amounts.data : 0;
    }
    breadth *= REEVE_MAX(COUNT(ORIGIN_MS) / REEVE_MAX(COUNT(REQUESTS), 1) / costly_answer_ms, 1);
    return circumstances->broad ? REEVE_MIN(breadth, newcomer ? amounts.breadth_max : 1) : 0;
}

static void judge_tool(const reeve_episode *episode, const reeve_circumstances *circumstances,
                       reeve_judgement *judgement)
{
    const reeve_report *report = &episode->report;
    bool newcomer = report->context.standing == REEVE_STANDING_NEW;
    bool one_off = COUNT(REQUESTS) <= ONE_OFF_REQUESTS && !episode->vouched;
    float blind = episode->vouched ? 0 : REEVE_MIN(COUNT(BLIND_WRITES), amounts.breadth_max);
    float harm =
        blind + (reeve_kind_writes(report->context.kind) ? 0 : breadth_of(episode, circumstances));
    judgement->gauges[REEVE_GAUGE_HARM] = harm;
    if (newcomer && one_off && !report->context.has_credentials &&
        !reeve_kind_writes(report->context.kind)) {
        judgement->gauges[REEVE_GAUGE_FLOOD] =
            COUNT(PAGES) + COUNT(DATA) + COUNT(REFUSED) > 0 ? 1 : amounts.stored_file;
    }
    bool keeps_habit = report->context.progress == REEVE_PROGRESS_HABIT &&
                       report->reason == REEVE_REASON_DIFFERS && !newcomer;
    bool suspect = (harm > 0 || judgement->gauges[REEVE_GAUGE_FLOOD] > 0) && !keeps_habit;
    if (COUNT(RETURNED) > 0 && !reeve_kind_is_browser(report->context.kind)) {
        judgement->unwanted = odds.unknown;
    } else if (COUNT(REFUSED) > 0 && COUNT(REFUSED) >= COUNT(REQUESTS)) {
        judgement->unwanted = odds.likely;
    } else if (suspect) {
        bool resembles = circumstances->alarmed && report->reason != REEVE_REASON_DIFFERS;
        judgement->unwanted = resembles ? odds.likely : REEVE_SUSPECT_FROM;
    } else {
        judgement->unwanted = odds.plausible;
        judgement->gauges[REEVE_GAUGE_HARM] =
            newcomer && successes_of(episode) > ONE_OFF_REQUESTS ? -1 : 0;
    }
}

static bool is_own_fault(reeve_reason reason)
{
    return reason == REEVE_REASON_PROBING || reason == REEVE_REASON_PACE ||
           reason == REEVE_REASON_WRITING || reason == REEVE_REASON_SHARED_ADDRESS ||
           reason == REEVE_REASON_DENIED || reason == REEVE_REASON_KIND_DENIED;
}

reeve_judgement reeve_episode_judge(const reeve_episode *episode,
                                    const reeve_circumstances *circumstances)
{
    const reeve_report *report = &episode->report;
    reeve_judgement judgement = {.own_fault = is_own_fault(report->reason)};
    bool vouched_for =
        report->reason == REEVE_REASON_ALLOWED || report->reason == REEVE_REASON_CRAWLER;
    bool follows_page =
        COUNT(ASSETS) + COUNT(BEACONS_FETCHED) + COUNT(SOLVED) + COUNT(WAITED) > 0 ||
        report->context.progress != REEVE_PROGRESS_NONE;
    if (vouched_for || (report->reason == REEVE_REASON_EXEMPT && COUNT(REQUESTS) == 1)) {
        judgement.unwanted = vouched_for ? odds.confirmed : odds.unknown;
    } else if (COUNT(OFFENCES) > 0 || is_probing(episode)) {
        judgement.unwanted = odds.certain;
        judgement.gauges[REEVE_GAUGE_HARM] = COUNT(MISSES) + COUNT(OFFENCES) * amounts.offence;
    } else if (judgement.own_fault) {
        bool neighbour =
            report->reason == REEVE_REASON_SHARED_ADDRESS && COUNT(SOLVED) + COUNT(WAITED) > 0;
        judgement.unwanted = neighbour ? odds.unknown : odds.certain;
    } else if (report->context.kind == REEVE_KIND_NAVIGATION ||
               (report->context.kind == REEVE_KIND_FETCH && follows_page)) {
        judge_browsing(episode, circumstances, &judgement);
    } else {
        judge_tool(episode, circumstances, &judgement);
    }
    for (int gauge = 0; gauge < REEVE_GAUGES && report->context.sensitive; gauge++) {
        judgement.gauges[gauge] *= sensitive_path_factor;
    }
    return judgement;
}

#include "filter/verdict.h"

#include "filter/trainer.h"

/* The probability that an episode of each sort is unwanted. */
static const struct {
    float confirmed, plausible, unknown, suspect, likely, certain;
} odds = {0.03F, 0.12F, 0.35F, 0.65F, 0.9F, 0.97F};

/* In the units of the gauges, whose thresholds are in cohort.c. */
static const struct {
    float failed_check, passed_check, passed_late;
    float doubt_per_visit_max, doubt_without_beacon, confirmed_doubt, deaf_browser_doubt;
    float breadth_max, page_that_people_read, data, known_data, stored_file;
} amounts = {15, -5, -20, 8, 1.5F, -2, -1500, 3, 0.3F, 0.5F, 0.3F, 0.25F};

/* Each failure buys two more checks, so checks multiply only where most fail. */
static const float checks_per_failure = 2;
static const float checks_per_visit = 1.0F / 300;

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
    return COUNT(MISSES) >= PROBING_MISSES && COUNT(MISSES) > successes_of(episode) - COUNT(ASSETS);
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
        /* A real browser that ignores the beacon explains away many others that did. */
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            beacon ? amounts.confirmed_doubt : amounts.deaf_browser_doubt;
        judgement->checks = late ? -checks_per_failure : 0;
        return;
    }
    /* It passed, but then did nothing that a browser does. */
    judgement->unwanted = odds.suspect;
    if (!late) {
        judgement->gauges[REEVE_GAUGE_HARM] = amounts.failed_check;
        judgement->checks = checks_per_failure;
    }
}

static void judge_unchecked_page(const reeve_episode *episode,
                                 const reeve_circumstances *circumstances,
                                 reeve_judgement *judgement)
{
    bool newcomer = episode->report.context.standing == REEVE_STANDING_NEW;
    judgement->checks = newcomer ? checks_per_visit : 0;
    if (COUNT(BEACONS_FETCHED) > 0) {
        judgement->unwanted = odds.confirmed;
        judgement->gauges[REEVE_GAUGE_DOUBT] = amounts.confirmed_doubt;
    } else if (COUNT(BEACONS_OFFERED) > 0) {
        judgement->unwanted = circumstances->alarmed ? odds.likely : odds.suspect;
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            REEVE_MIN(COUNT(REQUESTS), amounts.doubt_per_visit_max);
    } else if (!newcomer) {
        judgement->unwanted = odds.plausible;
    } else {
        judgement->unwanted = COUNT(ASSETS) > 0 ? odds.plausible : odds.unknown;
        if (circumstances->alarmed && episode->report.reason != REEVE_REASON_DIFFERS) {
            judgement->unwanted = odds.likely;
        }
        judgement->gauges[REEVE_GAUGE_DOUBT] = amounts.doubt_without_beacon;
    }
}

/* When observing, nobody takes the check, so what the visit did unasked stands in for it. */
static void judge_imagined_check(const reeve_episode *episode, reeve_judgement *judgement)
{
    bool browser = COUNT(BEACONS_FETCHED) > 0 || (COUNT(BEACONS_OFFERED) == 0 && COUNT(ASSETS) > 0);
    judgement->unwanted = browser ? odds.confirmed : odds.likely;
    judgement->gauges[REEVE_GAUGE_HARM] = browser ? amounts.passed_late : amounts.failed_check;
    judgement->gauges[REEVE_GAUGE_DOUBT] =
        browser && COUNT(BEACONS_OFFERED) == 0 ? amounts.deaf_browser_doubt : 0;
    judgement->checks = browser ? 0 : checks_per_failure;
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
        judgement->gauges[REEVE_GAUGE_DOUBT] =
            COUNT(DATA) + COUNT(MISSES) > 0 && circumstances->broad ? 1 : 0;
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
    bool suspect = harm > 0 || judgement->gauges[REEVE_GAUGE_FLOOD] > 0;
    if (COUNT(REFUSED) > 0 && COUNT(REFUSED) >= COUNT(REQUESTS)) {
        judgement->unwanted = odds.likely;
    } else if (suspect) {
        bool resembles = circumstances->alarmed && report->reason != REEVE_REASON_DIFFERS;
        judgement->unwanted = resembles ? odds.likely : 0.5F;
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
           reason == REEVE_REASON_DENIED;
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
        judgement.gauges[REEVE_GAUGE_HARM] = COUNT(MISSES) + COUNT(OFFENCES) * amounts.failed_check;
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
    return judgement;
}

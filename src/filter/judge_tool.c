#include "filter/judges.h"

/* In the units of the gauges, whose thresholds are in cohort.c. */
static const struct {
    float breadth_max, page_that_people_read, data, known_data, stored_file;
} amounts = {.breadth_max = 3,
             .page_that_people_read = 0.3F,
             .data = 0.5F,
             .known_data = 0.3F,
             .stored_file = 0.25F};

/* An answer that takes the site this long counts in full for each such stretch. */
static const float costly_answer_ms = 250;

enum {
    ONE_OFF_REQUESTS = 2,
    JOB_REQUESTS = 5
};

/* What a client without a check to take costs the site, if many like it each do a little. */
static float breadth_of(const reeve_episode *episode, const reeve_circumstances *circumstances)
{
    const reeve_context *context = &episode->report.context;
    bool newcomer = context->standing == REEVE_STANDING_NEW;
    bool one_off = REEVE_SEEN(REQUESTS) <= ONE_OFF_REQUESTS && !episode->vouched;
    float breadth =
        REEVE_SEEN(PAGES) * (circumstances->read_by_people ? amounts.page_that_people_read : 1);
    if (one_off && !context->credentials_count) {
        breadth += REEVE_SEEN(DATA) * (newcomer ? amounts.data : amounts.known_data);
    }
    /* A site's catch-all redirect passes for data twice before it shows as a miss. */
    if (newcomer && reeve_episode_successes(episode) == REEVE_SEEN(DATA) &&
        REEVE_SEEN(DATA) <= ONE_OFF_REQUESTS) {
        breadth += REEVE_SEEN(MISSES) * amounts.data;
    }
    breadth *=
        REEVE_MAX(REEVE_SEEN(ORIGIN_MS) / REEVE_MAX(REEVE_SEEN(REQUESTS), 1) / costly_answer_ms, 1);
    return circumstances->broad ? REEVE_MIN(breadth, newcomer ? amounts.breadth_max : 1) : 0;
}

/* A "not modified" shows a client that was here before, and an accepted write is a webhook's job.
 */
static float flood_of(const reeve_episode *episode)
{
    if (REEVE_SEEN(PAGES) + REEVE_SEEN(DATA) + REEVE_SEEN(MISSES) + REEVE_SEEN(REFUSED) > 0 ||
        REEVE_SEEN(ORIGIN_MS) > 4 * costly_answer_ms) {
        return 1;
    }
    return REEVE_SEEN(FILES) > 0 && REEVE_SEEN(WRITES) == 0 ? amounts.stored_file : 0;
}

void reeve_judge_tool(const reeve_episode *episode, const reeve_circumstances *circumstances,
                      reeve_judgement *judgement)
{
    const reeve_report *report = &episode->report;
    bool newcomer = report->context.standing == REEVE_STANDING_NEW;
    bool one_off = REEVE_SEEN(REQUESTS) <= ONE_OFF_REQUESTS && !episode->vouched;
    float blind = episode->vouched ? 0 : REEVE_MIN(REEVE_SEEN(BLIND_WRITES), amounts.breadth_max);
    /* Monitors go round the same pages for ever, so for the established only a high rate tells. */
    float breadth = breadth_of(episode, circumstances);
    bool makes_rounds = !newcomer && !circumstances->unheard_of && !circumstances->roaming;
    judgement->gauges[REEVE_GAUGE_FLOOD] = makes_rounds ? breadth : 0;
    float harm = REEVE_MAX(blind, makes_rounds ? 0 : breadth);
    judgement->gauges[REEVE_GAUGE_HARM] = harm;
    if (newcomer && one_off && !report->context.credentials_count) {
        judgement->gauges[REEVE_GAUGE_FLOOD] = flood_of(episode);
    }
    bool keeps_habit = report->context.progress == REEVE_PROGRESS_HABIT &&
                       report->reason == REEVE_REASON_DIFFERS && !newcomer;
    bool suspect = (harm > 0 || judgement->gauges[REEVE_GAUGE_FLOOD] > 0) && !keeps_habit;
    if (REEVE_SEEN(REFUSED) > 0 && REEVE_SEEN(REFUSED) >= REEVE_SEEN(REQUESTS)) {
        judgement->unwanted = reeve_odds.likely;
        /* Holding a scanner off must not hide the misses that would raise the alarm. */
        judgement->gauges[REEVE_GAUGE_HARM] +=
            report->context.progress == REEVE_PROGRESS_MISSES ? REEVE_SEEN(REFUSED) : 0;
    } else if (suspect) {
        bool resembles = circumstances->alarmed && report->reason != REEVE_REASON_DIFFERS;
        judgement->unwanted = resembles ? reeve_odds.likely : REEVE_SUSPECT_FROM;
    } else {
        judgement->unwanted = reeve_odds.plausible;
        judgement->gauges[REEVE_GAUGE_HARM] =
            newcomer && reeve_episode_successes(episode) >= JOB_REQUESTS ? -1 : 0;
    }
}

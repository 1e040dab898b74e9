/* Judges a visit that can take no check, by what many like it would cost the site. */
#include "filter/judges.h"

/* In the units of the gauges, whose thresholds are in gauges.h. */
static const struct {
    float breadth_max, further_page, page_that_people_read, data, known_data, probe, stored_file;
} amounts = {.breadth_max = 3,
             .further_page = 0.3F,
             .page_that_people_read = 0.3F,
             .data = 0.5F,
             .known_data = 0.4F,
             .probe = 1.5F,
             .stored_file = 0.25F};

/* An answer that takes the site this long counts in full for each such stretch. */
static const float costly_answer_ms = 250;

enum {
    ONE_OFF_REQUESTS = 2,
    JOB_REQUESTS = 5
};

static bool is_one_off(const reeve_episode *episode)
{
    return REEVE_SEEN(REQUESTS) + episode->report.context.successes <= ONE_OFF_REQUESTS &&
           !episode->vouched;
}

static float cost_of(const reeve_episode *episode)
{
    return REEVE_MAX(REEVE_SEEN(ORIGIN_MS) / REEVE_MAX(REEVE_SEEN(REQUESTS), 1) / costly_answer_ms,
                     1);
}

/* A site's catch-all redirect passes for data twice before it shows as a miss. */
static float stray_probes_of(const reeve_episode *episode)
{
    bool found_nothing = reeve_episode_successes(episode) == REEVE_SEEN(DATA) &&
                         REEVE_SEEN(DATA) <= ONE_OFF_REQUESTS;
    return found_nothing ? REEVE_SEEN(MISSES) : 0;
}

/* What a client without a check to take costs the site, if many like it each do a little. */
static float breadth_of(const reeve_episode *episode, const reeve_circumstances *circumstances)
{
    const reeve_context *context = &episode->report.context;
    bool newcomer = context->standing == REEVE_STANDING_NEW;
    float breadth =
        REEVE_SEEN(PAGES) * (circumstances->read_by_people ? amounts.page_that_people_read : 1);
    /* Data is what honest tools come for, but they do not pass for browsers. */
    if (newcomer && (context->fit & REEVE_FIT_NAME) && is_one_off(episode) &&
        !context->credentials_count) {
        breadth += REEVE_SEEN(DATA) * amounts.data;
    }
    breadth *= cost_of(episode);
    float in_full = REEVE_MIN(breadth, newcomer ? amounts.breadth_max : 1);
    float beyond = newcomer ? (breadth - in_full) * amounts.further_page : 0;
    return circumstances->broad ? in_full + beyond : 0;
}

static float trawl_of(const reeve_episode *episode, const reeve_circumstances *circumstances)
{
    const reeve_context *context = &episode->report.context;
    bool strays =
        context->standing == REEVE_STANDING_NEW ? is_one_off(episode) : circumstances->roaming;
    float data = REEVE_SEEN(DATA) * (circumstances->unheard_of ? 1 : amounts.known_data);
    float trawl = strays && !context->credentials_count ? data * cost_of(episode) : 0;
    /* What is held off counts too, or the alarm would seem to have become needless. */
    trawl += REEVE_SEEN(REFUSED);
    trawl += context->standing == REEVE_STANDING_NEW ? stray_probes_of(episode) * amounts.probe : 0;
    return circumstances->broad ? REEVE_MIN(trawl, amounts.breadth_max) : 0;
}

/* A 304 shows a client that was here before, and an accepted write is a webhook's job. */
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
    float blind = episode->vouched ? 0 : REEVE_MIN(REEVE_SEEN(BLIND_WRITES), amounts.breadth_max);
    /* Monitors go round the same pages for ever, so for the established only a high rate tells. */
    float breadth = breadth_of(episode, circumstances);
    bool makes_rounds = !newcomer && !circumstances->unheard_of && !circumstances->roaming;
    judgement->gauges[REEVE_GAUGE_FLOOD] = makes_rounds ? breadth : 0;
    float harm = REEVE_MAX(blind, makes_rounds ? 0 : breadth);
    judgement->gauges[REEVE_GAUGE_HARM] = harm;
    if (newcomer && is_one_off(episode) && !report->context.credentials_count) {
        judgement->gauges[REEVE_GAUGE_FLOOD] = flood_of(episode);
    }
    judgement->gauges[REEVE_GAUGE_TRAWL] = trawl_of(episode, circumstances);
    bool keeps_habit = report->context.progress == REEVE_PROGRESS_HABIT &&
                       report->reason == REEVE_REASON_DIFFERS && !newcomer;
    bool suspect = (harm > 0 || judgement->gauges[REEVE_GAUGE_FLOOD] > 0 ||
                    judgement->gauges[REEVE_GAUGE_TRAWL] > 0) &&
                   !keeps_habit;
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

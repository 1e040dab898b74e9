#include "filter/verdict.h"

#include "filter/judges.h"
#include "filter/trainer.h"

static const float harm_of_offence = 15;
static const float sensitive_path_factor = 3;

enum {
    PROBING_MISSES = 4
};

const char *reeve_verdict_name(reeve_verdict verdict)
{
    static const char *const names[] = {"wanted", "unsure", "unwanted"};
    return names[verdict];
}

static bool is_probing(const reeve_episode *episode)
{
    bool has_missed = episode->report.context.progress == REEVE_PROGRESS_MISSES;
    bool held_up = REEVE_SEEN(REFUSED) > 0 && !reeve_tally_passed_check(&episode->report.tally);
    return REEVE_SEEN(MISSES) >= (has_missed || held_up ? 1 : PROBING_MISSES) &&
           REEVE_SEEN(MISSES) > reeve_episode_successes(episode) - REEVE_SEEN(ASSETS) +
                                    PROBING_MISSES * REEVE_SEEN(FILES);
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
    reeve_judgement judgement = {.own_fault = is_own_fault(report->reason),
                                 .spared = report->reason != REEVE_REASON_RESEMBLES &&
                                           !is_own_fault(report->reason)};
    bool vouched_for =
        report->reason == REEVE_REASON_ALLOWED || report->reason == REEVE_REASON_CRAWLER;
    bool follows_page =
        REEVE_SEEN(ASSETS) + REEVE_SEEN(BEACONS_FETCHED) + REEVE_SEEN(SOLVED) + REEVE_SEEN(WAITED) >
            0 ||
        report->context.progress != REEVE_PROGRESS_NONE;
    if (vouched_for || (report->reason == REEVE_REASON_EXEMPT && REEVE_SEEN(REQUESTS) == 1)) {
        judgement.unwanted = vouched_for ? reeve_odds.confirmed : reeve_odds.unknown;
    } else if (REEVE_SEEN(OFFENCES) > 0 || is_probing(episode)) {
        judgement.unwanted = reeve_odds.certain;
        judgement.gauges[REEVE_GAUGE_HARM] =
            REEVE_SEEN(MISSES) + REEVE_SEEN(REFUSED) + REEVE_SEEN(OFFENCES) * harm_of_offence;
    } else if (judgement.own_fault) {
        bool neighbour = report->reason == REEVE_REASON_SHARED_ADDRESS &&
                         reeve_tally_passed_check(&report->tally);
        judgement.unwanted = neighbour ? reeve_odds.unknown : reeve_odds.certain;
    } else if (report->context.kind == REEVE_KIND_NAVIGATION ||
               (report->context.kind == REEVE_KIND_FETCH && follows_page)) {
        reeve_judge_browsing(episode, circumstances, &judgement);
    } else {
        reeve_judge_tool(episode, circumstances, &judgement);
    }
    judgement.probed = judgement.unwanted >= REEVE_UNWANTED_FROM &&
                       (report->context.progress == REEVE_PROGRESS_MISSES || is_probing(episode));
    judgement.missed_at_once = is_probing(episode) && report->context.successes == 0 &&
                               reeve_episode_successes(episode) == 0;
    judgement.observed = report->policy != report->applied;
    if (judgement.probed || REEVE_SEEN(OFFENCES) > 0) {
        judgement.gauges[REEVE_GAUGE_OFFENCE] = judgement.gauges[REEVE_GAUGE_HARM];
        judgement.gauges[REEVE_GAUGE_HARM] = 0;
        judgement.checks = 0;
    }
    for (int gauge = 0; gauge < REEVE_GAUGES && report->context.sensitive; gauge++) {
        judgement.gauges[gauge] *= sensitive_path_factor;
    }
    return judgement;
}

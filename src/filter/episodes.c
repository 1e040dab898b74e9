#include "filter/episodes.h"

#include "base/hash.h"
#include "filter/visit.h"

/* A browser asks for the check's script at once. Alarms wait on these verdicts, twice over. */
#define TIME_TO_BEGIN_CHECK (3 * REEVE_SECOND / 2)

typedef enum {
    BROWSING,
    READING,
    WRITING
} episode_manner;

static episode_manner manner_of(const reeve_context *context)
{
    if (reeve_kind_writes(context->kind)) {
        return WRITING;
    }
    bool follows_page =
        context->kind == REEVE_KIND_FETCH && context->progress != REEVE_PROGRESS_NONE;
    return context->kind == REEVE_KIND_NAVIGATION || follows_page ? BROWSING : READING;
}

static reeve_table index_of(reeve_episodes *episodes)
{
    return reeve_table_view_grouped(episodes->index, 2 * REEVE_EPISODES_MAX, sizeof(uint64_t));
}

static reeve_episode *find_open(reeve_episodes *episodes, uint64_t visit, episode_manner manner)
{
    reeve_table index = index_of(episodes);
    const uint64_t *serial = reeve_table_find(&index, reeve_hash_mix(visit, manner));
    reeve_episode *episode =
        serial && *serial >= episodes->first ? &episodes->ring[*serial % REEVE_EPISODES_MAX] : NULL;
    return episode && !episode->dissolved ? episode : NULL;
}

/* git reads and then posts; an app logs in and then reads with its token. */
static void vouch_for_sibling(reeve_episodes *episodes, const reeve_report *report,
                              episode_manner own)
{
    const uint32_t *counts = report->tally.counts;
    bool honest = counts[REEVE_SIGN_DATA] + counts[REEVE_SIGN_FILES] > 0 &&
                  counts[REEVE_SIGN_BLIND_WRITES] + counts[REEVE_SIGN_MISSES] == 0 &&
                  (own == WRITING || report->context.has_credentials);
    reeve_episode *sibling =
        honest ? find_open(episodes, report->visit, own == WRITING ? READING : WRITING) : NULL;
    if (sibling) {
        sibling->vouched = true;
    }
}

static int strictness(reeve_policy policy)
{
    return policy >= REEVE_POLICY_OWN ? 1 : 2 * (int)policy;
}

static void merge(reeve_report *sum, const reeve_report *report)
{
    reeve_tally_add(&sum->tally, &report->tally);
    sum->unreported = REEVE_MAX(sum->unreported, report->unreported);
    sum->record = report->record != 0 ? report->record : sum->record;
    if (sum->context.kind == REEVE_KIND_FETCH && report->context.kind == REEVE_KIND_NAVIGATION) {
        sum->context = report->context;
    }
    if (strictness(report->policy) > strictness(sum->policy)) {
        sum->policy = report->policy;
        sum->applied = report->applied;
        sum->reason = report->reason;
    }
}

/* Probes that outran their echoes have each met a node that had not seen the redirect before. */
static void count_catch_all(reeve_episode *episode, const reeve_report *merged)
{
    const reeve_context *first = &episode->report.context;
    uint32_t *counts = episode->report.tally.counts;
    if (first->redirect == 0 || merged->context.redirect != first->redirect ||
        merged->context.target == first->target) {
        return;
    }
    REEVE_STEP_UP(episode->redirects_alike, UINT8_MAX);
    if (counts[REEVE_SIGN_REQUESTS] == episode->redirects_alike + 1U &&
        counts[REEVE_SIGN_DATA] > REEVE_SAME_ANSWERS_TELLING) {
        counts[REEVE_SIGN_DATA]--;
        counts[REEVE_SIGN_MISSES]++;
    }
}

static void place(reeve_episodes *episodes, const reeve_report *report, episode_manner manner,
                  reeve_time now)
{
    reeve_episode *open = find_open(episodes, report->visit, manner);
    if (open) {
        merge(&open->report, report);
        count_catch_all(open, report);
        return;
    }
    reeve_table index = index_of(episodes);
    uint64_t *serial = reeve_table_claim(&index, reeve_hash_mix(report->visit, manner),
                                         (uint32_t)(episodes->next / REEVE_TABLE_WAYS + 1));
    *serial = episodes->next++;
    reeve_episode *episode = &episodes->ring[*serial % REEVE_EPISODES_MAX];
    *episode = (reeve_episode){.opened = now};
    episode->report = *report; /* within the literal, it would be copied twice */
    if (report->reason == REEVE_REASON_SAMPLED && report->tally.counts[REEVE_SIGN_CHECKS] > 0 &&
        episodes->next_sample - episodes->first_sample < REEVE_SAMPLES_AWAITED_MAX) {
        episodes->samples[episodes->next_sample++ % REEVE_SAMPLES_AWAITED_MAX] = *serial;
    }
}

/* A node that served a page's requests before it heard of the page could not count them as such. */
static void unite_page_and_assets(reeve_episodes *episodes, uint64_t visit)
{
    reeve_episode *early = find_open(episodes, visit, READING);
    reeve_episode *page =
        early && early->report.context.ahead_of_page ? find_open(episodes, visit, BROWSING) : NULL;
    if (!page || page->report.tally.counts[REEVE_SIGN_PAGES] == 0) {
        return;
    }
    uint32_t *counts = early->report.tally.counts;
    const reeve_sign signs[] = {REEVE_SIGN_FILES, REEVE_SIGN_DATA, REEVE_SIGN_MISSES};
    for (size_t i = 0; i < REEVE_COUNT(signs); i++) {
        counts[REEVE_SIGN_ASSETS] += counts[signs[i]];
        counts[signs[i]] = 0;
    }
    reeve_tally_add(&page->report.tally, &early->report.tally);
    early->dissolved = true;
}

void reeve_episodes_expect(reeve_episodes *episodes, const reeve_batch *batch)
{
    reeve_table index = index_of(episodes);
    uint64_t keys[REEVE_BATCH_REPORTS_MAX];
    for (size_t i = 0; i < batch->report_count; i++) {
        keys[i] = reeve_hash_mix(batch->reports[i].visit, manner_of(&batch->reports[i].context));
        reeve_table_prefetch(&index, keys[i]);
    }
    for (size_t i = 0; i < batch->report_count; i++) {
        reeve_table_prefetch_value(&index, keys[i]);
    }
}

void reeve_episodes_add(reeve_episodes *episodes, const reeve_report *report, reeve_time now)
{
    episode_manner manner = manner_of(&report->context);
    vouch_for_sibling(episodes, report, manner);
    place(episodes, report, manner, now);
    episodes->span_nodes |= report->context.ahead_of_page != 0;
    if (episodes->span_nodes) {
        unite_page_and_assets(episodes, report->visit);
    }
}

static reeve_episode *take_ignored_sample(reeve_episodes *episodes, reeve_time now)
{
    for (; episodes->first_sample < episodes->next_sample; episodes->first_sample++) {
        uint64_t serial = episodes->samples[episodes->first_sample % REEVE_SAMPLES_AWAITED_MAX];
        reeve_episode *episode = &episodes->ring[serial % REEVE_EPISODES_MAX];
        const reeve_tally *tally = &episode->report.tally;
        if (serial < episodes->first || episode->dissolved ||
            tally->counts[REEVE_SIGN_CHECKS_BEGUN] > 0 || reeve_tally_passed_check(tally)) {
            continue;
        }
        episode->dissolved = now - episode->opened >= TIME_TO_BEGIN_CHECK;
        return episode->dissolved ? episode : NULL;
    }
    return NULL;
}

reeve_episode *reeve_episodes_take_due(reeve_episodes *episodes, reeve_time now)
{
    reeve_episode *ignored = take_ignored_sample(episodes, now);
    if (ignored) {
        return ignored;
    }
    while (episodes->first < episodes->next &&
           episodes->ring[episodes->first % REEVE_EPISODES_MAX].dissolved) {
        episodes->first++;
    }
    reeve_episode *oldest = &episodes->ring[episodes->first % REEVE_EPISODES_MAX];
    uint64_t open = episodes->next - episodes->first;
    bool young = now >= oldest->opened && now - oldest->opened < REEVE_EPISODE_LENGTH;
    if (open == 0 || (young && open < REEVE_EPISODES_MAX)) {
        return NULL;
    }
    episodes->first++;
    return oldest;
}

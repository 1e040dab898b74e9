/*
 * Settling an episode would wait for main memory about ten times, so the entries of the next few
 * are loaded together beforehand. Nothing here changes a result.
 */
#include "base/prefetch.h"
#include "filter/knowledge.h"

enum {
    EPISODES_AT_ONCE = 16
};

typedef struct {
    reeve_cohort_keys cohort;
    uint64_t target, address, voice;
} episode_keys;

static episode_keys load_places(const reeve_trainer *trainer, const reeve_context *context)
{
    episode_keys keys = {.cohort = reeve_trainer_cohort_keys(trainer, context),
                         .address = reeve_trainer_address_key(trainer, context)};
    keys.target = reeve_target_key(keys.cohort.site, context);
    reeve_table_prefetch(&trainer->targets, keys.target);
    reeve_table_prefetch(&trainer->cohorts, keys.cohort.cohort);
    reeve_table_prefetch(&trainer->cohorts, keys.cohort.family);
    return keys;
}

static void load_cohort(const reeve_trainer *trainer, episode_keys *keys)
{
    const reeve_cohort *own = reeve_table_find(&trainer->cohorts, keys->cohort.cohort);
    const reeve_cohort *cohort =
        own ? own : reeve_table_find(&trainer->cohorts, keys->cohort.family);
    if (cohort) {
        reeve_prefetch(cohort, offsetof(reeve_cohort, profile));
    }
    if (!own) {
        reeve_table_prefetch(&trainer->shapes, keys->cohort.cohort);
    }
    keys->voice = reeve_voice_key(keys->address, own ? keys->cohort.cohort : keys->cohort.family);
    reeve_table_prefetch(&trainer->voices, keys->voice);
    reeve_table_prefetch_value(&trainer->targets, keys->target);
}

void reeve_trainer_foresee(reeve_trainer *trainer)
{
    const reeve_episodes *episodes = &trainer->episodes;
    if (episodes->first < trainer->foreseen) {
        return;
    }
    size_t count = REEVE_MIN(episodes->next - episodes->first, EPISODES_AT_ONCE);
    trainer->foreseen = episodes->first + count;
    episode_keys keys[EPISODES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        const reeve_episode *episode = &episodes->ring[(episodes->first + i) % REEVE_EPISODES_MAX];
        keys[i] = load_places(trainer, &episode->report.context);
        reeve_prefetch(&episodes->ring[(trainer->foreseen + i) % REEVE_EPISODES_MAX],
                       sizeof *episode);
    }
    for (size_t i = 0; i < count; i++) {
        load_cohort(trainer, &keys[i]);
    }
    for (size_t i = 0; i < count; i++) {
        reeve_table_prefetch_value(&trainer->voices, keys[i].voice);
    }
}

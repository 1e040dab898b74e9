#include "daemon/sample.h"

#include "store/actions.h"

enum {
    TRIM_AFTER_ROWS = 1000 /* finding the end of a quota takes a walk along the shelf */
};

bool reeve_sample_offer(reeve_sample *sample, const reeve_outcome *outcome)
{
    reeve_shelf shelf = reeve_outcome_shelf(outcome);
    uint32_t earlier = sample->offered[shelf]++;
    bool has_room = earlier < REEVE_SAMPLE_SHELF_SIZE;
    uint32_t place = has_room ? earlier : reeve_random_below(&sample->random, earlier + 1);
    if (place < REEVE_SAMPLE_SHELF_SIZE) {
        sample->kept[shelf][place] = *outcome;
    }
    return has_room;
}

size_t reeve_sample_count(const reeve_sample *sample, reeve_shelf shelf)
{
    return REEVE_MIN(sample->offered[shelf], REEVE_SAMPLE_SHELF_SIZE);
}

static void drop(const reeve_network *network, reeve_time time, void *user)
{
    reeve_sample *sample = user;
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        uint32_t count = 0;
        for (size_t i = 0; i < reeve_sample_count(sample, shelf); i++) {
            const reeve_report *report = &sample->kept[shelf][i].report;
            if (report->time > time || !reeve_network_contains(network, &report->context.address)) {
                sample->kept[shelf][count++] = sample->kept[shelf][i];
            }
        }
        sample->offered[shelf] = count;
    }
}

size_t reeve_sample_drop_forgotten(reeve_sample *sample, reeve_db *db)
{
    size_t dropped = 0;
    reeve_time oldest = INT64_MAX;
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        for (size_t i = 0; i < reeve_sample_count(sample, shelf); i++, dropped++) {
            oldest = REEVE_MIN(oldest, sample->kept[shelf][i].report.time);
        }
    }
    reeve_actions_each_forget(db, 0, oldest, drop, sample);
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        dropped -= reeve_sample_count(sample, shelf);
    }
    return dropped;
}

void reeve_sample_store(reeve_sample *sample, reeve_db *db, const reeve_settings *settings)
{
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        for (size_t i = 0; i < reeve_sample_count(sample, shelf); i++) {
            reeve_outcomes_add(db, &sample->kept[shelf][i], settings);
            sample->untrimmed[shelf]++;
        }
        sample->offered[shelf] = 0;
        if (sample->untrimmed[shelf] >= TRIM_AFTER_ROWS) {
            reeve_outcomes_trim(db, shelf);
            sample->untrimmed[shelf] = 0;
        }
    }
}

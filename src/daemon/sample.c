#include "daemon/sample.h"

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

/* What was learnt outlives a kill, a change of the structs, and the loss of the snapshot. */
#include <sodium.h>
#include <stdlib.h>

#include "filter/saved_parts.h"
#include "scenes.h"
#include "scratch_store.h"
#include "store/learnt.h"
#include "store/outcomes.h"
#include "test.h"

static const reeve_settings settings;
static reeve_snapshot snapshot;
static reeve_error error;

static void store_outcome(const reeve_outcome *outcome, void *user)
{
    (void)user;
    reeve_outcomes_add(scratch_db, outcome, &settings);
}

static virtual_stage *storing_stage(reeve_learner_kind learner)
{
    assert_true(sodium_init() >= 0);
    reeve_snapshot_clear(&snapshot);
    return stage_create(&virtual_sites[SITE_WIKI],
                        (reeve_trainer_options){.learner = learner, .on_outcome = store_outcome},
                        7);
}

/* Each second, 20 scrapers under curl's name and two readers. */
static void run_traffic(virtual_stage *stage, unsigned seconds)
{
    reeve_db_begin(scratch_db, REEVE_DB_QUICK);
    for (unsigned i = 0; i < seconds * 20; i++) {
        virtual_client scraper = client_create(SOFTWARE_CURL, &stage->random);
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%u", reeve_random_below(&stage->random, 1000000));
        scene_ask(stage, &scraper, PURPOSE_PAGE, prefix, 1, 50);
        if (i % 10 == 0) {
            virtual_client reader = client_create(SOFTWARE_FIREFOX, &stage->random);
            scene_browse(stage, &reader, "/page/1");
        }
    }
    assert_true(reeve_db_finish(scratch_db, &error));
}

static void save(virtual_stage *stage)
{
    reeve_learnt_save(&snapshot, scratch_db, stage->trainer, stage->now);
    assert_true(reeve_db_finish(scratch_db, &error));
}

static virtual_stage *successor_of(const virtual_stage *stage, reeve_learner_kind learner,
                                   reeve_loaded expected)
{
    virtual_stage *next = storing_stage(learner);
    next->now = next->next_tick = stage->now;
    next->random = stage->random;
    assert_int_equal(reeve_learnt_load(&snapshot, scratch_db, next->trainer, &settings, next->now),
                     expected);
    assert_true(reeve_db_finish(scratch_db, &error));
    reeve_snapshot_clear(&snapshot);
    stage_set_rules(next, &REEVE_RULES_DEFAULT);
    return next;
}

static reeve_span learner_of(const virtual_stage *stage)
{
    return (reeve_span){(const char *)stage->trainer->learner, stage->trainer->learner_size};
}

static int64_t count_outcomes(void)
{
    return reeve_db_integer(scratch_db, "SELECT count(*) FROM outcomes", NULL);
}

TEST(a_rebuilt_learner_is_the_one_that_was_lost)
{
    virtual_stage *stage = storing_stage(REEVE_LEARNER_DEFAULT);
    run_traffic(stage, 30);
    save(stage);
    reeve_db_run(scratch_db, "UPDATE snapshot SET head = x'00' WHERE chunk = 0", NULL);
    virtual_stage *next = successor_of(stage, REEVE_LEARNER_DEFAULT, REEVE_LOADED_NOTHING);
    virtual_stage *untaught = scene_calm(SITE_WIKI);
    assert_false(reeve_span_equals(learner_of(untaught), learner_of(stage)));
    assert_true(reeve_span_equals(learner_of(next), learner_of(stage)));
    stage_free(untaught);
    stage_free(next);
    stage_free(stage);
}

TEST(another_learner_takes_over_the_alarm_and_holds_the_swarm_off_at_once)
{
    virtual_stage *stage = storing_stage(REEVE_LEARNER_CMABFAS);
    run_traffic(stage, 30);
    save(stage);
    virtual_stage *next = successor_of(stage, REEVE_LEARNER_DEFAULT, REEVE_LOADED_BUT_LEARNER);
    next->daemon_runs = false;
    assert_int_equal(stage_count_alarms(next), 1);
    assert_in_range(scene_swarm(next, SOFTWARE_CURL, PURPOSE_PAGE, 5), 0, 50);
    virtual_client reader = client_create(SOFTWARE_FIREFOX, &next->random);
    assert_int_equal(scene_browse(next, &reader, "/page/1"), 0);
    stage_free(next);
    stage_free(stage);
}

TEST(what_was_learnt_after_the_snapshot_comes_back_from_the_outcomes_once)
{
    virtual_stage *stage = storing_stage(REEVE_LEARNER_DEFAULT);
    run_traffic(stage, 6);
    save(stage);
    assert_int_equal(stage_count_alarms(stage), 0);
    run_traffic(stage, 24);
    int64_t stored = count_outcomes();
    virtual_stage *next = successor_of(stage, REEVE_LEARNER_DEFAULT, REEVE_LOADED_ALL);
    assert_int_equal(count_outcomes(), stored);
    reeve_alarm lost;
    reeve_alarm found;
    assert_int_equal(reeve_trainer_alarms(stage->trainer, stage->now, &lost, 1), 1);
    assert_int_equal(reeve_trainer_alarms(next->trainer, next->now, &found, 1), 1);
    assert_true(found.cohort == lost.cohort && found.policy == lost.policy);
    assert_true(llabs(found.since - lost.since) <= REEVE_SECOND);
    assert_float_equal(found.visits_per_second, lost.visits_per_second,
                       lost.visits_per_second / 20);
    stage_free(next);
    stage_free(stage);
}

TEST(every_table_and_every_member_of_a_cohort_is_listed_in_saved_parts)
{
    bool is_listed[sizeof(reeve_cohort)] = {0};
    for (const reeve_value_member *member = reeve_saved_tables[0].members; member->name; member++) {
        memset(is_listed + member->offset, true, member->size);
    }
    /* Padding can only end a word. A small member there shows in the next test, once it is set. */
    for (size_t offset = 0; offset < sizeof is_listed; offset++) {
        if (!is_listed[offset] && (offset % 8 == 0 || is_listed[offset | 7])) {
            fail_msg("add the member at offset %zu to src/filter/saved_parts.c", offset);
        }
    }
    virtual_stage *stage = scene_calm(SITE_WIKI);
    size_t listed = sizeof(reeve_saved_header);
    for (const reeve_saved_table *table = reeve_saved_tables; table->name; table++) {
        const reeve_table *view = reeve_saved_table_in(stage->trainer, table);
        listed += REEVE_TABLE_SIZE(reeve_table_capacity(view), view->value_size);
    }
    assert_int_equal(listed, sizeof(reeve_knowledge));
    stage_free(stage);
}

/* Saves as a release would whose cohorts are larger, fewer and in the opposite order. */
static reeve_span save_in_another_layout(virtual_stage *stage)
{
    enum {
        CAPACITY = 64,
        SIZE = sizeof(reeve_cohort) + 40
    };
    reeve_span own = reeve_trainer_save(stage->trainer, stage->now);
    size_t length = own.length + REEVE_TABLE_SIZE(CAPACITY, SIZE);
    char *bytes = memcpy(calloc(1, length), own.data, own.length);
    reeve_saved_header *header = (void *)bytes;
    reeve_table other = reeve_table_view(bytes + own.length, CAPACITY, SIZE);
    memset(bytes + header->parts[0].offset, 0xff, sizeof stage->trainer->knowledge.cohorts);
    header->parts[0] = (reeve_saved_part){"cohorts", (uint32_t)own.length, SIZE, CAPACITY};
    for (reeve_saved_part *part = &header->parts[1]; strchr(part->name, '.'); part++) {
        uint32_t offset = SIZE - part->offset - part->size;
        for (size_t place = 0; place < REEVE_COHORTS_CAPACITY; place++) {
            const char *cohort = reeve_table_at(&stage->trainer->cohorts, place);
            if (cohort) {
                char *moved = reeve_table_claim_like(&other, &stage->trainer->cohorts, place);
                memcpy(moved + offset, cohort + part->offset, part->size);
            }
        }
        part->offset = offset;
        if (strcmp(part->name, "cohorts.lessons") == 0) {
            part->name[strlen("cohorts.")] = 'L';
        }
    }
    crypto_shorthash_siphashx24(header->checksum, (const uint8_t *)&header->format,
                                length - sizeof header->checksum,
                                stage->trainer->keys.signing.bytes);
    return (reeve_span){bytes, length};
}

TEST(cohorts_of_another_layout_are_loaded_by_name)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    reeve_span saved = save_in_another_layout(stage);
    virtual_stage *next = scene_calm(SITE_WIKI);
    assert_int_equal(reeve_trainer_load(next->trainer, saved), REEVE_LOADED_ALL);
    reeve_alarm alarm;
    assert_int_equal(reeve_trainer_alarms(next->trainer, stage->now, &alarm, 1), 1);
    reeve_cohort *before = reeve_table_find(&stage->trainer->cohorts, alarm.cohort);
    assert_int_not_equal(before->lessons, 0);
    before->lessons = 0;
    assert_memory_equal(reeve_table_find(&next->trainer->cohorts, alarm.cohort), before,
                        sizeof *before);
    free((char *)saved.data);
    stage_free(next);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_rebuilt_learner_is_the_one_that_was_lost),
        STORE_TEST(another_learner_takes_over_the_alarm_and_holds_the_swarm_off_at_once),
        STORE_TEST(what_was_learnt_after_the_snapshot_comes_back_from_the_outcomes_once),
        cmocka_unit_test(every_table_and_every_member_of_a_cohort_is_listed_in_saved_parts),
        cmocka_unit_test(cohorts_of_another_layout_are_loaded_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <stdlib.h>

#include "scenes.h"
#include "test.h"

TEST(a_damaged_or_cut_model_is_rejected_and_the_last_stays_in_use)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    char *copy = malloc(reeve_trainer_model_capacity(stage->trainer));
    size_t size = reeve_trainer_publish(stage->trainer, stage->now, copy);
    stage->daemon_runs = false;
    for (uint32_t i = 0; i < 200; i++) {
        size_t place = i < 100 ? i : reeve_random_below(&stage->random, (uint32_t)size);
        copy[place] ^= 0x10;
        assert_false(reeve_filter_take_model(&stage->filter, (reeve_span){copy, size}));
        copy[place] ^= 0x10;
        assert_false(reeve_filter_take_model(&stage->filter, (reeve_span){copy, place}));
    }
    assert_in_range(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 1), 0, 2);
    assert_true(reeve_filter_take_model(&stage->filter, (reeve_span){copy, size}));
    free(copy);
    stage_free(stage);
}

TEST(a_model_that_arrives_in_slices_is_summed_as_a_whole_one_is)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    size_t size = reeve_trainer_publish(stage->trainer, stage->now, stage->model);
    assert_in_range(size, 3 * REEVE_MODEL_SLICE, SIZE_MAX);
    for (size_t damaged = 0; damaged < size + REEVE_MODEL_SLICE; damaged += REEVE_MODEL_SLICE) {
        char *arriving = calloc(1, size);
        reeve_model_sum sum = {0};
        for (size_t at = 0; at < size; at += REEVE_MODEL_SLICE) {
            memcpy(arriving + at, (char *)stage->model + at,
                   REEVE_MIN(size - at, REEVE_MODEL_SLICE));
            if (damaged == at) {
                arriving[damaged + 1000] ^= 1;
            }
            reeve_model_sum_slice(&sum, (reeve_span){arriving, size});
        }
        reeve_model model;
        assert_int_equal(reeve_model_open_summed((reeve_span){arriving, size}, sum, &model),
                         damaged >= size);
        free(arriving);
    }
    stage_free(stage);
}

TEST(saved_knowledge_is_refused_when_damaged_or_from_another_secret_or_learner)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CURL, PURPOSE_PAGE);
    reeve_span saved = reeve_trainer_save(stage->trainer, stage->now);
    virtual_stage *others[] = {
        stage_create(stage->site, (reeve_trainer_options){0}, 8),
        stage_create(stage->site, (reeve_trainer_options){.learner = REEVE_LEARNER_CMABFAS}, 7)};
    for (size_t i = 0; i < REEVE_COUNT(others); i++) {
        assert_false(reeve_trainer_restore(others[i]->trainer, saved, stage->now));
        stage_free(others[i]);
    }
    virtual_stage *twin = scene_calm(SITE_WIKI);
    char *copy = memcpy(malloc(saved.length), saved.data, saved.length);
    copy[saved.length / 2] ^= 1;
    assert_false(
        reeve_trainer_restore(twin->trainer, (reeve_span){copy, saved.length}, stage->now));
    assert_int_equal(stage_count_alarms(twin), 0);
    assert_true(reeve_trainer_restore(twin->trainer, saved, stage->now));
    assert_int_equal(stage_count_alarms(twin), 1);
    free(copy);
    stage_free(twin);
    stage_free(stage);
}

TEST(neither_the_model_nor_what_is_saved_holds_a_visitors_text)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CURL, PURPOSE_PAGE);
    reeve_span files[] = {
        reeve_trainer_save(stage->trainer, stage->now),
        {stage->model, reeve_trainer_publish(stage->trainer, stage->now, stage->model)}};
    for (size_t i = 0; i < REEVE_COUNT(files); i++) {
        assert_false(reeve_span_contains(files[i], REEVE_SPAN("curl/")));
        assert_false(reeve_span_contains(files[i], REEVE_SPAN("/page/")));
    }
    stage_free(stage);
}

/* A killed worker or a race may leave anything in the shared memory. */
TEST(garbage_in_the_shared_values_crashes_nothing)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    const reeve_table *tables[] = {&stage->filter.visits, &stage->filter.conducts,
                                   &stage->filter.budgets};
    for (int round = 0; round < 400; round++) {
        virtual_client client = client_create(round % SOFTWARE_KINDS, &stage->random);
        virtual_reply reply = stage_send(stage, &client, PURPOSE_PAGE, "/page/1");
        for (size_t i = 0; i < REEVE_COUNT(tables); i++) {
            char *value = reeve_table_claim(tables[i], reply.decision.visit_key, 0);
            for (size_t byte = 0; byte < tables[i]->value_size; byte++) {
                value[byte] = (char)reeve_random_next(&stage->random);
            }
        }
        reply = stage_send(stage, &client, round % 5, "/page/2");
        assert_in_range(reply.decision.retry_seconds, 0, 86400);
        assert_true(
            reeve_batch_is_valid(&stage->filter.batch, reeve_batch_size(&stage->filter.batch)));
    }
    stage_free(stage);
}

TEST(a_malformed_batch_is_refused)
{
    static reeve_batch batch;
    for (int fault = 0; fault <= 5; fault++) {
        batch = (reeve_batch){.format = REEVE_BATCH_FORMAT + (fault == 1), .report_count = 1};
        batch.reports[0].reason = fault == 2 ? REEVE_REASONS : 0;
        batch.reports[0].context.kind = fault == 3 ? REEVE_KINDS : 0;
        memset(batch.reports[0].context.agent, fault == 4 ? 'a' : 0,
               sizeof batch.reports[0].context.agent);
        assert_int_equal(reeve_batch_is_valid(&batch, reeve_batch_size(&batch) - (fault == 5)),
                         fault == 0);
    }
}

TEST(a_full_table_takes_a_newcomer_in_place_of_the_lowest_ranked)
{
    uint64_t memory[REEVE_TABLE_SIZE(REEVE_TABLE_WAYS, 8) / 8] = {0};
    reeve_table table = reeve_table_view(memory, REEVE_TABLE_WAYS, 8);
    for (uint64_t key = 1; key <= REEVE_TABLE_WAYS; key++) {
        *(uint64_t *)reeve_table_claim(&table, key << 8, key == 3 ? 1 : 100) = key;
    }
    assert_int_equal(*(uint64_t *)reeve_table_claim(&table, 99 << 8, 2), 0);
    for (uint64_t key = 1; key <= REEVE_TABLE_WAYS; key++) {
        const uint64_t *value = reeve_table_find(&table, key << 8);
        assert_int_equal(value ? *value : 0, key == 3 ? 0 : key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_or_cut_model_is_rejected_and_the_last_stays_in_use),
        cmocka_unit_test(a_model_that_arrives_in_slices_is_summed_as_a_whole_one_is),
        cmocka_unit_test(saved_knowledge_is_refused_when_damaged_or_from_another_secret_or_learner),
        cmocka_unit_test(neither_the_model_nor_what_is_saved_holds_a_visitors_text),
        cmocka_unit_test(garbage_in_the_shared_values_crashes_nothing),
        cmocka_unit_test(a_malformed_batch_is_refused),
        cmocka_unit_test(a_full_table_takes_a_newcomer_in_place_of_the_lowest_ranked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

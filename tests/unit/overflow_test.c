/* Full tables and a stepping clock flush no known abuser out, and shut no person out. */
#include <stdio.h>
#include <stdlib.h>

#include "filter/clock_step.h"
#include "filter/knowledge.h"
#include "scenes.h"
#include "test.h"

enum {
    SCANNERS = 20,
    DOUBTFUL_VISITS = 200,
    FLOOD_PER_MS = 10
};

static virtual_client scanners[SCANNERS];

/* The least memory, so that a short flood overfills it several times. */
static virtual_stage *shrink(virtual_stage *stage)
{
    reeve_filter before = stage->filter;
    memset(stage->memory, 0, REEVE_MEMORY_MIN);
    reeve_filter_init(&stage->filter, stage->memory, REEVE_MEMORY_MIN, 1);
    stage->filter.deliver = before.deliver;
    stage->filter.user = stage;
    stage_set_rules(stage, &REEVE_RULES_DEFAULT);
    return stage;
}

static size_t count_entries(const reeve_table *table)
{
    size_t count = 0;
    for (size_t place = 0; place < reeve_table_capacity(table); place++) {
        count += reeve_table_at(table, place) != NULL;
    }
    return count;
}

static void assert_full(const reeve_table *table)
{
    assert_in_range(count_entries(table), reeve_table_capacity(table) * 99 / 100, SIZE_MAX);
}

static void block_scanners(virtual_stage *stage)
{
    for (size_t i = 0; i < SCANNERS; i++) {
        scanners[i] = client_create(SOFTWARE_LIBRARY, &stage->random);
        scene_ask(stage, &scanners[i], PURPOSE_DATA, "/.env", 30, 1);
    }
}

static unsigned count_blocked(virtual_stage *stage)
{
    unsigned blocked = 0;
    for (size_t i = 0; i < SCANNERS; i++) {
        blocked += stage_send(stage, &scanners[i], PURPOSE_PAGE, "/page/1").decision.id.policy ==
                   REEVE_POLICY_BLOCK;
    }
    return blocked;
}

/* Each client has an address, a name and an order of headers of its own, and leaves a conduct. */
static void flood(virtual_stage *stage, unsigned clients, unsigned requests_each)
{
    for (unsigned i = 0; i < clients; i++) {
        virtual_client client = client_create(SOFTWARE_LIBRARY, &stage->random);
        client_make_up_name(&client, &stage->random);
        client.shuffle = i + 1;
        char prefix[32];
        snprintf(prefix, sizeof prefix, i % 2 ? "/page/%u" : "/.env%u", i);
        scene_ask(stage, &client, PURPOSE_PAGE, prefix, requests_each, i % FLOOD_PER_MS == 0);
    }
}

static void assert_people_get_in(virtual_stage *stage)
{
    for (int i = 0; i < 20; i++) {
        virtual_client person = client_create(i % 3, &stage->random);
        person.keeps_cookies = true;
        assert_in_range(scene_browse(stage, &person, "/page/1"), 0, 1);
        flood(stage, 200, 1);
        assert_int_equal(scene_browse(stage, &person, "/page/2"), 0);
    }
}

static void set_clock(virtual_stage *stage, reeve_time step)
{
    reeve_filter_flush(&stage->filter);
    stage->now += step;
    stage->next_tick += step;
    reeve_filter_follow_clock(&stage->filter, step);
    reeve_trainer_follow_clock(stage->trainer, step);
    stage_set_rules(stage, &REEVE_RULES_DEFAULT);
}

TEST(a_flood_through_nginxs_tables_frees_no_scanner_and_shuts_nobody_out)
{
    for (unsigned requests_each = 1; requests_each <= 3; requests_each += 2) {
        virtual_stage *stage = shrink(scene_calm(SITE_WIKI));
        stage->daemon_runs = false;
        block_scanners(stage);
        flood(stage, 30000, requests_each);
        assert_full(&stage->filter.visits);
        assert_full(&stage->filter.conducts);
        assert_int_equal(count_blocked(stage), SCANNERS);
        assert_people_get_in(stage);
        block_scanners(stage);
        assert_int_equal(count_blocked(stage), SCANNERS);
        stage_free(stage);
    }
}

TEST(a_tool_keeps_its_record_through_a_flood_of_its_own_sort)
{
    virtual_stage *stage = shrink(scene_calm(SITE_WIKI));
    virtual_client tool = client_create(SOFTWARE_CURL, &stage->random);
    assert_int_equal(scene_ask(stage, &tool, PURPOSE_PAGE, "/page/", 3, REEVE_MINUTE), 3);
    scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 200);
    assert_full(&stage->filter.visits);
    assert_in_range(scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 1), 0, 5);
    assert_int_equal(scene_ask(stage, &tool, PURPOSE_PAGE, "/page/", 10, REEVE_SECOND), 10);
    stage_free(stage);
}

/* As if from that many sites, each with a visit that earns a record. */
static void flood_trainer(virtual_stage *stage, unsigned visits)
{
    static reeve_batch batch = {.report_count = 1};
    for (unsigned i = 0; i < visits; i++) {
        uint64_t visit = reeve_random_next(&stage->random);
        batch.reports[0] =
            (reeve_report){.visit = visit,
                           .record = visit,
                           .time = stage->now,
                           .context = {.address = reeve_address_from_ipv4(&visit),
                                       .target = i,
                                       .kind = REEVE_KIND_READ},
                           .tally.counts = {[REEVE_SIGN_REQUESTS] = 1, [REEVE_SIGN_PAGES] = 1}};
        snprintf(batch.reports[0].context.site, REEVE_SITE_SIZE, "site%u", i);
        reeve_trainer_absorb(stage->trainer, &batch, stage->now);
        scene_pass_time(stage, i % FLOOD_PER_MS == 0);
    }
}

TEST(a_flood_through_the_daemons_tables_ends_no_alarm_and_shuts_nobody_out)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    flood_trainer(stage, 3 * REEVE_VOICES_CAPACITY + REEVE_TARGETS_CAPACITY);
    const reeve_trainer *trainer = stage->trainer;
    const reeve_table *tables[] = {&trainer->cohorts, &trainer->shapes, &trainer->records,
                                   &trainer->voices, &trainer->targets};
    for (size_t i = 0; i < REEVE_COUNT(tables); i++) {
        assert_full(tables[i]);
    }
    assert_in_range(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 5), 0, 25);
    assert_people_get_in(stage);
    scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 16);
    assert_in_range(scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 5), 0, 25);
    stage_free(stage);
}

/* Browsers that load nothing come to each of many sites until checks are granted, then leave. */
static void leave_grants_unspent(virtual_stage *stage, unsigned sites)
{
    static reeve_batch batch = {.report_count = 1};
    for (unsigned i = 0; i < sites * DOUBTFUL_VISITS; i++) {
        uint64_t visit = reeve_random_next(&stage->random);
        batch.reports[0] =
            (reeve_report){.visit = visit,
                           .time = stage->now,
                           .context = {.address = reeve_address_from_ipv4(&visit), .target = i % 8},
                           .tally.counts = {[REEVE_SIGN_REQUESTS] = 1,
                                            [REEVE_SIGN_PAGES] = 1,
                                            [REEVE_SIGN_BEACONS_OFFERED] = 1}};
        snprintf(batch.reports[0].context.site, REEVE_SITE_SIZE, "site%u", i / DOUBTFUL_VISITS);
        reeve_trainer_absorb(stage->trainer, &batch, stage->now);
        scene_pass_time(stage, i % FLOOD_PER_MS == 0);
    }
    scene_pass_time(stage, 10 * REEVE_SECOND);
}

TEST(cohorts_that_wait_to_be_sampled_crowd_no_new_alarm_out)
{
    const virtual_software swarms[] = {SOFTWARE_CURL, SOFTWARE_CHROME};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    leave_grants_unspent(stage, REEVE_PUBLISHED_COHORTS_MAX + 100);
    assert_in_range(stage->trainer->watched_count, REEVE_PUBLISHED_COHORTS_MAX / 2, SIZE_MAX);
    for (size_t i = 0; i < REEVE_COUNT(swarms); i++) {
        scene_swarm(stage, swarms[i], PURPOSE_PAGE, 16);
        assert_in_range(scene_swarm(stage, swarms[i], PURPOSE_PAGE, 5), 0, 25);
    }
    stage_free(stage);
}

static const reeve_time steps[] = {REEVE_HOUR, -REEVE_HOUR, 400 * REEVE_DAY, -400 * REEVE_DAY};

TEST(after_a_step_of_the_clock_alarms_and_blocks_last_as_long_as_they_would_have)
{
    for (size_t i = 0; i < REEVE_COUNT(steps); i++) {
        virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
        block_scanners(stage);
        set_clock(stage, steps[i]);
        assert_int_equal(count_blocked(stage), SCANNERS);
        assert_in_range(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 5), 0, 25);
        virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
        scene_browse(stage, &person, "/page/1");
        scene_pass_time(stage, 5 * REEVE_MINUTE);
        assert_int_equal(stage_count_alarms(stage), 0);
        assert_int_equal(count_blocked(stage), 0);
        stage_free(stage);
    }
}

TEST(tables_that_filled_under_a_wrong_clock_still_keep_new_scanners)
{
    virtual_stage *stage = shrink(scene_calm(SITE_WIKI));
    stage->daemon_runs = false;
    flood(stage, 20000, 1);
    set_clock(stage, -400 * REEVE_DAY);
    block_scanners(stage);
    flood(stage, 20000, 1);
    assert_int_equal(count_blocked(stage), SCANNERS);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_through_nginxs_tables_frees_no_scanner_and_shuts_nobody_out),
        cmocka_unit_test(a_tool_keeps_its_record_through_a_flood_of_its_own_sort),
        cmocka_unit_test(a_flood_through_the_daemons_tables_ends_no_alarm_and_shuts_nobody_out),
        cmocka_unit_test(
            after_a_step_of_the_clock_alarms_and_blocks_last_as_long_as_they_would_have),
        cmocka_unit_test(cohorts_that_wait_to_be_sampled_crowd_no_new_alarm_out),
        cmocka_unit_test(tables_that_filled_under_a_wrong_clock_still_keep_new_scanners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

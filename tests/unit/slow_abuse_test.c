#include <stdio.h>

#include "scenes.h"
#include "test.h"
#include "virtual/scenario.h"

static unsigned scan(virtual_stage *stage, virtual_software software, unsigned paths)
{
    virtual_client client = client_create(software, &stage->random);
    snprintf(client.agent, sizeof client.agent, "%s",
             software == SOFTWARE_GIT ? "git/2" : "curl/8");
    return scene_ask(stage, &client, PURPOSE_PAGE, "/backup", paths, 8 * REEVE_SECOND);
}

static virtual_stage *scene_scanned_now_and_then(void)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int i = 0; i < 8; i++) {
        scan(stage, SOFTWARE_CURL, 20);
        scene_pass_time(stage, 6 * REEVE_MINUTE);
    }
    assert_int_equal(stage_count_alarms(stage), 0);
    return stage;
}

TEST(scanners_that_come_minutes_apart_are_held_after_three_misses_for_some_hours)
{
    virtual_stage *stage = scene_scanned_now_and_then();
    assert_int_equal(scan(stage, SOFTWARE_CURL, 40), 3);
    scene_pass_time(stage, 3 * REEVE_HOUR);
    assert_int_equal(scan(stage, SOFTWARE_CURL, 6), 6);
    stage_free(stage);
}

TEST(wariness_spares_a_tool_that_misses_twice_and_one_of_another_shape)
{
    virtual_stage *stage = scene_scanned_now_and_then();
    virtual_client twin = client_create(SOFTWARE_CURL, &stage->random);
    snprintf(twin.agent, sizeof twin.agent, "curl/8");
    assert_int_equal(scene_ask(stage, &twin, PURPOSE_PAGE, "/gone", 2, 0), 2);
    assert_int_equal(scene_ask(stage, &twin, PURPOSE_PAGE, "/page/", 5, 0), 5);
    assert_int_equal(scan(stage, SOFTWARE_GIT, 6), 6);
    stage_free(stage);
}

TEST(fast_scanners_that_copy_a_browser_put_its_users_behind_no_check_but_a_swarm_does)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    unsigned reached = 0;
    unsigned checks = 0;
    for (int i = 0; i < 120; i++) {
        virtual_client scanner = client_create(SOFTWARE_CHROME, &stage->random);
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/backup%d-", i);
        unsigned probes = scene_ask(stage, &scanner, PURPOSE_PAGE, prefix, 40, 20);
        reached += i >= 20 ? probes : 0;
        virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
        person.keeps_cookies = true;
        checks += scene_browse(stage, &person, "/page/1");
    }
    assert_int_equal(stage_count_alarms(stage), 1);
    assert_in_range(reached, 0, 100 * 40 / 20);
    assert_in_range(checks, 0, 1);
    scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 10);
    assert_in_range(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 5), 0, 10);
    stage_free(stage);
}

TEST(a_slow_crawl_is_stopped_within_500_pages_but_a_monitor_and_a_reader_are_not)
{
    virtual_stage *stage = scene_calm(SITE_SHOP);
    virtual_client crawler = client_create(SOFTWARE_LIBRARY, &stage->random);
    assert_in_range(scene_ask(stage, &crawler, PURPOSE_PAGE, "/page/", 900, 8 * REEVE_SECOND), 250,
                    500);
    virtual_client monitor = client_create(SOFTWARE_CURL, &stage->random);
    for (int minute = 0; minute < 120; minute++) {
        assert_int_equal(scene_ask(stage, &monitor, PURPOSE_PAGE, "/page/", 20, 3 * REEVE_SECOND),
                         20);
    }
    virtual_client reader = client_create(SOFTWARE_FIREFOX, &stage->random);
    reader.keeps_cookies = true;
    unsigned checks = 0;
    for (int page = 0; page < 900; page++) {
        char target[32];
        snprintf(target, sizeof target, "/page/%d", page);
        checks += scene_browse(stage, &reader, target);
        scene_pass_time(stage, 8 * REEVE_SECOND);
    }
    assert_in_range(checks, 0, 1);
    assert_int_equal(stage_send(stage, &reader, PURPOSE_PAGE, "/page/1").decision.id.policy,
                     REEVE_POLICY_PASS);
    stage_free(stage);
}

TEST(checks_that_nobody_begins_raise_the_alarm_within_two_episodes_and_a_half)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 10);
    assert_int_equal(stage_count_alarms(stage), 1);
    stage_free(stage);
}

TEST(the_first_names_that_a_swarm_made_up_are_not_taken_for_honest_products)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client early = {0};
    for (int i = 0; i < 1600; i++) {
        virtual_client member = client_create(SOFTWARE_LIBRARY, &stage->random);
        client_make_up_name(&member, &stage->random);
        early = i == 4 ? member : early;
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%d", i);
        scene_ask(stage, &member, PURPOSE_PAGE, prefix, 1, 10);
    }
    early.address = client_create(SOFTWARE_LIBRARY, &stage->random).address;
    assert_int_equal(stage_send(stage, &early, PURPOSE_PAGE, "/page/1").decision.id.reason,
                     REEVE_REASON_RESEMBLES);
    stage_free(stage);
}

static void assert_slow_scenario_meets_its_targets(const char *name)
{
    const virtual_scenario *scenario = virtual_scenarios;
    while (strcmp(scenario->name, name) != 0) {
        scenario++;
    }
    virtual_run run = {scenario,
                       &virtual_sites[SITE_WIKI],
                       .seed = 3,
                       .abuse_rate = 0.7,
                       .people_rate = 0.1,
                       .lead = 10 * REEVE_MINUTE,
                       .length = 20 * REEVE_MINUTE};
    virtual_result result = scenario_run(&run);
    assert_true(result.reached <= scenario->most_reach * result.abusive);
    assert_true(result.locked_out + result.failed_jobs == 0);
    assert_true(result.calm_after <= 5 * REEVE_MINUTE);
}

TEST(a_slow_swarm_that_goes_round_its_disguises_is_held_in_all)
{
    assert_slow_scenario_meets_its_targets("changing-disguise");
}

TEST(tools_with_a_record_that_turn_to_a_slow_crawl_are_held_and_a_monitor_like_them_is_not)
{
    assert_slow_scenario_meets_its_targets("good-tools-then-bad");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            scanners_that_come_minutes_apart_are_held_after_three_misses_for_some_hours),
        cmocka_unit_test(wariness_spares_a_tool_that_misses_twice_and_one_of_another_shape),
        cmocka_unit_test(
            a_slow_crawl_is_stopped_within_500_pages_but_a_monitor_and_a_reader_are_not),
        cmocka_unit_test(checks_that_nobody_begins_raise_the_alarm_within_two_episodes_and_a_half),
        cmocka_unit_test(the_first_names_that_a_swarm_made_up_are_not_taken_for_honest_products),
        cmocka_unit_test(
            fast_scanners_that_copy_a_browser_put_its_users_behind_no_check_but_a_swarm_does),
        cmocka_unit_test(a_slow_swarm_that_goes_round_its_disguises_is_held_in_all),
        cmocka_unit_test(
            tools_with_a_record_that_turn_to_a_slow_crawl_are_held_and_a_monitor_like_them_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

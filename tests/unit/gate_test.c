#include <stdio.h>

#include "addresses.h"
#include "scenes.h"
#include "test.h"

TEST(resemblance_never_blocks)
{
    for (virtual_software software = 0; software < SOFTWARE_KINDS; software++) {
        virtual_stage *stage = scene_besieged(software, PURPOSE_PAGE);
        assert_in_range(scene_swarm(stage, software, PURPOSE_PAGE, 5), 0, 25);
        virtual_client twin = client_create(software, &stage->random);
        for (int i = 0; i < 100; i++) {
            assert_int_not_equal(
                stage_send(stage, &twin, PURPOSE_PAGE, "/page/1").decision.id.policy,
                REEVE_POLICY_BLOCK);
        }
        stage_free(stage);
    }
}

TEST(one_address_cannot_raise_an_alarm)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int i = 0; i < 3000; i++) {
        virtual_client imitator =
            client_create(i % 2 ? SOFTWARE_CHROME : SOFTWARE_GIT, &stage->random);
        imitator.address = test_address("192.0.2.1");
        scene_ask(stage, &imitator, PURPOSE_PAGE, i % 4 < 2 ? "/page/" : "/backup", 3, 100);
        assert_int_equal(stage_count_alarms(stage), 0);
    }
    stage_free(stage);
}

TEST(a_frozen_learner_holds_off_no_swarm)
{
    virtual_stage *stage =
        stage_create(&virtual_sites[SITE_WIKI], (reeve_trainer_options){.frozen = true}, 7);
    scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 16);
    assert_int_equal(scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 2), 200);
    stage_free(stage);
}

TEST(cmabfas_holds_off_a_swarm_too)
{
    reeve_trainer_options options = {.learner = REEVE_LEARNER_CMABFAS};
    virtual_stage *stage = stage_create(&virtual_sites[SITE_WIKI], options, 7);
    scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 20);
    assert_in_range(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 5), 0, 25);
    stage_free(stage);
}

TEST(an_alarm_and_a_tools_record_survive_a_restart)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client regular = client_create(SOFTWARE_CURL, &stage->random);
    scene_ask(stage, &regular, PURPOSE_PAGE, "/page/", 2, REEVE_SECOND);
    scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 16);
    stage_restart(stage);
    assert_in_range(scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 2), 0, 10);
    assert_int_equal(scene_ask(stage, &regular, PURPOSE_PAGE, "/page/", 40, 0), 40);
    stage_free(stage);
}

TEST(without_the_daemon_the_model_holds_for_fifteen_minutes)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    stage->daemon_runs = false;
    scene_pass_time(stage, 14 * REEVE_MINUTE);
    assert_in_range(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 1), 0, 2);
    scene_pass_time(stage, REEVE_MINUTE + REEVE_SECOND);
    assert_int_equal(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 1), 100);
    stage_free(stage);
}

TEST(observing_raises_the_alarm_and_restricts_nobody)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    stage->observing = true;
    assert_int_equal(scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 20), 2000);
    virtual_client twin = client_create(SOFTWARE_CHROME, &stage->random);
    virtual_reply reply = stage_send(stage, &twin, PURPOSE_PAGE, "/page/1");
    assert_int_equal(reply.decision.id.policy, REEVE_POLICY_CHECK);
    assert_int_equal(reply.decision.applied, REEVE_POLICY_PASS);
    stage_free(stage);
}

TEST(a_tool_like_the_abuse_gets_through_by_retrying_as_told)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_GIT, PURPOSE_PAGE);
    virtual_client twin = client_create(SOFTWARE_GIT, &stage->random);
    virtual_reply refusal = stage_send(stage, &twin, PURPOSE_PAGE, "/page/0");
    assert_int_equal(refusal.status, 429);
    scene_swarm(stage, SOFTWARE_GIT, PURPOSE_PAGE, refusal.decision.retry_seconds);
    assert_int_equal(scene_ask(stage, &twin, PURPOSE_PAGE, "/page/", 20, 10), 20);
    stage_free(stage);
}

TEST(form_spam_puts_writes_in_the_sandbox_and_leaves_reading_alone)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_FORM);
    virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
    virtual_reply blind = stage_send(stage, &person, PURPOSE_FORM, "/login?right");
    assert_int_equal(blind.decision.id.policy, REEVE_POLICY_SANDBOX);
    assert_int_equal(blind.status, 307);
    assert_true(stage_send(stage, &person, PURPOSE_FORM, "/login?right").reached_site);
    person = client_create(SOFTWARE_CHROME, &stage->random);
    assert_int_equal(scene_browse(stage, &person, "/"), 0);
    assert_true(stage_send(stage, &person, PURPOSE_FORM, "/login?right").reached_site);
    stage_free(stage);
}

TEST(a_refused_script_write_has_a_way_through_by_loading_the_page_again)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_JSON_WRITE);
    virtual_client person;
    do {
        person = client_create(SOFTWARE_CHROME, &stage->random);
        stage_send(stage, &person, PURPOSE_JSON_WRITE, "/login");
    } while (stage_send(stage, &person, PURPOSE_JSON_WRITE, "/login").reached_site);
    assert_int_equal(scene_browse(stage, &person, "/"), 1);
    assert_true(stage_send(stage, &person, PURPOSE_JSON_WRITE, "/login").reached_site);
    stage_free(stage);
}

TEST(the_operators_rules_come_first)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    const reeve_path_rule paths[] = {{"", "/page/open", REEVE_PATH_EXEMPT},
                                     {"other.example", "/page", REEVE_PATH_EXEMPT}};
    const reeve_network_rule networks[] = {
        {"", test_network("192.0.2.0/24"), REEVE_NETWORK_DENY, 0},
        {"", test_network("192.0.2.8/29"), REEVE_NETWORK_ALLOW, 0},
        {"", test_network("192.0.2.9"), REEVE_NETWORK_DENY, stage->now},
        {"", test_network("192.0.2.1"), REEVE_NETWORK_CRAWLER, 0},
        {"", test_network("198.51.100.0/24"), REEVE_NETWORK_CRAWLER, 0}};
    stage_set_rules(stage, &(reeve_rules){.paths = paths,
                                          .path_count = REEVE_COUNT(paths),
                                          .networks = networks,
                                          .network_count = REEVE_COUNT(networks)});
    const struct {
        const char *address, *target;
        reeve_reason reason;
    } cases[] = {{"192.0.2.1", "/page/open", REEVE_REASON_DENIED},
                 {"192.0.2.9", "/page/1", REEVE_REASON_ALLOWED},
                 {"198.51.100.7", "/page/1", REEVE_REASON_CRAWLER},
                 {"203.0.113.1", "/page/open/1", REEVE_REASON_EXEMPT},
                 {"203.0.113.2", "/robots.txt", REEVE_REASON_EXEMPT},
                 {"203.0.113.3", "/page/opener", REEVE_REASON_RESEMBLES},
                 {"203.0.113.4", "/page/open/..;/1", REEVE_REASON_RESEMBLES}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        virtual_client client = client_create(SOFTWARE_CHROME, &stage->random);
        client.address = test_address(cases[i].address);
        reeve_reason reason =
            stage_send(stage, &client, PURPOSE_PAGE, cases[i].target).decision.id.reason;
        assert_int_equal(reason == REEVE_REASON_DIFFERS ? REEVE_REASON_RESEMBLES : reason,
                         cases[i].reason);
    }
    stage_free(stage);
}

TEST(a_verified_crawler_is_asked_to_wait_but_never_checked_or_blocked)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client crawler = client_create(SOFTWARE_CHROME, &stage->random);
    const reeve_network_rule range = {"", reeve_address_subscriber(&crawler.address),
                                      REEVE_NETWORK_CRAWLER, 0};
    stage_set_rules(stage, &(reeve_rules){.networks = &range, .network_count = 1});
    for (int round = 0; round < 3; round++) {
        scene_ask(stage, &crawler, PURPOSE_PAGE, "/page/", 100, 1);
        virtual_reply reply = stage_send(stage, &crawler, PURPOSE_PAGE, "/");
        assert_int_equal(reply.status, 429);
        assert_int_equal(reply.decision.id.policy, REEVE_POLICY_THROTTLE);
        assert_in_range(reply.decision.retry_seconds, 1, 60);
        scene_pass_time(stage, REEVE_MINUTE);
    }
    stage_free(stage);
}

static unsigned swarm_named(virtual_stage *stage, const char *agent, bool fetches_beacon,
                            unsigned seconds)
{
    unsigned reached = 0;
    for (unsigned i = 0; i < seconds * 50; i++) {
        virtual_client client = client_create(SOFTWARE_CHROME, &stage->random);
        reeve_span_copy(reeve_span_of(agent), client.agent, sizeof client.agent);
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%u", i);
        reached += scene_ask(stage, &client, PURPOSE_PAGE, prefix, 1, 20);
        if (fetches_beacon) {
            stage_send(stage, &client, PURPOSE_ASSET, REEVE_OWN_PATHS "seen");
        }
    }
    return reached;
}

TEST(abuse_that_takes_on_a_trait_of_peoples_is_caught_again)
{
    for (int fetches_beacon = 0; fetches_beacon < 2; fetches_beacon++) {
        virtual_stage *stage = scene_calm(SITE_WIKI);
        swarm_named(stage, "Mozilla/5.0 Chrome/120", false, 20);
        for (int i = 0; i < 10; i++) {
            virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
            reeve_span_copy(REEVE_SPAN("Mozilla/5.0 Chrome/131"), person.agent,
                            sizeof person.agent);
            assert_int_equal(scene_browse(stage, &person, "/"), 0);
            swarm_named(stage, "Mozilla/5.0 Chrome/120", false, 2);
        }
        swarm_named(stage, "Mozilla/5.0 Chrome/131", fetches_beacon, fetches_beacon ? 30 : 20);
        assert_in_range(swarm_named(stage, "Mozilla/5.0 Chrome/131", fetches_beacon, 10), 0, 10);
        stage_free(stage);
    }
}

TEST(a_pages_parallel_requests_are_each_redirected_once)
{
    const virtual_purpose purposes[] = {PURPOSE_DATA, PURPOSE_JSON_WRITE};
    for (size_t i = 0; i < REEVE_COUNT(purposes); i++) {
        virtual_purpose purpose = purposes[i];
        virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, purpose);
        virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
        assert_int_equal(scene_ask(stage, &person, purpose, "/login?", 6, 1), 0);
        assert_int_equal(scene_ask(stage, &person, purpose, "/login?", 6, 1), 6);
        stage_free(stage);
    }
}

/* Of 40 browsers a second amid a swarm like them, how many solutions the last 10 s refuse. */
static unsigned count_queued_solutions(unsigned pages)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    unsigned queued = 0;
    for (unsigned i = 0; i < 40 * 30; i++) {
        char target[32];
        snprintf(target, sizeof target, "/page/%u", i % pages);
        virtual_client member = client_create(SOFTWARE_CHROME, &stage->random);
        scene_ask(stage, &member, PURPOSE_PAGE, "/page/", 1, 25);
        virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
        person.keeps_cookies = true;
        virtual_reply reply = stage_send(stage, &person, PURPOSE_PAGE, target);
        if (reply.decision.action != REEVE_ACTION_CHECK) {
            continue;
        }
        if (stage_solve(stage, &person, reply.decision.token).status == 204) {
            scene_browse(stage, &person, target);
        } else {
            queued += i >= 40 * 20;
        }
    }
    stage_free(stage);
    return queued;
}

TEST(a_flash_crowd_amid_a_swarm_like_it_stops_queueing_but_solvers_that_crawl_do_not)
{
    assert_int_equal(count_queued_solutions(1), 0);
    assert_in_range(count_queued_solutions(300), 100, 400);
}

TEST(a_small_pool_of_patient_crawlers_raises_the_alarm)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (unsigned i = 0; i < 500; i++) {
        virtual_client crawler = client_create(SOFTWARE_CURL, &(reeve_random){i % 30});
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%u", i);
        scene_ask(stage, &crawler, PURPOSE_PAGE, prefix, 1, 70);
    }
    assert_true(stage_count_alarms(stage) > 0);
    stage_free(stage);
}

TEST(established_monitors_going_round_the_same_pages_raise_none)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (unsigned i = 0; i < 7200; i++) {
        virtual_client monitor = client_create(SOFTWARE_CURL, &(reeve_random){i % 61});
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%u", i % 10);
        assert_int_equal(scene_ask(stage, &monitor, PURPOSE_PAGE, prefix, 1, REEVE_SECOND), 1);
    }
    stage_free(stage);
}

TEST(tools_seen_along_with_a_few_scanners_are_not_taken_for_them)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int round = 0; round < 30; round++) {
        virtual_client scanner = client_create(SOFTWARE_LIBRARY, &stage->random);
        scanner.software = SOFTWARE_FEED_READER;
        scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 40, 25);
        virtual_client tool =
            client_create(round % 2 ? SOFTWARE_CURL : SOFTWARE_GIT, &stage->random);
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%d", round);
        assert_int_equal(scene_ask(stage, &tool, PURPOSE_PAGE, prefix, 1, 0), 1);
    }
    assert_int_equal(stage_count_alarms(stage), 1);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resemblance_never_blocks),
        cmocka_unit_test(one_address_cannot_raise_an_alarm),
        cmocka_unit_test(a_frozen_learner_holds_off_no_swarm),
        cmocka_unit_test(cmabfas_holds_off_a_swarm_too),
        cmocka_unit_test(an_alarm_and_a_tools_record_survive_a_restart),
        cmocka_unit_test(without_the_daemon_the_model_holds_for_fifteen_minutes),
        cmocka_unit_test(observing_raises_the_alarm_and_restricts_nobody),
        cmocka_unit_test(a_tool_like_the_abuse_gets_through_by_retrying_as_told),
        cmocka_unit_test(form_spam_puts_writes_in_the_sandbox_and_leaves_reading_alone),
        cmocka_unit_test(a_refused_script_write_has_a_way_through_by_loading_the_page_again),
        cmocka_unit_test(the_operators_rules_come_first),
        cmocka_unit_test(a_verified_crawler_is_asked_to_wait_but_never_checked_or_blocked),
        cmocka_unit_test(abuse_that_takes_on_a_trait_of_peoples_is_caught_again),
        cmocka_unit_test(a_pages_parallel_requests_are_each_redirected_once),
        cmocka_unit_test(
            a_flash_crowd_amid_a_swarm_like_it_stops_queueing_but_solvers_that_crawl_do_not),
        cmocka_unit_test(a_small_pool_of_patient_crawlers_raises_the_alarm),
        cmocka_unit_test(established_monitors_going_round_the_same_pages_raise_none),
        cmocka_unit_test(tools_seen_along_with_a_few_scanners_are_not_taken_for_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

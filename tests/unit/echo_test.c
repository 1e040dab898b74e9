#include "filter/encounter.h"
#include "scenes.h"
#include "test.h"

enum {
    NODES = 3,
    MANY_NODES = 12
};

static virtual_stage *calm_fleet(void)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    stage_grow(stage, NODES);
    return stage;
}

static virtual_stage *besieged_fleet(virtual_software software, virtual_purpose purpose)
{
    virtual_stage *stage = calm_fleet();
    scene_swarm(stage, software, purpose, 16);
    assert_int_equal(stage_count_alarms(stage), 1);
    return stage;
}

/* The client comes back the moment that it has its answer. */
static virtual_reply after_delay(virtual_stage *stage, virtual_reply reply)
{
    scene_pass_time(stage, reply.decision.delay);
    return reply;
}

static void keep_outcome(const reeve_outcome *outcome, void *user)
{
    *(reeve_outcome *)user = *outcome;
}

TEST(a_scanner_that_copies_a_browser_gets_no_probe_from_each_node)
{
    virtual_stage *stage = calm_fleet();
    unsigned reached = 0;
    for (int i = 0; i < 60; i++) {
        virtual_client scanner = client_create(SOFTWARE_CHROME, &stage->random);
        unsigned probes = scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 40, 17);
        reached += i >= 30 ? probes : 0;
    }
    assert_in_range(reached, 0, 30 * 40 / 20);
    stage_free(stage);
}

TEST(a_page_and_its_beacon_and_assets_make_one_visit_in_any_order_of_nodes)
{
    reeve_outcome outcome = {0};
    virtual_stage *stage =
        stage_create(&virtual_sites[SITE_WIKI],
                     (reeve_trainer_options){.on_outcome = keep_outcome, .user = &outcome}, 7);
    stage_grow(stage, NODES);
    for (unsigned first = 0; first < NODES; first++) {
        virtual_client reader = client_create(SOFTWARE_CHROME, &stage->random);
        stage->turn = first;
        scene_browse(stage, &reader, "/page/1");
        scene_pass_time(stage, 5 * REEVE_SECOND);
        assert_int_equal(outcome.verdict, REEVE_VERDICT_WANTED);
        assert_int_equal(outcome.report.tally.counts[REEVE_SIGN_ASSETS], 1);
        assert_int_equal(outcome.report.tally.counts[REEVE_SIGN_BEACONS_FETCHED], 1);
        for (int node = 0; node < NODES; node++) {
            virtual_reply reply = stage_send(stage, &reader, PURPOSE_ASSET, "/static/logo");
            assert_int_equal(reply.decision.context.standing, REEVE_STANDING_KNOWN);
        }
        scene_pass_time(stage, 5 * REEVE_SECOND);
    }
    stage_free(stage);
}

TEST(a_beacon_without_a_page_earns_no_standing)
{
    virtual_stage *stage = calm_fleet();
    virtual_client script = client_create(SOFTWARE_CHROME, &stage->random);
    for (int i = 0; i < 2 * NODES; i++) {
        stage_send(stage, &script, PURPOSE_ASSET, REEVE_OWN_PATHS "seen");
        scene_pass_time(stage, REEVE_SECOND);
    }
    assert_int_equal(stage_send(stage, &script, PURPOSE_PAGE, "/page/1").decision.context.standing,
                     REEVE_STANDING_NEW);
    stage_free(stage);
}

TEST(broken_images_on_other_nodes_block_nobody)
{
    virtual_stage *stage = calm_fleet();
    virtual_client reader = client_create(SOFTWARE_CHROME, &stage->random);
    stage_send(stage, &reader, PURPOSE_PAGE, "/page/1");
    assert_int_equal(scene_ask(stage, &reader, PURPOSE_ASSET, "/gone", 90, 0), 90);
    scene_pass_time(stage, REEVE_SECOND);
    assert_int_equal(scene_ask(stage, &reader, PURPOSE_PAGE, "/page/", NODES, 0), NODES);
    stage_free(stage);
}

TEST(credentials_that_another_node_asked_for_are_waited_for)
{
    virtual_stage *stage = calm_fleet();
    virtual_client tool = client_create(SOFTWARE_CURL, &stage->random);
    tool.credentials = "Basic YWRhOnNlY3JldA==";
    assert_int_equal(
        after_delay(stage, stage_send(stage, &tool, PURPOSE_PAGE, "/api/1")).decision.delay,
        REEVE_ECHO_DELAY);
    assert_int_equal(stage_send(stage, &tool, PURPOSE_PAGE, "/api/2").decision.delay, 0);
    stage_free(stage);
}

TEST(a_scanner_gets_as_far_as_on_one_node)
{
    unsigned reached[2];
    for (int fleet = 0; fleet < 2; fleet++) {
        virtual_stage *stage = fleet ? calm_fleet() : scene_calm(SITE_WIKI);
        virtual_client scanner = client_create(SOFTWARE_CURL, &stage->random);
        reached[fleet] = scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 100, 300);
        stage_free(stage);
    }
    assert_in_range(reached[0], 5, 20);
    assert_int_equal(reached[1], reached[0]);
}

/* How many of one client's requests reach the site, when it goes round that many made-up paths. */
static unsigned count_reach(int site, unsigned nodes, unsigned paths, unsigned requests,
                            reeve_time gap)
{
    virtual_stage *stage = scene_calm(site);
    stage_grow(stage, nodes);
    virtual_client client = client_create(SOFTWARE_CURL, &stage->random);
    unsigned reached = 0;
    for (unsigned i = 0; i < requests; i++) {
        const char target[] = {'/', (char)('a' + i % paths % 26), (char)('a' + i % paths / 26), 0};
        reached += stage_send(stage, &client, PURPOSE_PAGE, target).reached_site;
        scene_pass_time(stage, gap);
    }
    stage_free(stage);
    return reached;
}

TEST(a_site_that_answers_every_probe_alike_stops_a_scanner_as_on_one_node)
{
    unsigned alone = count_reach(SITE_APP, 1, 100, 100, 300);
    assert_in_range(alone, 5, 60);
    assert_int_equal(count_reach(SITE_APP, MANY_NODES, 100, 100, 300), alone);
}

TEST(a_client_that_repeats_one_miss_gets_as_far_as_on_one_node)
{
    assert_int_equal(count_reach(SITE_WIKI, 1, 1, 24, REEVE_SECOND), 24);
    assert_int_equal(count_reach(SITE_WIKI, MANY_NODES, 1, 24, REEVE_SECOND), 24);
}

TEST(a_tool_that_returns_as_told_to_another_node_has_its_tries_counted)
{
    virtual_stage *stage = besieged_fleet(SOFTWARE_CURL, PURPOSE_PAGE);
    virtual_client tool = client_create(SOFTWARE_CURL, &stage->random);
    virtual_reply reply = stage_send(stage, &tool, PURPOSE_PAGE, "/page/1");
    assert_int_equal(reply.decision.action, REEVE_ACTION_LATER);
    scene_pass_time(stage, reply.decision.retry_seconds * REEVE_SECOND);
    for (int peer = 0; peer < NODES - 1; peer++) {
        const reeve_visit *visit =
            reeve_table_find(&stage->peers[peer].filter.visits, reply.decision.visit_key);
        assert_int_equal(reeve_visit_tries(visit, reply.decision.context.target, stage->now), 1);
    }
    stage_free(stage);
}

TEST(an_echo_moves_to_another_clock_and_never_stays_never)
{
    reeve_echo echo = {.paged_at = 1000, .told_from = 1002};
    reeve_echo_shift(&echo, -90400);
    assert_int_equal(echo.paged_at, 910);
    assert_int_equal(echo.told_from, 912);
    assert_int_equal(echo.member_at, 0);
}

TEST(the_nodes_parts_of_a_grant_add_up_until_it_has_lain_unspent)
{
    for (unsigned units = 0; units < 2 * MANY_NODES; units++) {
        unsigned sum = 0;
        for (reeve_fleet_terms fleet = {.nodes = MANY_NODES}; fleet.rank < MANY_NODES;
             fleet.rank++) {
            sum += (unsigned)reeve_budget_divide_grant(units, &fleet, REEVE_SECOND).burst;
            assert_int_equal(reeve_budget_divide_grant(units, &fleet, 3 * REEVE_SECOND).burst,
                             (units + MANY_NODES - 1) / MANY_NODES);
        }
        assert_int_equal(sum, units);
    }
}

TEST(a_visit_that_met_the_check_gets_no_assets_from_another_node)
{
    virtual_stage *stage = besieged_fleet(SOFTWARE_CHROME, PURPOSE_PAGE);
    virtual_client script = client_create(SOFTWARE_CHROME, &stage->random);
    assert_false(stage_send(stage, &script, PURPOSE_PAGE, "/page/1").reached_site);
    scene_pass_time(stage, REEVE_ECHO_DELAY);
    assert_int_equal(scene_ask(stage, &script, PURPOSE_ASSET, "/static/", NODES, 0), 0);
    stage_free(stage);
}

TEST(a_page_that_an_address_has_read_is_known_as_such_on_every_node)
{
    virtual_stage *stage = calm_fleet();
    virtual_client reader = client_create(SOFTWARE_CHROME, &stage->random);
    reeve_decision decision = stage_send(stage, &reader, PURPOSE_PAGE, "/page/1").decision;
    scene_pass_time(stage, REEVE_ECHO_DELAY);
    for (int peer = 0; peer < NODES - 1; peer++) {
        assert_true(reeve_filter_note_reading(&stage->peers[peer].filter, decision.address_key,
                                              decision.context.target, stage->now));
    }
    stage_free(stage);
}

TEST(without_the_beacon_assets_from_other_nodes_confirm_a_browser)
{
    virtual_stage *stage = scene_calm(SITE_SHOP);
    stage_grow(stage, NODES);
    for (unsigned first = 0; first < NODES; first++) {
        virtual_client reader = client_create(SOFTWARE_CHROME, &stage->random);
        stage->turn = first;
        stage_send(stage, &reader, PURPOSE_PAGE, "/page/1");
        stage_send(stage, &reader, PURPOSE_ASSET, "/static/logo");
        scene_pass_time(stage, REEVE_SECOND);
        for (int node = 0; node < NODES; node++) {
            virtual_reply reply = stage_send(stage, &reader, PURPOSE_PAGE, "/page/2");
            assert_int_equal(reply.decision.context.standing, REEVE_STANDING_KNOWN);
        }
    }
    stage_free(stage);
}

TEST(probes_that_outrun_their_echoes_are_misses_where_the_site_redirects_them)
{
    for (unsigned nodes = 1; nodes <= NODES; nodes++) {
        reeve_outcome outcome = {0};
        virtual_stage *stage =
            stage_create(&virtual_sites[SITE_SHOP],
                         (reeve_trainer_options){.on_outcome = keep_outcome, .user = &outcome}, 7);
        stage_grow(stage, nodes);
        virtual_client scanner = client_create(SOFTWARE_CURL, &stage->random);
        scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 3, 0);
        scene_pass_time(stage, 5 * REEVE_SECOND);
        assert_int_equal(outcome.report.tally.counts[REEVE_SIGN_MISSES], 1);
        stage_free(stage);
    }
}

TEST(the_check_waits_for_its_echo_only_once_a_script_has_outrun_one)
{
    virtual_stage *stage = besieged_fleet(SOFTWARE_CHROME, PURPOSE_PAGE);
    for (int round = 0; round <= NODES; round++) {
        virtual_client script = client_create(SOFTWARE_CHROME, &stage->random);
        stage->turn = round;
        virtual_reply check =
            after_delay(stage, stage_send(stage, &script, PURPOSE_PAGE, "/page/1"));
        assert_int_equal(check.decision.delay, round == 0 ? 0 : REEVE_ECHO_DELAY);
        assert_int_equal(scene_ask(stage, &script, PURPOSE_ASSET, "/static/", NODES, 0),
                         round == 0 ? NODES - 1 : 0);
        scene_pass_time(stage, REEVE_SECOND);
    }
    stage_free(stage);
}

TEST(the_nodes_together_admit_what_one_would)
{
    virtual_stage *one = scene_besieged(SOFTWARE_CURL, PURPOSE_PAGE);
    virtual_stage *fleet = besieged_fleet(SOFTWARE_CURL, PURPOSE_PAGE);
    unsigned alone = scene_swarm(one, SOFTWARE_CURL, PURPOSE_PAGE, 30);
    assert_in_range(scene_swarm(fleet, SOFTWARE_CURL, PURPOSE_PAGE, 30), alone / 2, alone * 3 / 2);
    stage_free(one);
    stage_free(fleet);
}

TEST(a_form_that_is_sent_again_to_another_node_arrives)
{
    virtual_stage *stage = besieged_fleet(SOFTWARE_CHROME, PURPOSE_FORM);
    virtual_client writer = client_create(SOFTWARE_CHROME, &stage->random);
    virtual_reply reply = after_delay(stage, stage_send(stage, &writer, PURPOSE_FORM, "/login?1"));
    assert_int_equal(reply.decision.action, REEVE_ACTION_RESEND);
    assert_true(stage_send(stage, &writer, PURPOSE_FORM, "/login?1").reached_site);
    stage_free(stage);
}

TEST(a_clearance_holds_on_every_node_with_or_without_cookies)
{
    virtual_stage *stage = besieged_fleet(SOFTWARE_CHROME, PURPOSE_PAGE);
    for (int cookies = 0; cookies < 2; cookies++) {
        virtual_client reader = client_create(SOFTWARE_CHROME, &stage->random);
        reader.keeps_cookies = cookies;
        virtual_reply check = stage_send(stage, &reader, PURPOSE_PAGE, "/page/0");
        assert_int_equal(check.decision.action, REEVE_ACTION_CHECK);
        virtual_reply pass = after_delay(stage, stage_solve(stage, &reader, check.decision.token));
        assert_int_equal(pass.decision.delay, cookies ? 0 : REEVE_ECHO_DELAY);
        assert_true(
            after_delay(stage, stage_send(stage, &reader, PURPOSE_PAGE, "/page/0")).reached_site);
        assert_int_equal(scene_ask(stage, &reader, PURPOSE_PAGE, "/page/1", NODES, 0), NODES);
    }
    stage_free(stage);
}

TEST(a_token_is_good_under_the_keys_before_and_after_its_own)
{
    const reeve_key keys[] = {{{1}}, {{2}}, {{3}}, {{4}}};
    const reeve_signer signer = {&keys[0], 5, &keys[1]};
    for (size_t i = 0; i < REEVE_COUNT(keys); i++) {
        char token[REEVE_TOKEN_SIZE];
        reeve_clearance clearance = {1, reeve_second_of(STAGE_EPOCH)};
        reeve_clearance_seal((reeve_signer){&keys[i], 5, NULL}, &clearance, token);
        assert_int_equal(
            reeve_clearance_open(signer, reeve_span_of(token), STAGE_EPOCH, &clearance),
            i <= REEVE_OTHER_KEYS);
    }
}

TEST(each_echo_is_claimed_once)
{
    virtual_stage *stage = calm_fleet();
    reeve_filter *filter = &stage->filter;
    assert_int_equal(reeve_filter_claim_echoes(filter, 100000), 100000 - REEVE_ECHO_RING_CAPACITY);
    assert_int_equal(reeve_filter_claim_echoes(filter, 100005), 100000);
    assert_int_equal(reeve_filter_claim_echoes(filter, 100003), 100003);
    assert_int_equal(reeve_filter_claim_echoes(filter, 100009), 100005);
    assert_int_equal(reeve_filter_claim_echoes(filter, 7), 7);
    assert_int_equal(reeve_filter_claim_echoes(filter, 9), 7);
    stage_free(stage);
}

TEST(a_single_node_neither_echoes_nor_delays)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_FORM);
    virtual_client writer = client_create(SOFTWARE_CHROME, &stage->random);
    virtual_reply reply = stage_send(stage, &writer, PURPOSE_FORM, "/login?1");
    assert_int_equal(reply.decision.action, REEVE_ACTION_RESEND);
    assert_int_equal(reply.decision.delay, 0);
    assert_int_equal(stage->filter.echoes.count, 0);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scanner_that_copies_a_browser_gets_no_probe_from_each_node),
        cmocka_unit_test(a_page_and_its_beacon_and_assets_make_one_visit_in_any_order_of_nodes),
        cmocka_unit_test(a_beacon_without_a_page_earns_no_standing),
        cmocka_unit_test(broken_images_on_other_nodes_block_nobody),
        cmocka_unit_test(credentials_that_another_node_asked_for_are_waited_for),
        cmocka_unit_test(a_scanner_gets_as_far_as_on_one_node),
        cmocka_unit_test(a_site_that_answers_every_probe_alike_stops_a_scanner_as_on_one_node),
        cmocka_unit_test(a_client_that_repeats_one_miss_gets_as_far_as_on_one_node),
        cmocka_unit_test(a_tool_that_returns_as_told_to_another_node_has_its_tries_counted),
        cmocka_unit_test(an_echo_moves_to_another_clock_and_never_stays_never),
        cmocka_unit_test(the_nodes_parts_of_a_grant_add_up_until_it_has_lain_unspent),
        cmocka_unit_test(a_visit_that_met_the_check_gets_no_assets_from_another_node),
        cmocka_unit_test(a_page_that_an_address_has_read_is_known_as_such_on_every_node),
        cmocka_unit_test(without_the_beacon_assets_from_other_nodes_confirm_a_browser),
        cmocka_unit_test(probes_that_outrun_their_echoes_are_misses_where_the_site_redirects_them),
        cmocka_unit_test(the_check_waits_for_its_echo_only_once_a_script_has_outrun_one),
        cmocka_unit_test(the_nodes_together_admit_what_one_would),
        cmocka_unit_test(a_form_that_is_sent_again_to_another_node_arrives),
        cmocka_unit_test(a_clearance_holds_on_every_node_with_or_without_cookies),
        cmocka_unit_test(a_token_is_good_under_the_keys_before_and_after_its_own),
        cmocka_unit_test(each_echo_is_claimed_once),
        cmocka_unit_test(a_single_node_neither_echoes_nor_delays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

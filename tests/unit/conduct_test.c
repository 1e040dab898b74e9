#include <stdio.h>

#include "addresses.h"
#include "scenes.h"
#include "test.h"

static virtual_reply ask_home(virtual_stage *stage, virtual_client *client)
{
    return stage_send(stage, client, PURPOSE_PAGE, "/");
}

TEST(a_scanner_is_blocked_on_every_shape_of_site_without_a_daemon)
{
    for (int site = 0; site < SITES; site++) {
        virtual_stage *stage = scene_calm(site);
        stage->daemon_runs = false;
        virtual_client scanner = client_create(SOFTWARE_LIBRARY, &stage->random);
        assert_in_range(scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 300, 20), 8, 65);
        virtual_reply reply = ask_home(stage, &scanner);
        assert_int_equal(reply.status, 429);
        assert_int_equal(reply.decision.id.policy, REEVE_POLICY_BLOCK);
        assert_int_equal(reply.decision.id.reason,
                         site == SITE_APP ? REEVE_REASON_PACE : REEVE_REASON_PROBING);
        stage_free(stage);
    }
}

TEST(a_block_ends_by_itself_and_grows_on_repeat)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client scanner = client_create(SOFTWARE_LIBRARY, &stage->random);
    for (unsigned seconds = 60; seconds <= 960; seconds *= 4) {
        scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 30, 0);
        assert_in_range(ask_home(stage, &scanner).decision.retry_seconds, seconds - 1, seconds);
        scene_pass_time(stage, seconds * REEVE_SECOND);
        assert_true(ask_home(stage, &scanner).reached_site);
    }
    stage_free(stage);
}

TEST(changing_agent_and_ipv6_address_resets_nothing)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    unsigned reached = 0;
    for (int i = 0; i < 200; i++) {
        virtual_client scanner = client_create(SOFTWARE_LIBRARY, &stage->random);
        client_make_up_name(&scanner, &stage->random);
        scanner.address = test_address("2001:db8::1");
        scanner.address.bytes[12] = (uint8_t)i;
        scanner.shuffle = i >= 100 ? i : 0;
        reached += scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 1, 20);
    }
    assert_in_range(reached, 30, 65);
    stage_free(stage);
}

TEST(one_scanner_does_not_trouble_its_neighbours)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client scanner = client_create(SOFTWARE_CURL, &stage->random);
    scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 500, 10);
    virtual_client tool = scanner;
    client_make_up_name(&tool, &stage->random);
    assert_true(ask_home(stage, &tool).reached_site);
    unsigned checks = 0;
    for (int i = 0; i < 200; i++) {
        virtual_client person = client_create(i % 3, &stage->random);
        person.address = scanner.address;
        checks += scene_browse(stage, &person, "/");
        scene_pass_time(stage, 100);
    }
    assert_int_equal(checks, 0);
    stage_free(stage);
}

TEST(a_person_with_the_scanners_address_and_agent_gets_through_even_without_cookies)
{
    for (int cookies = 0; cookies < 2; cookies++) {
        virtual_stage *stage = scene_calm(SITE_WIKI);
        virtual_client scanner = client_create(SOFTWARE_CHROME, &stage->random);
        scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 40, 10);
        virtual_client person = scanner;
        person.keeps_cookies = cookies;
        assert_int_equal(scene_browse(stage, &person, "/page/1"), 1);
        assert_int_equal(scene_browse(stage, &person, "/page/2"), 0);
        if (cookies) {
            assert_false(stage_send(stage, &scanner, PURPOSE_PAGE, "/page/1").reached_site);
        }
        stage_free(stage);
    }
}

TEST(another_sites_page_cannot_get_a_person_blocked)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client person = client_create(SOFTWARE_FIREFOX, &stage->random);
    assert_in_range(scene_ask(stage, &person, PURPOSE_FOREIGN_IMAGE, "/backup", 2000, 5), 1, 100);
    virtual_reply induced = stage_send(stage, &person, PURPOSE_FOREIGN_IMAGE, "/backup");
    assert_int_equal(induced.decision.id.policy, REEVE_POLICY_THROTTLE);
    assert_int_equal(scene_browse(stage, &person, "/"), 0);
    stage_free(stage);
}

TEST(a_page_full_of_broken_images_blocks_nobody)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
    scene_browse(stage, &person, "/");
    assert_int_equal(scene_ask(stage, &person, PURPOSE_ASSET, "/thumbnail", 300, 5), 300);
    assert_int_equal(scene_browse(stage, &person, "/page/1"), 0);
    stage_free(stage);
}

TEST(forgetting_lifts_a_block_once)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client scanner = client_create(SOFTWARE_LIBRARY, &stage->random);
    scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 30, 0);
    reeve_network network = reeve_address_subscriber(&scanner.address);
    reeve_trainer_forget(stage->trainer, &network, stage->now);
    scene_pass_time(stage, REEVE_SECOND);
    assert_in_range(scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 30, 0), 8, 15);
    stage_free(stage);
}

TEST(a_block_does_not_outlast_a_jump_of_the_clock)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client scanner = client_create(SOFTWARE_LIBRARY, &stage->random);
    scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 30, 0);
    stage->now -= REEVE_DAY;
    assert_true(ask_home(stage, &scanner).reached_site);
    stage_free(stage);
}

TEST(a_client_with_working_credentials_may_be_fast)
{
    virtual_stage *stage = scene_calm(SITE_APP);
    virtual_client client = client_create(SOFTWARE_CURL, &stage->random);
    client.credentials = "Bearer abc";
    assert_int_equal(scene_ask(stage, &client, PURPOSE_DATA, "/api/", 3000, 10), 3000);
    stage_free(stage);
}

TEST(made_up_credentials_excuse_neither_guessing_nor_probing)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client client = client_create(SOFTWARE_CURL, &stage->random);
    client.credentials = "x";
    ask_home(stage, &client);
    assert_in_range(scene_ask(stage, &client, PURPOSE_FORM, "/login?", 500, 10), 1, 25);
    client.address.bytes[15]++;
    ask_home(stage, &client);
    assert_in_range(scene_ask(stage, &client, PURPOSE_PAGE, "/backup", 500, 10), 1, 45);
    stage_free(stage);
}

TEST(a_tool_that_waits_as_told_is_slowed_but_its_block_never_grows)
{
    virtual_stage *stage = scene_calm(SITE_APP);
    virtual_client client = client_create(SOFTWARE_CURL, &stage->random);
    unsigned waits = 0;
    for (int i = 0; i < 1000; i++) {
        char target[32];
        snprintf(target, sizeof target, "/api/%d", i);
        uint32_t seconds = stage_send(stage, &client, PURPOSE_DATA, target).decision.retry_seconds;
        assert_in_range(seconds, 0, 15);
        waits += seconds > 0;
        scene_pass_time(stage, seconds * REEVE_SECOND + 10);
    }
    assert_in_range(waits, 2, 20);
    stage_free(stage);
}

TEST(numbered_pages_of_one_length_are_no_probes)
{
    virtual_stage *stage = scene_calm(SITE_APP);
    virtual_client client = client_create(SOFTWARE_CURL, &stage->random);
    assert_int_equal(scene_ask(stage, &client, PURPOSE_PAGE, "/page/", 55, 10), 55);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scanner_is_blocked_on_every_shape_of_site_without_a_daemon),
        cmocka_unit_test(a_block_ends_by_itself_and_grows_on_repeat),
        cmocka_unit_test(changing_agent_and_ipv6_address_resets_nothing),
        cmocka_unit_test(one_scanner_does_not_trouble_its_neighbours),
        cmocka_unit_test(
            a_person_with_the_scanners_address_and_agent_gets_through_even_without_cookies),
        cmocka_unit_test(another_sites_page_cannot_get_a_person_blocked),
        cmocka_unit_test(a_page_full_of_broken_images_blocks_nobody),
        cmocka_unit_test(forgetting_lifts_a_block_once),
        cmocka_unit_test(a_block_does_not_outlast_a_jump_of_the_clock),
        cmocka_unit_test(a_client_with_working_credentials_may_be_fast),
        cmocka_unit_test(made_up_credentials_excuse_neither_guessing_nor_probing),
        cmocka_unit_test(a_tool_that_waits_as_told_is_slowed_but_its_block_never_grows),
        cmocka_unit_test(numbered_pages_of_one_length_are_no_probes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

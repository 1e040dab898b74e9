#include "scenes.h"
#include "test.h"

static reeve_decision decide(virtual_stage *stage, virtual_software software,
                             virtual_purpose purpose)
{
    virtual_client client = client_create(software, &stage->random);
    return stage_send(stage, &client, purpose, "/page/1").decision;
}

static reeve_kind_rule rule_for(virtual_stage *stage, virtual_software software,
                                virtual_purpose purpose, bool denies)
{
    reeve_decision decision = decide(stage, software, purpose);
    return (reeve_kind_rule){.kind_id = reeve_context_kind_id(&decision.context), .denies = denies};
}

TEST(a_denied_tool_is_refused_until_the_rule_ends)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    const reeve_kind_rule kinds[] = {
        rule_for(stage, SOFTWARE_LIBRARY, PURPOSE_PAGE, true),
        {.agent = "GIT/", .denies = true, .expires = stage->now + REEVE_SECOND},
        {.site = "elsewhere.test", .agent = "curl", .denies = true},
        {.agent = "git"}};
    stage_set_rules(stage, &(reeve_rules){.kinds = kinds, .kind_count = REEVE_COUNT(kinds)});
    assert_int_equal(decide(stage, SOFTWARE_LIBRARY, PURPOSE_PAGE).action, REEVE_ACTION_DENY);
    assert_int_equal(decide(stage, SOFTWARE_GIT, PURPOSE_PAGE).action, REEVE_ACTION_DENY);
    assert_int_equal(decide(stage, SOFTWARE_CURL, PURPOSE_PAGE).action, REEVE_ACTION_PROCEED);
    scene_pass_time(stage, REEVE_SECOND);
    assert_int_equal(decide(stage, SOFTWARE_GIT, PURPOSE_PAGE).action, REEVE_ACTION_PROCEED);
    stage_free(stage);
}

TEST(a_denied_browser_gets_in_after_one_check)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    const reeve_kind_rule rule = {.agent = "Chrome", .denies = true};
    stage_set_rules(stage, &(reeve_rules){.kinds = &rule, .kind_count = 1});
    virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
    assert_int_equal(scene_browse(stage, &person, "/page/1"), 1);
    assert_int_equal(scene_browse(stage, &person, "/page/2"), 0);
    assert_true(stage_send(stage, &person, PURPOSE_FORM, "/page/2").reached_site);
    assert_int_equal(decide(stage, SOFTWARE_CHROME, PURPOSE_FORM).action, REEVE_ACTION_CHECK);
    stage_free(stage);
}

TEST(a_deny_of_a_pages_requests_spares_those_who_have_the_page)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    const reeve_kind_rule rule = rule_for(stage, SOFTWARE_CHROME, PURPOSE_DATA, true);
    stage_set_rules(stage, &(reeve_rules){.kinds = &rule, .kind_count = 1});
    assert_int_equal(decide(stage, SOFTWARE_CHROME, PURPOSE_DATA).action, REEVE_ACTION_LATER);
    virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
    assert_int_equal(scene_browse(stage, &person, "/page/1"), 0);
    assert_true(stage_send(stage, &person, PURPOSE_DATA, "/page/1").reached_site);
    stage_free(stage);
}

TEST(an_allowed_kind_is_spared_the_alarm_but_not_its_own_conduct)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CURL, PURPOSE_PAGE);
    const reeve_kind_rule rule = rule_for(stage, SOFTWARE_CURL, PURPOSE_PAGE, false);
    stage_set_rules(stage, &(reeve_rules){.kinds = &rule, .kind_count = 1});
    assert_int_equal(scene_swarm(stage, SOFTWARE_CURL, PURPOSE_PAGE, 2), 200);
    virtual_client scanner = client_create(SOFTWARE_CURL, &stage->random);
    assert_in_range(scene_ask(stage, &scanner, PURPOSE_PAGE, "/backup", 100, 10), 1, 40);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_denied_tool_is_refused_until_the_rule_ends),
        cmocka_unit_test(a_denied_browser_gets_in_after_one_check),
        cmocka_unit_test(a_deny_of_a_pages_requests_spares_those_who_have_the_page),
        cmocka_unit_test(an_allowed_kind_is_spared_the_alarm_but_not_its_own_conduct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

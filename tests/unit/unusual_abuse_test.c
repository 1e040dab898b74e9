/* Guessing, spam and scanning by a less usual method, or that the site answers in an odd way. */
#include "calls.h"
#include "test.h"

enum {
    ATTEMPTS = 2000, /* that are counted, after the time to learn */
    PATHS_A_SCANNER = 40
};

static unsigned write_once_each(virtual_stage *stage, const call_kind *write, bool names_browser,
                                unsigned count, reeve_time gap)
{
    unsigned reached = 0;
    for (unsigned i = 0; i < count; i++) {
        virtual_client member = call_newcomer(stage, SOFTWARE_LIBRARY);
        if (names_browser) {
            client_borrow_name(&member, SOFTWARE_CHROME, &stage->random);
        }
        reached += call_send(stage, &member, write, "/session");
        scene_pass_time(stage, gap);
    }
    return reached;
}

static void assert_swarm_is_held(const call_kind *write, bool names_browser, reeve_time gap)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    write_once_each(stage, write, names_browser, 800, gap);
    assert_in_range(write_once_each(stage, write, names_browser, ATTEMPTS, gap), 0, ATTEMPTS / 20);
    stage_free(stage);
}

TEST(guessing_by_put_is_held)
{
    const call_kind guess = {PURPOSE_JSON_WRITE, "PUT", .status = 401, .type = "application/json"};
    assert_swarm_is_held(&guess, false, REEVE_SECOND / 40);
    assert_swarm_is_held(&guess, false, REEVE_SECOND);
}

TEST(guessing_that_is_answered_400_is_held)
{
    const call_kind guess = {PURPOSE_JSON_WRITE, .status = 400, .type = "application/json"};
    assert_swarm_is_held(&guess, false, REEVE_SECOND / 40);
    assert_swarm_is_held(&guess, false, REEVE_SECOND);
}

TEST(spam_under_a_browsers_name_that_is_answered_204_is_held)
{
    assert_swarm_is_held(&(call_kind){PURPOSE_FORM, .status = 204}, true, REEVE_SECOND / 40);
}

TEST(scanning_that_is_answered_401_is_held)
{
    const call_kind probe = {PURPOSE_PAGE, .status = 401, .type = "text/html"};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int i = 0; i < 20; i++) {
        call_scan(stage, SOFTWARE_LIBRARY, &probe, PATHS_A_SCANNER, REEVE_SECOND / 40);
    }
    unsigned reached = 0;
    for (int i = 0; i < ATTEMPTS / PATHS_A_SCANNER; i++) {
        reached += call_scan(stage, SOFTWARE_LIBRARY, &probe, PATHS_A_SCANNER, REEVE_SECOND / 40);
    }
    assert_in_range(reached, 0, ATTEMPTS / 10);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guessing_by_put_is_held),
        cmocka_unit_test(guessing_that_is_answered_400_is_held),
        cmocka_unit_test(spam_under_a_browsers_name_that_is_answered_204_is_held),
        cmocka_unit_test(scanning_that_is_answered_401_is_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

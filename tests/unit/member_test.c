/* Whoever holds a cookie that the site gave at a log-in is established, at any address. */
#include "calls.h"
#include "test.h"

#define SESSION "session=5f1d0c7ab2e94c3d"

static void log_in(virtual_stage *stage)
{
    virtual_client person = call_newcomer(stage, SOFTWARE_CHROME);
    scene_browse(stage, &person, "/page/1");
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_header cookie = {REEVE_SPAN("SET-COOKIE"), REEVE_SPAN(SESSION "; HttpOnly")};
    reeve_response response = {.status = 303, .headers = &cookie, .header_count = 1};
    stage_exchange(stage, &person, client_request(&person, PURPOSE_FORM, "/login", headers),
                   response);
}

static reeve_standing standing_with(virtual_stage *stage, virtual_client *client,
                                    const char *cookies)
{
    reeve_span_copy(reeve_span_of(cookies), client->cookie, sizeof client->cookie);
    return stage_send(stage, client, PURPOSE_PAGE, "/page/2").decision.context.standing;
}

static virtual_stage *besieged_after_log_in(void)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    log_in(stage);
    scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, 16);
    assert_int_equal(stage_count_alarms(stage), 1);
    return stage;
}

TEST(the_cookie_of_a_log_in_is_known_at_another_address_and_after_a_restart)
{
    virtual_stage *stage = besieged_after_log_in();
    for (int restarts = 0; restarts < 2; restarts++) {
        virtual_client moved = call_newcomer(stage, SOFTWARE_CHROME);
        virtual_client forger = call_newcomer(stage, SOFTWARE_CHROME);
        assert_int_equal(standing_with(stage, &moved, "theme=dark; " SESSION),
                         REEVE_STANDING_MEMBER);
        assert_int_equal(standing_with(stage, &forger, "session=5f1d0c7ab2e94c3e"),
                         REEVE_STANDING_NEW);
        stage_restart(stage);
    }
    stage_free(stage);
}

TEST(a_member_is_found_behind_a_stranger_with_the_same_address_and_browser)
{
    virtual_stage *stage = besieged_after_log_in();
    virtual_client shared = call_newcomer(stage, SOFTWARE_CHROME);
    assert_int_equal(standing_with(stage, &shared, "theme=dark"), REEVE_STANDING_NEW);
    assert_int_equal(standing_with(stage, &shared, SESSION), REEVE_STANDING_MEMBER);

    shared = call_newcomer(stage, SOFTWARE_CHROME);
    assert_int_equal(standing_with(stage, &shared, "session=0000000000000000"), REEVE_STANDING_NEW);
    scene_pass_time(stage, 10 * REEVE_SECOND);
    assert_int_equal(standing_with(stage, &shared, SESSION), REEVE_STANDING_MEMBER);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cookie_of_a_log_in_is_known_at_another_address_and_after_a_restart),
        cmocka_unit_test(a_member_is_found_behind_a_stranger_with_the_same_address_and_browser),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

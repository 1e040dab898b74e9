#include <stdio.h>

#include "addresses.h"
#include "filter/writer.h"
#include "scenes.h"
#include "test.h"

static virtual_reply meet_check(virtual_stage *stage, virtual_client *client)
{
    *client = client_create(SOFTWARE_CHROME, &stage->random);
    virtual_reply reply = stage_send(stage, client, PURPOSE_PAGE, "/page/1");
    assert_int_equal(reply.decision.action, REEVE_ACTION_CHECK);
    return reply;
}

TEST(a_changed_foreign_or_old_challenge_does_not_open)
{
    const reeve_key key = {{1}};
    const reeve_signer signer = {&key, 5, NULL};
    reeve_challenge challenge = {1, 2, 3, 4, reeve_second_of(STAGE_EPOCH), REEVE_CHALLENGE_BITS, 0};
    reeve_clearance clearance;
    char token[REEVE_TOKEN_SIZE];
    reeve_challenge_seal(signer, &challenge, token);
    reeve_span text = reeve_span_of(token);
    assert_true(reeve_challenge_open(signer, text, STAGE_EPOCH, &challenge));
    assert_false(
        reeve_challenge_open((reeve_signer){&key, 6, NULL}, text, STAGE_EPOCH, &challenge));
    assert_false(
        reeve_challenge_open(signer, text, STAGE_EPOCH + REEVE_CHALLENGE_LIFETIME, &challenge));
    assert_false(reeve_clearance_open(signer, text, STAGE_EPOCH, &clearance));
    for (size_t i = 0; i < text.length; i++) {
        char kept = token[i];
        token[i] = kept == 'A' ? 'E' : 'A';
        assert_false(reeve_challenge_open(signer, text, STAGE_EPOCH, &challenge));
        token[i] = kept;
    }
}

TEST(a_solution_needs_the_work)
{
    /* SHA-256 of "abc" starts with 0xba, and that of "886" with 0x000f. */
    assert_false(reeve_challenge_is_solved(REEVE_SPAN("ab"), REEVE_SPAN("c"), 1));
    assert_true(reeve_challenge_is_solved(REEVE_SPAN("8"), REEVE_SPAN("86"), 12));
    assert_false(reeve_challenge_is_solved(REEVE_SPAN("8"), REEVE_SPAN("86"), 13));
}

TEST(the_way_back_stays_on_the_site)
{
    const char *cases[][2] = {
        {"/a?b=1&c", "/a?b=1&c"},  {"javascript:alert(1)", "/"},
        {"https://host/", "/"},    {"", "/"},
        {"//host", "/.//host"},    {"/\\host", "/./\\host"},
        {"/\t/host", "/%09/host"}, {"/a\r\nSet-Cookie: x", "/a%0D%0ASet-Cookie:%20x"}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        char text[64] = "";
        reeve_writer writer = {text, sizeof text - 1, 0};
        reeve_writer_put_local_url(&writer, reeve_span_of(cases[i][0]), false);
        assert_string_equal(text, cases[i][1]);
    }
}

TEST(the_page_shows_the_operators_and_the_visitors_text_as_text)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    stage_set_rules(stage, &(reeve_rules){.settings = {"<b>{{main}}", "a\"<i>@example.org"}});
    virtual_client client;
    virtual_reply reply = meet_check(stage, &client);
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(&client, PURPOSE_PAGE, "/\"><script>'", headers);
    reeve_answer answer;
    char buffer[4096];
    size_t size =
        reeve_answer_build(&stage->filter, &request, &reply.decision, buffer, 10, &answer);
    assert_int_equal(
        reeve_answer_build(&stage->filter, &request, &reply.decision, buffer, size, &answer), size);
    assert_true(reeve_span_contains(answer.body, REEVE_SPAN("&lt;b&gt;{{main}}")));
    assert_true(
        reeve_span_contains(answer.body, REEVE_SPAN("\"mailto:a&quot;&lt;i&gt;@example.org\"")));
    assert_true(
        reeve_span_contains(answer.body, REEVE_SPAN("to=/&quot;&gt;&lt;script&gt;&#39;\"")));
    stage_free(stage);
}

TEST(the_way_without_javascript_takes_its_wait)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    virtual_client person;
    virtual_reply check = meet_check(stage, &person);
    assert_int_equal(stage_redeem_wait(stage, &person, check.decision.token).status, 429);
    scene_swarm(stage, SOFTWARE_CHROME, PURPOSE_PAGE, REEVE_WAIT_SECONDS);
    assert_int_equal(stage_redeem_wait(stage, &person, check.decision.token).status, 303);
    person.address = test_address("2001:db8::5");
    assert_int_equal(scene_browse(stage, &person, "/page/1"), 0);
    stage_free(stage);
}

TEST(a_solution_shared_by_a_swarm_is_one_visit)
{
    for (int cookies = 0; cookies < 2; cookies++) {
        virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
        virtual_client solver;
        virtual_reply check = meet_check(stage, &solver);
        unsigned reached = 0;
        for (int i = 0; i < 1000; i++) {
            virtual_client member = client_create(SOFTWARE_CHROME, &stage->random);
            member.keeps_cookies = cookies;
            stage_solve(stage, &member, check.decision.token);
            reached += stage_send(stage, &member, PURPOSE_PAGE, "/page/1").reached_site;
        }
        assert_in_range(reached, 1, 310);
        stage_free(stage);
    }
}

TEST(clearances_from_an_address_that_abused_one_share_a_persons_pace)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client crawler = client_create(SOFTWARE_CHROME, &stage->random);
    unsigned reached = 0;
    for (int i = 0; i < 3000; i++) {
        char target[32];
        snprintf(target, sizeof target, "/page/%d", i);
        crawler.cookie[0] = '\0';
        virtual_reply reply = stage_send(stage, &crawler, PURPOSE_PAGE, target);
        if (reply.decision.action == REEVE_ACTION_CHECK) {
            stage_solve(stage, &crawler, reply.decision.token);
            reply = stage_send(stage, &crawler, PURPOSE_PAGE, target);
        }
        reached += i >= 1000 && reply.reached_site;
        scene_pass_time(stage, 50);
    }
    assert_in_range(reached, 0, 40);
    stage_free(stage);
}

TEST(a_decision_id_tells_its_decision_and_survives_no_typing_error)
{
    reeve_decision_id id = {STAGE_EPOCH, REEVE_POLICY_BLOCK, REEVE_REASON_WRITING, 0xdeadbeef};
    reeve_decision_id read;
    char text[REEVE_DECISION_ID_LENGTH + 1];
    reeve_decision_id_format(&id, text);
    assert_true(reeve_decision_id_parse(reeve_span_of(text), &read));
    assert_true(read.time == id.time && read.policy == id.policy && read.reason == id.reason &&
                read.visit == id.visit);
    for (int i = 0; i < REEVE_DECISION_ID_LENGTH; i++) {
        char kept = text[i];
        text[i] = kept == '0' ? '1' : '0';
        assert_false(reeve_decision_id_parse(reeve_span_of(text), &read));
        text[i] = kept;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_foreign_or_old_challenge_does_not_open),
        cmocka_unit_test(a_solution_needs_the_work),
        cmocka_unit_test(the_way_back_stays_on_the_site),
        cmocka_unit_test(the_page_shows_the_operators_and_the_visitors_text_as_text),
        cmocka_unit_test(the_way_without_javascript_takes_its_wait),
        cmocka_unit_test(a_solution_shared_by_a_swarm_is_one_visit),
        cmocka_unit_test(clearances_from_an_address_that_abused_one_share_a_persons_pace),
        cmocka_unit_test(a_decision_id_tells_its_decision_and_survives_no_typing_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Honest traffic that has something of abuse about it, from a cold start and with the defaults. */
#include "calls.h"
#include "test.h"

#define PROBE_GAP (REEVE_SECOND / 3)

/* A new person opens one of so many pages. Returns how many checks they met. */
static unsigned newcomer_reads(virtual_stage *stage, unsigned pages)
{
    virtual_client person = call_newcomer(stage, SOFTWARE_CHROME);
    return scene_browse_any(stage, &person, pages);
}

TEST(pollers_whose_query_never_repeats_are_served)
{
    const call_kind poll = {PURPOSE_DATA, .header = "X-Api-Key:abc", .type = "application/json"};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    virtual_client pollers[50];
    for (size_t i = 0; i < REEVE_COUNT(pollers); i++) {
        pollers[i] = call_newcomer(stage, SOFTWARE_LIBRARY);
    }
    unsigned refused = 0;
    for (unsigned turn = 0; turn < 6000; turn++) {
        refused += !call_send(stage, &pollers[turn % REEVE_COUNT(pollers)], &poll,
                              "/api/events?since=%u", turn);
        scene_pass_time(stage, 30 * REEVE_SECOND / REEVE_COUNT(pollers));
    }
    assert_int_equal(refused, 0);
    stage_free(stage);
}

/* Each user makes six calls with a token, which the site has never been seen to ask for. */
static unsigned count_refusals_of_app(const call_kind *call, const char *prefix, unsigned targets,
                                      reeve_time gap)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    unsigned refused = 0;
    for (int users = 0; users < 400; users++) {
        virtual_client user = call_newcomer(stage, SOFTWARE_LIBRARY);
        user.credentials = "Bearer token";
        for (int calls = 0; calls < 6; calls++) {
            refused += !call_send(stage, &user, call, "%s%u", prefix, call_draw(stage, targets));
            scene_pass_time(stage, gap);
        }
    }
    stage_free(stage);
    return refused;
}

TEST(the_users_of_a_phone_app_are_served_whether_it_reads_by_get_or_by_post)
{
    const call_kind query = {PURPOSE_JSON_WRITE, .type = "application/json"};
    assert_int_equal(count_refusals_of_app(&call_json, "/api/items/", 10000, REEVE_SECOND), 0);
    assert_int_equal(count_refusals_of_app(&query, "/graphql/v", 1, 3 * REEVE_SECOND), 0);
}

/* So many curl users make one call each, for one of so many URLs. Returns how many were refused. */
static unsigned call_once_each(virtual_stage *stage, unsigned callers, unsigned targets,
                               reeve_time gap)
{
    unsigned refused = 0;
    for (unsigned i = 0; i < callers; i++) {
        virtual_client caller = call_newcomer(stage, SOFTWARE_CURL);
        refused +=
            !call_send(stage, &caller, &call_json, "/api/packages/%u", call_draw(stage, targets));
        scene_pass_time(stage, gap);
    }
    return refused;
}

TEST(one_off_callers_of_an_api_are_served)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    assert_int_equal(call_once_each(stage, 1200, 200, 9 * REEVE_SECOND), 0);
    stage_free(stage);
}

TEST(bursts_of_fresh_build_machines_are_served_each_time)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int burst = 0; burst < 12; burst++) {
        assert_int_equal(call_once_each(stage, 30, 10, REEVE_SECOND / 3), 0);
        scene_pass_time(stage, 110 * REEVE_SECOND);
    }
    stage_free(stage);
}

TEST(the_hourly_subscribers_of_twenty_feeds_are_served)
{
    const call_kind feed = {PURPOSE_DATA, .type = "application/atom+xml"};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    static virtual_client readers[600];
    for (size_t i = 0; i < REEVE_COUNT(readers); i++) {
        readers[i] = client_create(SOFTWARE_FEED_READER, &stage->random);
    }
    unsigned refused = 0;
    for (size_t turn = 0; turn < 3 * REEVE_COUNT(readers); turn++) {
        refused += !call_send(stage, &readers[turn % REEVE_COUNT(readers)], &feed,
                              "/boards/%zu.rss", turn % 20);
        scene_pass_time(stage, REEVE_HOUR / REEVE_COUNT(readers));
    }
    assert_int_equal(refused, 0);
    stage_free(stage);
}

/* A person opens a page, whose script then posts to it. Returns how many posts were refused. */
static unsigned count_refused_posts(const virtual_site *site, unsigned posts, reeve_time gap,
                                    reeve_time pause_after_eight)
{
    const call_kind post = {PURPOSE_JSON_WRITE,
                            .header = "Content-Type:application/x-www-form-urlencoded",
                            .type = "text/html"};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    stage->site = site;
    virtual_client person = call_newcomer(stage, SOFTWARE_CHROME);
    if (stage_send(stage, &person, PURPOSE_PAGE, "/").beacon) {
        stage_send(stage, &person, PURPOSE_ASSET, REEVE_OWN_PATHS "seen");
    }
    unsigned refused = 0;
    for (unsigned i = 1; i <= posts; i++) {
        refused += !call_send(stage, &person, &post, "/search");
        scene_pass_time(stage, i % 8 == 0 ? pause_after_eight : gap);
    }
    stage_free(stage);
    return refused;
}

TEST(search_as_you_type_is_served_though_it_posts_and_gets_html)
{
    assert_int_equal(count_refused_posts(&virtual_sites[SITE_WIKI], 200, 400, 10 * REEVE_SECOND),
                     0);
}

TEST(a_person_may_post_every_two_minutes_where_the_beacon_is_forbidden)
{
    assert_int_equal(
        count_refused_posts(&virtual_sites[SITE_SHOP], 60, 2 * REEVE_MINUTE, 2 * REEVE_MINUTE), 0);
}

TEST(an_office_with_one_address_and_one_browser_gets_every_page_after_one_check_at_most)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    static virtual_client staff[200];
    unsigned checks[REEVE_COUNT(staff)] = {0};
    staff[0] = call_newcomer(stage, SOFTWARE_CHROME);
    for (size_t i = 1; i < REEVE_COUNT(staff); i++) {
        staff[i] = staff[0];
    }
    for (size_t page = 0; page < 60 * REEVE_COUNT(staff); page++) {
        unsigned who = call_draw(stage, REEVE_COUNT(staff));
        checks[who] += scene_browse_any(stage, &staff[who], 20000);
        assert_in_range(checks[who], 0, 1);
        scene_pass_time(stage, REEVE_MINUTE / REEVE_COUNT(staff));
    }
    stage_free(stage);
}

TEST(a_cohort_that_is_wary_of_scanners_still_serves_feed_discovery_and_monitors)
{
    const call_kind log_in_wall = {PURPOSE_PAGE, .status = 302, .location = "/login"};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int i = 0; i < 8; i++) {
        call_scan(stage, SOFTWARE_LIBRARY, &call_missing, 20, PROBE_GAP);
        scene_pass_time(stage, 6 * REEVE_MINUTE);
    }
    virtual_client reader = call_newcomer(stage, SOFTWARE_LIBRARY);
    virtual_client monitor = call_newcomer(stage, SOFTWARE_LIBRARY);
    assert_true(call_send(stage, &reader, &call_missing, "/atom.xml"));
    assert_true(call_send(stage, &reader, &call_missing, "/rss.xml"));
    for (int round = 0; round < 30; round++) {
        assert_true(stage_send(stage, &reader, PURPOSE_DATA, "/feed.xml").reached_site);
        assert_true(call_send(stage, &monitor, &log_in_wall, "/account"));
        assert_true(call_send(stage, &monitor, &log_in_wall, "/admin"));
        scene_pass_time(stage, REEVE_MINUTE);
        if (round % 10 == 0) {
            assert_int_equal(call_scan(stage, SOFTWARE_LIBRARY, &call_missing, 8, PROBE_GAP), 3);
        }
    }
    stage_free(stage);
}

static void bot_reads(virtual_stage *stage)
{
    virtual_client bot = call_newcomer(stage, SOFTWARE_CHROME);
    call_send(stage, &bot, &call_page, "/page/%u", call_draw(stage, 9000));
}

TEST(slow_scanners_and_bots_that_copy_chrome_put_hardly_anyone_behind_the_check)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    const unsigned people = 2400;
    unsigned checks = 0;
    for (unsigned i = 0; i < people; i++) {
        if (i % 50 == 0) {
            call_scan(stage, SOFTWARE_CHROME, &call_missing, 30, PROBE_GAP);
        }
        if (i % 10 == 0) {
            bot_reads(stage);
        }
        virtual_client person = call_newcomer(stage, SOFTWARE_CHROME);
        if (i % 20 == 0) {
            call_send(stage, &person, &call_missing, "/dead-link-%u", i);
            scene_pass_time(stage, 2 * REEVE_SECOND);
        }
        checks += scene_browse_any(stage, &person, 300);
        scene_pass_time(stage, 6 * REEVE_SECOND);
    }
    assert_in_range(checks, 0, people / 50);
    stage_free(stage);
}

TEST(an_install_script_is_served_to_curl_among_scanners_that_use_curl)
{
    const call_kind script = {PURPOSE_DATA, .type = "text/plain", .is_file = true};
    virtual_stage *stage = scene_calm(SITE_WIKI);
    unsigned refused = 0;
    for (int minute = 0; minute < 180; minute++) {
        call_scan(stage, SOFTWARE_CURL, &call_missing, 30, PROBE_GAP);
        scene_pass_time(stage, 50 * REEVE_SECOND);
        /* The first user comes when the scanners have long been learnt. */
        virtual_client user = call_newcomer(stage, SOFTWARE_CURL);
        refused += minute >= 60 && !call_send(stage, &user, &script, "/install.sh");
    }
    assert_int_equal(refused, 0);
    stage_free(stage);
}

TEST(the_ordinary_day_of_a_big_site_is_no_surge_at_a_cold_start)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    const unsigned a_second = 14;
    const unsigned people = a_second * 1200;
    unsigned checks = 0;
    for (unsigned i = 0; i < people; i++) {
        checks += newcomer_reads(stage, 50000);
        scene_pass_time(stage, REEVE_SECOND / a_second);
    }
    assert_in_range(checks, 0, people / 100);
    stage_free(stage);
}

TEST(an_alarm_about_browsers_ends_though_a_trickle_of_such_bots_goes_on)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    for (int second = 0; second < 300; second++) {
        bot_reads(stage);
        scene_pass_time(stage, REEVE_SECOND);
    }
    assert_int_equal(stage_count_alarms(stage), 1);
    /* For ten minutes, 600 people and 300 bots an hour. */
    for (int i = 0; i < 150; i++) {
        if (call_draw(stage, 3) == 0) {
            bot_reads(stage);
        } else {
            newcomer_reads(stage, 300);
        }
        scene_pass_time(stage, call_draw(stage, 8 * REEVE_SECOND));
    }
    assert_int_equal(stage_count_alarms(stage), 0);
    stage_free(stage);
}

TEST(an_alarm_about_tools_ends_though_honest_callers_like_them_go_on)
{
    virtual_stage *stage = scene_calm(SITE_WIKI);
    call_once_each(stage, 300, 1000000, REEVE_SECOND);
    assert_int_equal(stage_count_alarms(stage), 1);
    for (int i = 0; i < 40; i++) {
        call_once_each(stage, 1, 300, call_draw(stage, 30 * REEVE_SECOND));
    }
    assert_int_equal(stage_count_alarms(stage), 0);
    assert_int_equal(call_once_each(stage, 240, 300, 15 * REEVE_SECOND), 0);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pollers_whose_query_never_repeats_are_served),
        cmocka_unit_test(the_users_of_a_phone_app_are_served_whether_it_reads_by_get_or_by_post),
        cmocka_unit_test(one_off_callers_of_an_api_are_served),
        cmocka_unit_test(bursts_of_fresh_build_machines_are_served_each_time),
        cmocka_unit_test(the_hourly_subscribers_of_twenty_feeds_are_served),
        cmocka_unit_test(search_as_you_type_is_served_though_it_posts_and_gets_html),
        cmocka_unit_test(a_person_may_post_every_two_minutes_where_the_beacon_is_forbidden),
        cmocka_unit_test(
            an_office_with_one_address_and_one_browser_gets_every_page_after_one_check_at_most),
        cmocka_unit_test(
            a_cohort_that_is_wary_of_scanners_still_serves_feed_discovery_and_monitors),
        cmocka_unit_test(
            slow_scanners_and_bots_that_copy_chrome_put_hardly_anyone_behind_the_check),
        cmocka_unit_test(an_install_script_is_served_to_curl_among_scanners_that_use_curl),
        cmocka_unit_test(the_ordinary_day_of_a_big_site_is_no_surge_at_a_cold_start),
        cmocka_unit_test(an_alarm_about_browsers_ends_though_a_trickle_of_such_bots_goes_on),
        cmocka_unit_test(an_alarm_about_tools_ends_though_honest_callers_like_them_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* nginx reports only a sample of a flood that it refuses, which must mislead the daemon in nothing.
 */
#include <sodium.h>
#include <stdio.h>

#include "scenes.h"
#include "test.h"

enum {
    VISITS_PER_MS = 4,
    VISITS_PER_SECOND = 1000 * VISITS_PER_MS
};

static struct {
    unsigned outcomes, visits, passes;
} heard;

static void hear(const reeve_outcome *outcome, void *user)
{
    (void)user;
    heard.outcomes++;
    heard.visits += 1 + outcome->report.unreported;
    heard.passes +=
        reeve_tally_passed_check(&outcome->report.tally) * (1 + outcome->report.unreported);
}

static unsigned flood(virtual_stage *stage, unsigned seconds)
{
    unsigned reached = 0;
    for (unsigned i = 0; i < seconds * VISITS_PER_SECOND; i++) {
        virtual_client client = client_create(SOFTWARE_CHROME, &stage->random);
        char prefix[32];
        snprintf(prefix, sizeof prefix, "/page/%u", i % 5000);
        reached += scene_ask(stage, &client, PURPOSE_PAGE, prefix, 1, i % VISITS_PER_MS == 0);
    }
    return reached;
}

static virtual_stage *flooded(unsigned seconds)
{
    virtual_stage *stage =
        stage_create(&virtual_sites[SITE_WIKI], (reeve_trainer_options){.on_outcome = hear}, 7);
    flood(stage, seconds);
    assert_int_equal(stage_count_alarms(stage), 1);
    return stage;
}

TEST(a_sample_of_a_flood_gives_its_rate_and_its_visits)
{
    virtual_stage *stage = flooded(50);
    memset(&heard, 0, sizeof heard);
    assert_in_range(flood(stage, 10), 0, 10 * VISITS_PER_SECOND / 100);
    assert_in_range(heard.outcomes, 10 * 200, 10 * 500);
    assert_in_range(heard.visits, 9 * VISITS_PER_SECOND, 11 * VISITS_PER_SECOND);
    reeve_alarm alarm;
    assert_int_equal(reeve_trainer_alarms(stage->trainer, stage->now, &alarm, 1), 1);
    assert_in_range(alarm.visits_per_second, 0.85 * VISITS_PER_SECOND, 1.05 * VISITS_PER_SECOND);
    scene_pass_time(stage, 5 * REEVE_MINUTE);
    assert_int_equal(stage_count_alarms(stage), 0);
    stage_free(stage);
}

TEST(each_person_in_a_flood_gets_in_and_counts_once)
{
    virtual_stage *stage = flooded(20);
    memset(&heard, 0, sizeof heard);
    unsigned checks = 0;
    for (int i = 0; i < 60; i++) {
        virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
        person.keeps_cookies = true;
        checks += scene_browse_any(stage, &person, 5000);
        scene_pass_time(stage, 100);
    }
    scene_pass_time(stage, 10 * REEVE_SECOND);
    assert_in_range(checks, 30, 60);
    assert_int_equal(heard.passes, checks);
    stage_free(stage);
}

TEST(a_visit_that_keeps_asking_in_a_flood_is_heard_of)
{
    virtual_stage *stage = flooded(12);
    stage->daemon_runs = false;
    virtual_client steady[8];
    for (size_t i = 0; i < REEVE_COUNT(steady); i++) {
        steady[i] = client_create(SOFTWARE_CHROME, &stage->random);
    }
    unsigned reported = 0;
    for (int second = 0; second < 60; second++) {
        for (size_t i = 0; i < REEVE_COUNT(steady); i++) {
            reeve_filter_flush(&stage->filter);
            virtual_reply reply = stage_send(stage, &steady[i], PURPOSE_PAGE, "/page/1");
            reported |= (reply.decision.reports_one_in > 1 && stage->filter.batch.report_count > 0)
                        << i;
        }
        scene_pass_time(stage, REEVE_SECOND);
    }
    assert_int_equal(reported, 0xff);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_of_a_flood_gives_its_rate_and_its_visits),
        cmocka_unit_test(each_person_in_a_flood_gets_in_and_counts_once),
        cmocka_unit_test(a_visit_that_keeps_asking_in_a_flood_is_heard_of),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}

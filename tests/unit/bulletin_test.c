#include "daemon/bulletin.h"

#include <stdio.h>
#include <unistd.h>

#include "scratch_store.h"
#include "system/clock.h"
#include "test.h"

static void restart(reeve_bulletin *bulletin)
{
    reeve_error error;
    if (bulletin->is_unsaved) {
        reeve_bulletin_save(bulletin, scratch_db);
    }
    reeve_bulletin_free(bulletin);
    reeve_bulletin_load(bulletin, scratch_db);
    assert_true(reeve_db_finish(scratch_db, &error));
}

TEST(starts_and_ends_are_told_once_and_gathered)
{
    char path[64];
    snprintf(path, sizeof path, "%s/told", scratch_state);
    const char *command[] = {"sh", "-c", "echo \"$PORTREEVE_EVENT $PORTREEVE_TEXT\" >> \"$0\"",
                             path};
    const reeve_config config = {.notify_command = {command, REEVE_COUNT(command)}};
    const reeve_alarm alarms[] = {{.cause = "they fail", .example.site = "a.test"},
                                  {.cause = "they fail", .example.site = "b.test"},
                                  {.cause = "they fail", .example.site = "b.test"},
                                  {.cause = "they fail", .example.site = "c.test"}};
    /* How many of the alarms stand at each moment, and whether the daemon has just restarted. */
    const struct {
        reeve_time second;
        size_t count;
        bool restarts, another_speaks;
    } moments[] = {
        {0, 1, true, false},
        {1, 3, false, false},
        {2, 3, true, false},
        {3, 4, false, false},
        {40, 4, false, false},
        {80, 4, true, false},
        {81, 0, true, false},
        {200, 0, true, false},
        /* The first of these alarms is another node's to tell. That node dies before the second. */
        {300, 1, false, true},
        {345, 1, false, true},
        {346, 3, false, true},
        {354, 3, false, false},
        {400, 0, false, false}};
    const char expected[] =
        "abuse_started Abuse of a.test has started, by many visits: they fail.\n"
        "abuse_started Abuse of b.test has started, by many visits: they fail.\n"
        "abuse_started Abuse of c.test has started, by many visits: they fail.\n"
        "abuse_ended Abuse of a.test and 2 more has ended.\n"
        "abuse_started Abuse of b.test has started, by many visits: they fail.\n"
        "abuse_ended Abuse of a.test and 1 more has ended.\n";
    static reeve_troubles troubles;
    reeve_notifier *notifier = reeve_notifier_new(scratch_db, &troubles);
    reeve_notifier_configure(notifier, &config);
    reeve_bulletin bulletin = {0};
    for (size_t i = 0; i < REEVE_COUNT(moments); i++) {
        if (moments[i].restarts) {
            restart(&bulletin);
        }
        reeve_bulletin_update(&bulletin, alarms, moments[i].count,
                              moments[i].another_speaks ? NULL : notifier,
                              moments[i].second * REEVE_SECOND);
    }
    char told[512] = "";
    FILE *file = fopen(path, "a+");
    assert_non_null(file);
    for (int tries = 0; tries < 3000 && !strstr(told, "1 more has ended"); tries++) {
        reeve_notifier_tick(notifier, reeve_clock_steady());
        usleep(10000);
        assert_true(pread(fileno(file), told, sizeof told - 1, 0) >= 0);
    }
    assert_string_equal(told, expected);
    fclose(file);
    reeve_bulletin_free(&bulletin);
    reeve_notifier_free(notifier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {STORE_TEST(starts_and_ends_are_told_once_and_gathered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

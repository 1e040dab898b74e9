#include "daemon/bulletin.h"

#include <stdio.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "scratch_store.h"
#include "test.h"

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
    /* How many of the alarms stand at each moment. The first stood before a restart. */
    const struct {
        reeve_time second;
        size_t count;
    } moments[] = {{0, 1}, {1, 3}, {2, 4}, {40, 4}, {80, 4}, {81, 0}, {200, 0}};
    const char expected[] =
        "abuse_started Abuse of b.test has started, by many visits: they fail.\n"
        "abuse_started Abuse of c.test has started, by many visits: they fail.\n"
        "abuse_ended Abuse of a.test and 2 more has ended.\n";
    static reeve_troubles troubles;
    reeve_notifier *notifier = reeve_notifier_new(&troubles);
    reeve_notifier_configure(notifier, &config);
    reeve_bulletin bulletin = {0};
    for (size_t i = 0; i < REEVE_COUNT(moments); i++) {
        reeve_bulletin_update(&bulletin, alarms, moments[i].count, notifier,
                              moments[i].second * REEVE_SECOND);
    }
    char told[512] = "";
    FILE *file = fopen(path, "a+");
    assert_non_null(file);
    for (int tries = 0; tries < 3000 && !strstr(told, "ended"); tries++) {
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

#include "daemon/decision_log.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scratch_store.h"
#include "test.h"

#define START (20000 * REEVE_DAY)
#define WEEK (7 * REEVE_DAY)

static reeve_error error;

static reeve_decision_log open_log(void)
{
    char path[64];
    snprintf(path, sizeof path, "%s/log", scratch_state);
    reeve_decision_log log = REEVE_DECISION_LOG_NONE;
    assert_true(
        reeve_decision_log_open(&log, path, &(reeve_account){geteuid(), getegid()}, &error));
    return log;
}

static bool write_line(reeve_decision_log *log, reeve_time time)
{
    static reeve_sample sample = {.offered = {1}};
    sample.kept[0][0].report.time = time;
    return reeve_decision_log_write(log, &sample, &(reeve_settings){0}, &error);
}

static off_t size_of(const reeve_decision_log *log, const char *name)
{
    struct stat status;
    return fstatat(log->folder, name, &status, 0) == 0 ? status.st_size : 0;
}

TEST(a_line_is_kept_for_at_least_half_the_retention_and_no_longer_than_all)
{
    reeve_decision_log log = open_log();
    assert_true(write_line(&log, START));
    off_t line = size_of(&log, "log");
    assert_true(line > 0);
    for (int day = 1; day <= 30; day++) {
        reeve_time now = START + day * REEVE_DAY + 1;
        assert_true(reeve_decision_log_expire(&log, now, WEEK, &error));
        assert_true(write_line(&log, now));
        assert_in_range(size_of(&log, "log") + size_of(&log, "log.old"),
                        REEVE_MIN(day + 1, 4) * line, 8 * line);
    }
    assert_true(reeve_decision_log_expire(&log, START + 40 * REEVE_DAY, WEEK, &error));
    assert_int_equal(size_of(&log, "log") + size_of(&log, "log.old"), 0);
    reeve_decision_log_close(&log);
}

TEST(a_full_log_is_rotated_or_else_stops_and_says_so)
{
    reeve_decision_log log = open_log();
    assert_int_equal(ftruncate(log.file, REEVE_DECISION_LOG_BYTES_MAX), 0);
    assert_int_equal(mkdirat(log.folder, "log.old", 0700), 0);
    assert_false(write_line(&log, START));
    assert_non_null(strstr(error.text, "cannot rotate"));
    assert_int_equal(size_of(&log, "log"), REEVE_DECISION_LOG_BYTES_MAX);

    assert_int_equal(unlinkat(log.folder, "log.old", AT_REMOVEDIR), 0);
    assert_true(write_line(&log, START));
    assert_int_equal(size_of(&log, "log.old"), REEVE_DECISION_LOG_BYTES_MAX);
    assert_in_range(size_of(&log, "log"), 1, PIPE_BUF);
    reeve_decision_log_close(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_line_is_kept_for_at_least_half_the_retention_and_no_longer_than_all),
        STORE_TEST(a_full_log_is_rotated_or_else_stops_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

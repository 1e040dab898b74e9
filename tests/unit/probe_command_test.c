#include "patrol/probe.h"
#include "system/json.h"
#include "test.h"

static json_t *judge(reeve_config_command command, const char *program, int status,
                     const char *output, const char *errors)
{
    reeve_pool pool = {0};
    reeve_findings findings = {.pool = &pool};
    command.run = (reeve_texts){&program, 1};
    reeve_errand_result result = {status, reeve_span_of(output), reeve_span_of(errors), false};
    reeve_probe_command(&command, strstr(output, "/srv/b") ? "/srv/b" : "/srv/a", &result,
                        &findings);
    json_t *summary = reeve_findings_summarise(&findings);
    reeve_pool_free(&pool);
    return summary;
}

static void expect(json_t *summary, const char *state)
{
    assert_string_equal(reeve_json_get_text(summary, "state"), state);
    json_decref(summary);
}

TEST(each_program_is_read_by_its_own_convention)
{
    const struct {
        const char *program;
        int status;
        const char *output, *errors, *state;
    } cases[] = {
        {"check_x", 0, "OK", "", "clean"},
        {"check_x", 1, "WARNING", "", "clean"},
        {"check_x", 2, "CRITICAL - string not found|time=1s;timeout=10", "", "finding"},
        {"check_x", 2, "CRITICAL - Socket timeout after 10 seconds", "", "unknown"},
        {"check_x", 2, "CRITICAL - Plugin timed out", "", "unknown"},
        {"check_x", 2, "", "sh: 1: Syntax error", "unknown"},
        {"check_x", 1, "", "Traceback (most recent call last):", "unknown"},
        {"check_x", 1, "WARNING", "deprecated", "clean"},
        {"check_x", 0, "", "deprecated", "clean"},
        {"check_x", 2, "CRITICAL: malware in timeout.php", "", "finding"},
        {"check_x", 3, "UNKNOWN", "", "unknown"},
        {"check_x", 127, "", "", "unknown"},
        {"/usr/bin/clamscan", 0, "a: OK", "", "clean"},
        {"/usr/bin/clamscan", 1, "a: X FOUND", "", "finding"},
        {"clamdscan", 2, "ERROR: no database", "", "unknown"},
        {"yara", 0, "", "warning: slow rule", "clean"},
        {"yara", 0, "rule /srv/a/x", "", "finding"},
        {"yara", 0, "", "error scanning /srv/a/x: could not open file", "unknown"},
        {"yara", 1, "rule /srv/a/x", "error", "unknown"},
        {"aide", 5, "differences", "", "finding"},
        {"aide", 14, "", "", "unknown"},
        {"aide", 17, "", "", "unknown"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        expect(judge((reeve_config_command){0}, cases[i].program, cases[i].status, cases[i].output,
                     cases[i].errors),
               cases[i].state);
    }
}

TEST(the_operators_map_replaces_the_convention)
{
    reeve_config_command command = {.finding = {(uint64_t[]){7}, 1}};
    const char *states[] = {"clean", "unknown", "unknown", [7] = "finding"};
    for (int status = 0; status < (int)REEVE_COUNT(states); status++) {
        expect(judge(command, "scan", status, "said", ""),
               states[status] ? states[status] : "unknown");
    }
    expect(judge((reeve_config_command){.convention = "clamscan"}, "wrapper", 2, "x", ""),
           "unknown");
}

static bool are_alike(const char *program, int status, const char *one, const char *other)
{
    json_t *a = judge((reeve_config_command){0}, program, status, one, "");
    json_t *b = judge((reeve_config_command){0}, program, status, other, "");
    bool alike = json_equal(json_object_get(a, "fingerprint"), json_object_get(b, "fingerprint"));
    expect(a, "finding");
    expect(b, "finding");
    return alike;
}

TEST(times_order_and_the_sites_path_are_no_further_change)
{
    assert_true(are_alike("check_x", 2, "CRITICAL 12 ms|t=1\nmore", "CRITICAL 7 ms|u=2\nother"));
    assert_true(are_alike("yara", 0, "r /srv/a/x\nr /srv/a/y\n", "r /srv/b/y\nr /srv/b/x\n"));
    assert_true(are_alike("clamscan", 1, "x: V FOUND\ny: OK", "z: OK\nx: V FOUND"));
    assert_true(are_alike("aide", 1, "Start timestamp: 1\nf+: /x\nEnd timestamp: 2",
                          "Start timestamp: 3\nf+: /x\nEnd timestamp: 4"));
    assert_false(are_alike("yara", 0, "r /srv/a/1001.php", "r /srv/a/2002.php"));
    assert_false(are_alike("yara", 0, "r /srv/a/x1\n", "r /srv/a/x1\nr /srv/a/x2\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_program_is_read_by_its_own_convention),
        cmocka_unit_test(the_operators_map_replaces_the_convention),
        cmocka_unit_test(times_order_and_the_sites_path_are_no_further_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

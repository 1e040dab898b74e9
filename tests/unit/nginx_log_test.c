#include <stdlib.h>

#include "serve/nginx_log.h"
#include "test.h"

#define PREFIX "2027/01/04 11:12:44 "

TEST(what_nginx_says_of_a_visitor_is_cut_off)
{
    const char *cases[][2] = {
        {PREFIX "[error] 7#7: *1 connect() failed, client: 192.0.2.1, request: \"GET /?a=b\"",
         "connect() failed"},
        {PREFIX "[error] 7#7: *1 upstream sent \"/a?key=secret\" twice", "upstream sent \"/a"},
        {"nginx: [emerg] host not found in upstream \"a:80\" in /proc/self/fd/4:70",
         "host not found in upstream \"a:80\""},
        {PREFIX "[error] 7#7: *1 [client 192.0.2.1] ModSecurity: denied [data \"secret\"]", ""},
        {PREFIX "[notice] 7#7: start worker process 8", ""},
        {"the rest of a long line: 192.0.2.1", ""},
        {"", ""},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_nginx_entry entry = reeve_nginx_log_parse(cases[i][0]);
        assert_int_equal(entry.severe, cases[i][1][0] != 0);
        assert_true(!entry.severe || reeve_span_equals(entry.message, reeve_span_of(cases[i][1])));
    }
}

/* Relays 100 errors of which `different` differ, and returns how many lines came out. */
static int relay_errors(reeve_nginx_log *log, int different, reeve_time now)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i < 100; i++) {
        char line[64];
        snprintf(line, sizeof line, PREFIX "[error] 7#7: *%d fault %d", i, i % different);
        reeve_nginx_log_relay(log, line, now, out);
    }
    fclose(out);
    int lines = 0;
    for (size_t i = 0; i < size; i++) {
        lines += text[i] == '\n';
    }
    free(text);
    return lines;
}

TEST(a_flood_of_errors_is_cut_short_each_minute)
{
    reeve_nginx_log log = {0};
    assert_int_equal(relay_errors(&log, 100, 0), 21);
    assert_int_equal(relay_errors(&log, 100, REEVE_MINUTE - 1), 0);
    assert_int_equal(relay_errors(&log, 1, REEVE_MINUTE), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_nginx_says_of_a_visitor_is_cut_off),
        cmocka_unit_test(a_flood_of_errors_is_cut_short_each_minute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

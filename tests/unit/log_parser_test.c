#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "logs/exchange.h"
#include "logs/parser.h"
#include "logs/timestamp.h"
#include "test.h"

#define NOON ((reeve_time)1741003200 * REEVE_SECOND) /* 3 March 2025 */
#define WHEN "[03/Mar/2025:13:00:00 +0100]"
#define WHAT "\"GET /a?b=c HTTP/1.1\" 404 153"
#define COMBINED "192.0.2.7 - - " WHEN " " WHAT " \"https://r.example/\" \"Tool/1 (x)\""
#define CADDY_REQUEST                                                                           \
    "\"request\": {\"remote_ip\":\"10.0.0.1\",\"client_ip\":\"192.0.2.7\",\"method\":\"GET\","  \
    "\"host\":\"w.example\",\"uri\":\"/a?b=c\",\"headers\":{\"User-Agent\":[\"Tool/1 (x)\"]}}," \
    "\"duration\":0.25,\"size\":153,\"status\":404,\"resp_headers\":{\"Server\":[\"Caddy\"]}}"

/* All tell of one request. */
static const struct {
    const char *line, *agent, *host;
} samples[] = {
    {COMBINED, "Tool/1 (x)", ""},
    {"192.0.2.7 - - " WHEN " " WHAT, NULL, ""},
    {"192.0.2.7 - Ann Lee " WHEN " " WHAT " 1234", NULL, ""},
    {COMBINED " \"-\" rt=0.25 \"more\"", "Tool/1 (x)", ""},
    {"192.0.2.7 - - " WHEN " " WHAT " \"-\" \"Tool/1 (x)", "Tool/1 (x)", ""},
    {"192.0.2.7 - - " WHEN " " WHAT " \"-\" \"\\\"T\\x22 \\\\\"", "\"T\" \\", ""},
    {"192.0.2.7 - - " WHEN " " WHAT " \"-\" \"-\"", NULL, ""},
    {"192.0.2.7 - a [ 192.0.2.66 - - " WHEN " " WHAT, NULL, ""},
    {"192.0.2.7 - \"\" " WHEN " " WHAT, NULL, ""},
    {"{\"message\":\"192.0.2.7 - - " WHEN
     " \\\"GET /a?b=c HTTP/1.1\\\" 404 153\",\"host\":\"node\"}",
     NULL, ""},
    {"{\"time\":\"2025-03-03T12:00:00Z\",\"client\":{\"ip\":\"192.0.2.7\"},\"response\":404,"
     "\"bytes\":153,"
     "\"upstream\":{\"ip\":\"10.0.0.3\",\"tls\":{},\"status\":200,\"host\":\"app\"},"
     "\"request\":\"GET /a?b=c HTTP/1.1\"}",
     NULL, ""},
    {"w.example:443 " COMBINED, "Tool/1 (x)", "w.example:443"},
    {"198.51.100.1:80 " COMBINED, "Tool/1 (x)", "198.51.100.1:80"},
    {"Mar  3 12:00:00 web.example nginx[7]: " COMBINED, "Tool/1 (x)", ""},
    {"<190>1 2025-03-03T12:00:09Z web nginx 7 - - " COMBINED, "Tool/1 (x)", ""},
    {"web-1  | " COMBINED, "Tool/1 (x)", ""},
    {"2025-03-03T12:00:09.123456789Z " COMBINED, "Tool/1 (x)", ""},
    {"2025-03-03T12:00:09Z stdout F w.example " COMBINED, "Tool/1 (x)", "w.example"},
    {"{\"log\":\"192.0.2.7 - - " WHEN " \\\"GET /a?b=c HTTP/1.1\\\" 404 153 \\\"-\\\" "
     "\\\"\\u003cT\\\"\\n\",\"stream\":\"stdout\",\"time\":\"2025-03-03T12:00:09Z\"}",
     "<T", ""},
    {COMBINED " 9 \"web@docker\" \"http://10.0.0.3:80\" 250ms", "Tool/1 (x)", ""},
    {"192.0.2.7 - - " WHEN " " WHAT " \"-\" \"-\" 9 \"-\" \"-\" 250ms", NULL, ""},
    {"Mar  3 12:00:00 lb haproxy[1]: 192.0.2.7:4711 [03/Mar/2025:12:00:00.000] in~ out/one "
     "0/0/0/3/250 404 153 - - ---- 1/1/0/0/0 0/0 {w.example|Tool/1 (x)} \"GET /a?b=c HTTP/1.1\"",
     "Tool/1 (x)", ""},
    {"::ffff:192.0.2.7:4711 [03/Mar/2025:12:00:00.000] in out/<NOSRV> -1/-1/-1/-1/+0 404 +153 - - "
     "PR-- 1/1/0/0/0 0/0 \"GET /a?b=c HTTP/1.1\"",
     NULL, ""},
    {"h2 2025-03-03T12:00:00.000123Z app/lb/1 192.0.2.7:4711 - -1 -1 -1 404 - 20 153 "
     "\"GET https://w.example:443/a?b=c HTTP/2.0\" \"Tool/1 (x)\" - - arn \"Root=1\"",
     "Tool/1 (x)", "w.example:443"},
    {WHEN " - 404 404 - GET https w.example \"/a?b=c\" [Client 192.0.2.7] [Length 153] [Gzip -] "
          "[Sent-to app] \"Tool/1 (x)\" \"-\"",
     "Tool/1 (x)", "w.example"},
    {WHEN " 404 - GET https w.example \"/a?b=c\" [Client 192.0.2.7] [Length 153] [Gzip 1.5] "
          "\"Tool/1 (x)\" \"-\"",
     "Tool/1 (x)", "w.example"},
    {"{\"ts\":1741003200.0001,\"logger\":\"http.log.access\"," CADDY_REQUEST, "Tool/1 (x)",
     "w.example"},
    {"2025/03/03 12:00:00.000\tINFO\thttp.log.access\thandled request\t{" CADDY_REQUEST,
     "Tool/1 (x)", "w.example"},
    {"1.7410032000001e+09\tinfo\thttp.log.access\thandled request\t{" CADDY_REQUEST, "Tool/1 (x)",
     "w.example"},
    {"{\"ClientAddr\":\"192.0.2.7:4711\",\"DownstreamContentSize\":153,\"DownstreamStatus\":404,"
     "\"RequestHost\":\"w.example\",\"RequestMethod\":\"GET\",\"RequestPath\":\"/a?b=c\","
     "\"ServiceURL\":{\"Host\":\"x\",\"Path\":\"\"},\"StartUTC\":\"2025-03-03T12:00:00Z\"}",
     NULL, "w.example"},
    {"{ \"time_iso8601\": \"2025-03-03T07:00:00-05:00\", \"remote_addr\": \"192.0.2.7\", "
     "\"request\": \"GET /a?b=c HTTP/1.1\", \"uri\": \"/index.php\", \"status\": \"404\", "
     "\"body_bytes_sent\": 153, \"http_user_agent\": \"T\\x22\xff\" }",
     "T\"\xff", ""},
};

static void assert_text(reeve_span actual, const char *expected)
{
    char text[256];
    reeve_span_copy(actual, text, sizeof text);
    assert_string_equal(text, expected);
}

static reeve_entry read_request(reeve_parser *parser, const char *line)
{
    reeve_entry entry;
    if (reeve_parser_read(parser, reeve_span_of(line), &entry) != REEVE_LINE_REQUEST) {
        fail_msg("not read: %s", line);
    }
    return entry;
}

static void assert_sample(reeve_parser *parser, size_t i)
{
    reeve_entry entry = read_request(parser, samples[i].line);
    char address[REEVE_ADDRESS_TEXT_SIZE];
    reeve_address_format(&entry.address, address);
    assert_string_equal(address, "192.0.2.7");
    assert_int_equal(entry.time, NOON);
    assert_text(entry.method, "GET");
    assert_text(entry.target, "/a?b=c");
    assert_int_equal(entry.status, 404);
    assert_int_equal(entry.size, 153);
    assert_int_equal(entry.agent.data != NULL, samples[i].agent != NULL);
    assert_text(entry.agent, samples[i].agent ? samples[i].agent : "");
    assert_text(entry.host, samples[i].host);
}

TEST(every_format_is_recognised_and_remembered)
{
    for (size_t i = 0; i < REEVE_COUNT(samples); i++) {
        reeve_parser *parser = reeve_parser_new(NULL);
        assert_sample(parser, i);
        assert_sample(parser, i);
        reeve_parser_free(parser);
    }
}

TEST(a_line_is_read_whatever_came_before_it)
{
    reeve_parser *parser = reeve_parser_new(NULL);
    for (size_t i = 0; i < REEVE_COUNT(samples) * REEVE_COUNT(samples); i++) {
        read_request(parser, samples[i / REEVE_COUNT(samples)].line);
        reeve_entry entry = read_request(parser, samples[i % REEVE_COUNT(samples)].line);
        assert_int_equal(entry.address.bytes[15], 7);
        assert_int_equal(entry.time, NOON);
    }
    reeve_parser_free(parser);
}

TEST(a_field_is_unknown_until_the_log_has_shown_one)
{
    const char *blank = "192.0.2.7 - - " WHEN " \"GET / HTTP/1.1\" 200 - \"-\" \"-\"";
    reeve_parser *parser = reeve_parser_new(NULL);
    reeve_entry entry = read_request(parser, blank);
    assert_true(!entry.agent.data && !entry.referrer.data && entry.size == -1);
    read_request(parser, COMBINED);
    entry = read_request(parser, blank);
    assert_true(entry.agent.data && entry.referrer.data && entry.size == 0);
    reeve_parser_free(parser);
}

TEST(a_list_in_the_clients_place_is_its_forwarded_for)
{
    reeve_parser *parser = reeve_parser_new(NULL);
    reeve_entry entry = read_request(parser, "192.0.2.5, 192.0.2.6, " COMBINED);
    assert_int_equal(entry.address.bytes[15], 7);
    assert_text(entry.forwarded_for, "192.0.2.5, 192.0.2.6");
    reeve_parser_free(parser);
}

TEST(w3c_columns_follow_the_latest_directive)
{
    reeve_parser *parser = reeve_parser_new(NULL);
    reeve_entry entry = read_request(parser, "2025-03-03 12:00:00 10.0.0.1 GET /a b=c 443 - "
                                             "2001:db8::7 Tool/1+(x) - 404 0 2 250");
    assert_text(entry.agent, "Tool/1 (x)");
    assert_text(entry.query, "b=c");
    assert_int_equal(entry.duration_ms, 250);
    reeve_span fields = REEVE_SPAN("#Fields: c-ip date time sc-status cs-uri-stem sc-bytes");
    assert_int_equal(reeve_parser_read(parser, fields, &entry), REEVE_LINE_FILLER);
    entry = read_request(parser, "192.0.2.7 2025-03-03 12:00:00 200 /b 153");
    assert_int_equal(entry.time, NOON);
    assert_text(entry.target, "/b");
    assert_int_equal(entry.size, 153);
    reeve_parser_free(parser);
}

TEST(a_given_format_may_be_pasted_from_the_configuration)
{
    static reeve_pattern pattern;
    reeve_error error;
    assert_true(reeve_pattern_compile(
        &pattern,
        REEVE_SPAN("log_format own '$time_local $upstream_addr $status|${remote_addr}\\t'\n"
                   "  '$scheme://$host$uri$is_args$args \"$http_user_agent\"';"),
        &error));
    reeve_parser *parser = reeve_parser_new(&pattern);
    reeve_entry entry = read_request(parser, "03/Mar/2025:13:00:00 +0100 a:1, b:2 404|192.0.2.7\t"
                                             "https://w.example/a?b=c \"T 1\"");
    assert_int_equal(entry.time, NOON);
    assert_text(entry.host, "w.example");
    assert_text(entry.target, "/a?b=c");
    assert_text(entry.agent, "T 1");
    assert_int_equal(reeve_parser_read(parser, REEVE_SPAN(COMBINED), &entry),
                     REEVE_LINE_UNREADABLE);
    reeve_parser_free(parser);
    assert_false(
        reeve_pattern_compile(&pattern, REEVE_SPAN("$remote_addr $msec $request"), &error));
    assert_non_null(strstr(error.text, "$status"));
}

TEST(other_lines_are_not_taken_for_requests)
{
    static const char *const lines[] = {
        "2025/03/03 12:00:00 [error] 7#7: *1 open() failed, client: 192.0.2.7, request: \"GET /\"",
        "/docker-entrypoint.sh: Configuration complete; ready for start up",
        "{\"ts\":1741003200,\"logger\":\"http.log.error\"," CADDY_REQUEST,
        "{\"ts\":1741003200,\"request\":{\"remote_ip\":\"192.0.2.7\",\"uri\":\"/\"},\"status\":20",
        "192.0.2.7 - - [30/Feb/2025:12:00:00 +0000] " WHAT,
        "192.0.2.7 - - " WHEN " \"GET /a",
    };
    reeve_parser *parser = reeve_parser_new(NULL);
    for (size_t i = 0; i < REEVE_COUNT(lines); i++) {
        reeve_entry entry;
        assert_int_equal(reeve_parser_read(parser, reeve_span_of(lines[i]), &entry),
                         REEVE_LINE_UNREADABLE);
    }
    reeve_parser_free(parser);
}

TEST(times_agree_with_the_c_library)
{
    static const char *const layouts[] = {"%d/%b/%Y:%H:%M:%S +0000", "%Y-%m-%dT%H:%M:%SZ",
                                          "%Y-%m-%d %H:%M:%S"};
    reeve_random random = {1};
    for (size_t i = 0; i < 30000; i++) {
        time_t time = 1000000000 + (time_t)reeve_random_below(&random, 3000000000U);
        char text[64];
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(text, sizeof text, layouts[i % REEVE_COUNT(layouts)], gmtime(&time));
        assert_int_equal(reeve_timestamp_parse(reeve_span_of(text)), time * REEVE_SECOND);
    }
    assert_int_equal(reeve_timestamp_parse(REEVE_SPAN("1741003200250")), NOON + 250);
    assert_int_equal(reeve_timestamp_parse(REEVE_SPAN("1741003200.25")), NOON + 250);
    assert_int_equal(reeve_timestamp_parse(REEVE_SPAN("1.74100320025e+09")), NOON + 250);
    assert_int_equal(reeve_timestamp_parse(REEVE_SPAN("1.2.3.4")), 0);
}

/* Each line has an allocation of its own length, so that a sanitizer sees any read beyond it. */
TEST(damaged_lines_yield_a_whole_entry_or_none)
{
    static const char bytes[] = "\"\\ []{}:/%,-0\0\xff";
    reeve_random random = {2};
    reeve_parser *parser = reeve_parser_new(NULL);
    static reeve_rebuilder rebuilder;
    rebuilder.habits = reeve_habits_new();
    size_t requests = 0;
    for (size_t i = 0; i < 30000; i++) {
        const char *sample = samples[i % REEVE_COUNT(samples)].line;
        uint32_t length = (uint32_t)strlen(sample);
        length = i % 4 == 0 ? 1 + reeve_random_below(&random, length) : length;
        char *line = malloc(length);
        memcpy(line, sample, length); /* NOLINT(bugprone-not-null-terminated-result) */
        for (int damage = 0; damage < 2; damage++) {
            line[reeve_random_below(&random, length)] =
                bytes[reeve_random_below(&random, sizeof bytes - 1)];
        }
        reeve_entry entry;
        if (reeve_parser_read(parser, (reeve_span){line, length}, &entry) == REEVE_LINE_REQUEST) {
            reeve_exchange exchange;
            reeve_exchange_rebuild(&rebuilder, &entry, entry.time, &exchange);
            assert_true(reeve_entry_is_complete(&entry) && entry.time > 0);
            assert_true(exchange.request.path.length <= length);
            requests++;
        }
        free(line);
    }
    assert_in_range(requests, 3000, 27000);
    free(rebuilder.habits);
    reeve_parser_free(parser);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_recognised_and_remembered),
        cmocka_unit_test(a_line_is_read_whatever_came_before_it),
        cmocka_unit_test(a_field_is_unknown_until_the_log_has_shown_one),
        cmocka_unit_test(a_list_in_the_clients_place_is_its_forwarded_for),
        cmocka_unit_test(w3c_columns_follow_the_latest_directive),
        cmocka_unit_test(a_given_format_may_be_pasted_from_the_configuration),
        cmocka_unit_test(other_lines_are_not_taken_for_requests),
        cmocka_unit_test(times_agree_with_the_c_library),
        cmocka_unit_test(damaged_lines_yield_a_whole_entry_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

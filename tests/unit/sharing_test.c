/* What crosses between a fleet's nodes: messages, the charter, and the operator's orders. */
#include <sodium.h>

#include "admin/order.h"
#include "base/random.h"
#include "config/setting.h"
#include "fleet/charter.h"
#include "fleet/message.h"
#include "fleet/register.h"
#include "scratch_store.h"
#include "test.h"

#define WEEK (7 * REEVE_DAY)
#define NOW (3000 * WEEK)

static const reeve_key key = {{1}};
static reeve_payload sent, received;
static char bytes[REEVE_MESSAGE_SIZE_MAX];
static reeve_error error;

static reeve_span write_message(reeve_message_kind kind)
{
    return (reeve_span){
        bytes, reeve_message_write(&key, &(reeve_envelope){7, 8, NOW, kind}, &sent, bytes)};
}

static bool is_readable(reeve_span message)
{
    reeve_envelope envelope;
    return reeve_message_read(&key, message, &envelope, &received);
}

/* As a writer who knows the key would. */
static reeve_span sealed(size_t size)
{
    uint64_t checksum =
        reeve_hash_span(&key, reeve_span_after((reeve_span){bytes, size}, sizeof checksum));
    memcpy(bytes, &checksum, sizeof checksum);
    return (reeve_span){bytes, size};
}

static void make_reports(uint32_t count)
{
    randombytes_buf_deterministic(&sent, sizeof sent, (const uint8_t[randombytes_SEEDBYTES]){0});
    sent.reports.format = REEVE_BATCH_FORMAT;
    sent.reports.report_count = count;
    for (uint32_t i = 0; i < count; i++) {
        reeve_report *report = &sent.reports.reports[i];
        reeve_context *context = &report->context;
        report->policy = report->applied = report->reason = 0;
        context->kind = context->standing = context->progress = context->referrer = 0;
        context->site[9] = context->method[9] = context->path[9] = context->agent[9] = '\0';
    }
}

TEST(a_batch_of_any_size_arrives_as_it_was_sent)
{
    for (uint32_t count = 0; count <= REEVE_BATCH_REPORTS_MAX; count++) {
        make_reports(count);
        assert_true(is_readable(write_message(REEVE_MESSAGE_REPORTS)));
        assert_memory_equal(&received, &sent, reeve_batch_size(&sent.reports));
        sent.echoes.format = REEVE_ECHO_FORMAT;
        sent.echoes.count = count * REEVE_BATCH_ECHOES_MAX / REEVE_BATCH_REPORTS_MAX;
        assert_true(is_readable(write_message(REEVE_MESSAGE_ECHOES)));
        assert_memory_equal(&received, &sent, reeve_echo_batch_size(&sent.echoes));
    }
}

TEST(a_damaged_message_or_one_of_another_fleet_or_format_is_refused)
{
    make_reports(3);
    reeve_span message = write_message(REEVE_MESSAGE_REPORTS);
    reeve_envelope envelope;
    assert_false(reeve_message_read(&(reeve_key){{2}}, message, &envelope, &received));
    for (size_t i = 0; i < message.length; i++) {
        bytes[i] ^= 1;
        assert_false(is_readable(message));
        bytes[i] ^= 1;
    }
    for (size_t size = 0; size <= message.length + 1; size++) {
        assert_int_equal(is_readable(sealed(size)), size == message.length);
    }
    bytes[sizeof(uint64_t)] ^= 1;
    assert_false(is_readable(sealed(message.length)));
    sent.reports.reports[1].context.kind = REEVE_KINDS;
    assert_false(is_readable(write_message(REEVE_MESSAGE_REPORTS)));
}

TEST(whatever_is_accepted_is_a_valid_batch)
{
    reeve_random random = {1};
    make_reports(2);
    unsigned accepted = 0;
    for (int i = 0; i < 20000; i++) {
        size_t size = write_message(REEVE_MESSAGE_REPORTS).length;
        bytes[reeve_random_below(&random, (uint32_t)size)] = (char)reeve_random_next(&random);
        if (is_readable(sealed(size))) {
            assert_true(
                reeve_batch_is_valid(&received.reports, reeve_batch_size(&received.reports)));
            accepted++;
        }
    }
    assert_in_range(accepted, 1, 19999);
}

TEST(the_older_fleets_charter_wins_and_then_the_later_weeks)
{
    reeve_charter old = reeve_charter_found(&(reeve_secret){{255}}, NOW - 1, NOW);
    reeve_charter young = reeve_charter_found(&(reeve_secret){{0}}, NOW, NOW + WEEK);
    assert_true(memcmp(&old, &young, sizeof old) < 0);
    reeve_charter same = reeve_charter_renew(&old, NOW + WEEK - 1);
    assert_memory_equal(&same, &old, sizeof old);
    reeve_charter renewed = reeve_charter_renew(&old, NOW + WEEK);
    assert_true(memcmp(&renewed, &old, sizeof old) < 0);
    assert_memory_equal(&renewed.previous, &old.signing, sizeof(reeve_key));
    assert_memory_equal(&renewed.signing, &old.next, sizeof(reeve_key));
    assert_memory_not_equal(&renewed.next, &old.next, sizeof(reeve_key));
    same = reeve_charter_renew(&renewed, NOW);
    assert_memory_equal(&same, &renewed, sizeof renewed);
}

static const char *query(const char *sql)
{
    static char text[512];
    sqlite3_stmt *row = reeve_db_query(scratch_db, sql, NULL);
    assert_true(reeve_db_row(scratch_db, row));
    reeve_span_copy(reeve_db_bytes(row, 0), text, sizeof text);
    assert_true(reeve_db_finish(scratch_db, &error));
    return text;
}

static const char *in_force(void)
{
    return query("SELECT group_concat(line, ', ') FROM (SELECT trim(effect || ' ' || subject || ' "
                 "' || site) AS line"
                 " FROM overrides UNION SELECT mode FROM modes ORDER BY 1)");
}

static const char *entries(void)
{
    reeve_register_update(scratch_db, NOW);
    return query("SELECT group_concat(time || ' ' || action || ' ' || subject, ', ') FROM (SELECT "
                 "* FROM shared_orders ORDER BY slot)");
}

static void give(reeve_order_text text, reeve_time time)
{
    reeve_order order;
    assert_true(reeve_order_parse(&text, time, &order, &error));
    json_t *result = reeve_order_carry_out(&order, "tester", scratch_db, &error);
    assert_non_null(result);
    json_decref(result);
}

TEST(entries_in_any_order_leave_the_same_rules)
{
    const char *all[] = {"[1,\"deny\",\"192.0.2.1\",\"\",0]",
                         "[2,\"undo\",\"192.0.2.1\",\"\",0]",
                         "[3,\"deny\",\"agent:bot\",\"a.test\",0]",
                         "[3,\"allow\",\"agent:bot\",\"a.test\",0]",
                         "[4,\"mode\",\"on\",\"\",0]",
                         "[5,\"mode\",\"observe\",\"\",0]"};
    reeve_random random = {1};
    for (int round = 0; round < 50; round++) {
        reeve_db_run(scratch_db, "DELETE FROM overrides", NULL);
        reeve_db_run(scratch_db, "DELETE FROM modes", NULL);
        reeve_db_run(scratch_db, "DELETE FROM shared_orders", NULL);
        reeve_db_begin(scratch_db, REEVE_DB_QUICK);
        for (uint32_t left = REEVE_COUNT(all); left > 0; left--) {
            const char **drawn = &all[reeve_random_below(&random, left)];
            const char *entry = *drawn;
            *drawn = all[left - 1];
            all[left - 1] = entry;
            reeve_register_update(scratch_db, NOW);
            assert_true(reeve_register_take(scratch_db, reeve_span_of(entry)));
        }
        assert_string_equal(in_force(), "deny agent:bot a.test, observe");
        assert_string_equal(entries(), "5 mode observe, 2 undo 192.0.2.1, 3 deny agent:bot");
    }
}

TEST(an_order_beats_the_one_it_replaces_whatever_the_clocks_say)
{
    assert_true(reeve_register_take(scratch_db, REEVE_SPAN("[900,\"deny\",\"192.0.2.1\",\"\",0]")));
    give((reeve_order_text){REEVE_ORDER_ALLOW, "192.0.2.1", NULL, NULL}, 100);
    assert_string_equal(entries(), "901 allow 192.0.2.1");
    assert_string_equal(entries(), "901 allow 192.0.2.1");
    give((reeve_order_text){REEVE_ORDER_FORGET, "192.0.2.0/24", NULL, NULL}, 200);
    assert_string_equal(entries(), "200 forget 192.0.2.0/24, 902 undo 192.0.2.1");
}

TEST(only_what_stands_outlives_the_retention)
{
    give((reeve_order_text){REEVE_ORDER_DENY, "192.0.2.1", NULL, NULL}, 100);
    give((reeve_order_text){REEVE_ORDER_DENY, "192.0.2.2", NULL, NULL}, 200);
    entries();
    give((reeve_order_text){REEVE_ORDER_UNDO, "192.0.2.2", NULL, NULL}, 300);
    assert_string_equal(entries(), "100 deny 192.0.2.1, 300 undo 192.0.2.2");
    reeve_register_expire(scratch_db, 301);
    assert_string_equal(entries(), "100 deny 192.0.2.1");
}

TEST(a_malformed_entry_changes_nothing)
{
    const char *const malformed[] = {"",
                                     "{}",
                                     "[1,\"deny\",\"192.0.2.1\",\"\"]",
                                     "[1,\"drop\",\"192.0.2.1\",\"\",0]",
                                     "[1,\"deny\",\"all\",\"\",0]",
                                     "[1,\"deny\",\"192.0.2.1\",\"a b\",0]",
                                     "[0,\"mode\",\"on\",\"\",0]",
                                     "[1,\"mode\",\"off\",\"\",0]"};
    for (size_t i = 0; i < REEVE_COUNT(malformed); i++) {
        assert_false(reeve_register_take(scratch_db, reeve_span_of(malformed[i])));
    }
    assert_string_equal(entries(), "");
}

TEST(a_url_gives_the_place_and_the_password)
{
    const char *const cases[][2] = {
        {"redis://cache", "cache:6379 cache - - 0"},
        {"redis://ada:p%40ss+1@[::1]:7000/3", "[::1]:7000/3 ::1 ada p@ss+1 3"},
        {"redis://:word@10.0.0.1/", "10.0.0.1:6379 10.0.0.1 - word 0"},
        {"unix:/run/r.sock", "/run/r.sock - - - 0"},
        {"unix://:word@/run/r.sock", "/run/r.sock - - word 0"},
        {"redis://word@cache", "cache:6379 cache - word 0"},
        {"rediss://:word@cache", NULL},
        {"redis://:word@cache/x", NULL},
        {"redis://:wo/rd@cache", NULL},
        {"redis://cache?password=word", NULL},
        {"redis://:word@", NULL},
        {"unix:r.sock", NULL},
        {"cache:6379", NULL},
        {"", NULL}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_pool pool = {0};
        reeve_redis_address to;
        bool valid = reeve_value_redis.parse(&(reeve_value){.text = cases[i][0], .pool = &pool},
                                             &to, &error);
        assert_int_equal(valid, cases[i][1] != NULL);
        if (valid) {
            assert_string_equal(reeve_pool_format(&pool, "%s %s %s %s %u", to.name,
                                                  to.host ? to.host : "-", to.user ? to.user : "-",
                                                  to.password ? to.password : "-", to.database),
                                cases[i][1]);
        } else {
            assert_null(strstr(error.text, ":wo"));
        }
        reeve_pool_free(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_of_any_size_arrives_as_it_was_sent),
        cmocka_unit_test(a_damaged_message_or_one_of_another_fleet_or_format_is_refused),
        cmocka_unit_test(whatever_is_accepted_is_a_valid_batch),
        cmocka_unit_test(the_older_fleets_charter_wins_and_then_the_later_weeks),
        STORE_TEST(entries_in_any_order_leave_the_same_rules),
        STORE_TEST(an_order_beats_the_one_it_replaces_whatever_the_clocks_say),
        STORE_TEST(only_what_stands_outlives_the_retention),
        STORE_TEST(a_malformed_entry_changes_nothing),
        cmocka_unit_test(a_url_gives_the_place_and_the_password),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}

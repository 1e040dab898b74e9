#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "addresses.h"
#include "daemon/sample.h"
#include "scratch_store.h"
#include "store/actions.h"
#include "store/backlog.h"
#include "store/overrides.h"
#include "store/snapshot.h"
#include "store/traffic.h"
#include "system/json.h"
#include "system/memory.h"
#include "test.h"

#define NOW (20000 * REEVE_DAY)

static const reeve_settings settings = {.own_policy_count = 2,
                                        .own_policies = {{.name = "waf"}, {.name = "tar"}}};
static reeve_error error;

static void finish(void)
{
    assert_true(reeve_db_finish(scratch_db, &error));
}

static reeve_db *open_versioned(const char *const *migrations)
{
    const reeve_account account = {.user = geteuid(), .group = getegid()};
    return reeve_db_open(&(reeve_db_options){scratch_state, "other.db", migrations, &account},
                         &error);
}

TEST(an_older_schema_is_migrated_and_a_newer_one_refused)
{
    const char *const first[] = {"CREATE TABLE t (a); INSERT INTO t VALUES (7)", NULL};
    const char *const second[] = {first[0], "ALTER TABLE t ADD b DEFAULT 1", NULL};
    reeve_db_close(open_versioned(first));
    reeve_db *db = open_versioned(second);
    assert_int_equal(reeve_db_integer(db, "SELECT sum(a + b) FROM t", NULL), 8);
    reeve_db_close(db);
    assert_null(open_versioned(first));
    assert_non_null(strstr(error.text, "schema version 2"));
}

TEST(a_failed_statement_undoes_its_transaction)
{
    reeve_db_begin(scratch_db, REEVE_DB_QUICK);
    reeve_db_run(scratch_db, "INSERT INTO facts VALUES ('a', 1)", NULL);
    reeve_db_run(scratch_db, "INSERT INTO facts VALUES ('a', 2)", NULL);
    reeve_db_run(scratch_db, "INSERT INTO facts VALUES ('b', 3)", NULL);
    assert_false(reeve_db_finish(scratch_db, &error));
    assert_int_equal(reeve_db_integer(scratch_db, "SELECT count(*) FROM facts", NULL), 0);
    finish();
}

TEST(a_store_that_cannot_be_written_again_says_why)
{
    reeve_db_run(scratch_db, "INSERT INTO facts VALUES ('large', zeroblob(4000000))", NULL);
    finish();
    char path[64];
    snprintf(path, sizeof path, "%s/" REEVE_STATE_STORE, scratch_state);
    assert_int_equal(unlink(path), 0);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000000, usual.rlim_max});
    const reeve_account account = {.user = geteuid(), .group = getegid()};
    bool written = reeve_db_write_again(scratch_db, scratch_state, &account, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(written);
    assert_non_null(strstr(error.text, "disk I/O error"));
}

TEST(a_snapshot_writes_only_what_changed)
{
    static char bytes[1000000];
    reeve_snapshot snapshot = {0};
    reeve_db_begin(scratch_db, REEVE_DB_QUICK);
    assert_int_equal(reeve_snapshot_write(&snapshot, scratch_db, (reeve_span){bytes, sizeof bytes}),
                     250);
    assert_int_equal(reeve_snapshot_write(&snapshot, scratch_db, (reeve_span){bytes, sizeof bytes}),
                     0);
    bytes[123456] = 1;
    assert_int_equal(reeve_snapshot_write(&snapshot, scratch_db, (reeve_span){bytes, sizeof bytes}),
                     1);
    const reeve_span shorter = {bytes, 200001};
    reeve_snapshot_write(&snapshot, scratch_db, shorter);
    finish();

    size_t size;
    char *read = reeve_snapshot_read(&snapshot, scratch_db, &size);
    assert_true(reeve_span_equals((reeve_span){read, size}, shorter));
    assert_int_equal(reeve_snapshot_write(&snapshot, scratch_db, shorter), 0);
    free(read);
    reeve_snapshot_clear(&snapshot);
}

static void keep(const reeve_outcome *outcome, void *kept)
{
    *(reeve_outcome *)kept = *outcome;
}

TEST(an_outcome_comes_back_whole_under_other_numbers)
{
    reeve_outcome stored = {{.visit = UINT64_MAX - 5,
                             .record = 9,
                             .time = NOW,
                             .context = {.address = test_address("2001:db8::1"),
                                         .shape = UINT32_MAX,
                                         .language = 77,
                                         .kind = REEVE_KIND_WRITE,
                                         .standing = REEVE_STANDING_MEMBER,
                                         .progress = REEVE_PROGRESS_STEPS - 1,
                                         .referrer = REEVE_REFERRER_FOREIGN,
                                         .fit = 5,
                                         .has_cookies = 1,
                                         .has_credentials = 1,
                                         .has_query = 1,
                                         .credentials_count = 1,
                                         .has_fetched_beacon = 1,
                                         .sensitive = 1,
                                         .forwarded = 1,
                                         .site = "a.example",
                                         .method = "PUT",
                                         .path = "/\xff'",
                                         .agent = "x\x01"},
                             .policy = REEVE_POLICY_OWN + 1,
                             .applied = REEVE_POLICY_CHECK,
                             .reason = REEVE_REASON_CRAWLER},
                            REEVE_VERDICT_UNWANTED,
                            0.75F};
    for (reeve_sign sign = 0; sign < REEVE_SIGNS; sign++) {
        stored.report.tally.counts[sign] = UINT32_MAX - sign;
    }
    reeve_outcomes_add(scratch_db, &stored, &settings);
    const reeve_settings later = {.own_policy_count = 1, .own_policies = {{.name = "tar"}}};
    reeve_outcome read = {0};
    reeve_outcomes_each(scratch_db, &(reeve_outcome_filter){0}, &later, keep, &read);
    finish();
    assert_memory_equal(&read.report.context, &stored.report.context, sizeof read.report.context);
    assert_memory_equal(&read.report.tally, &stored.report.tally, sizeof read.report.tally);
    assert_true(read.report.visit == stored.report.visit && read.report.record == 9 &&
                read.report.time == NOW);
    assert_int_equal(read.report.policy, REEVE_POLICY_OWN);
    assert_true(read.report.applied == REEVE_POLICY_CHECK &&
                read.report.reason == REEVE_REASON_CRAWLER);
    assert_true(read.verdict == REEVE_VERDICT_UNWANTED && read.unwanted == 0.75F);
}

static void add(const char *address, const char *site, const char *agent, reeve_time time)
{
    reeve_outcome outcome = {.report = {.time = time, .context.address = test_address(address)}};
    reeve_context *context = &outcome.report.context;
    reeve_span_copy(reeve_span_of(site), context->site, sizeof context->site);
    reeve_span_copy(reeve_span_of(agent), context->agent, sizeof context->agent);
    reeve_outcomes_add(scratch_db, &outcome, &settings);
}

static size_t count(const reeve_outcome_filter *filter)
{
    json_t *found = reeve_outcomes_json(scratch_db, filter);
    size_t size = json_array_size(found);
    json_decref(found);
    finish();
    return size;
}

TEST(outcomes_are_found_forgotten_and_expired)
{
    add("192.0.2.0", "a", "100% Bot", NOW - 8 * REEVE_DAY);
    add("192.0.2.255", "b", "1000 bots", NOW);
    add("192.0.3.0", "a", "curl", NOW);
    const reeve_network network = test_network("192.0.2.0/24");
    assert_int_equal(count(&(reeve_outcome_filter){.network = &network}), 2);
    assert_int_equal(count(&(reeve_outcome_filter){.text = "BOT"}), 2);
    assert_int_equal(count(&(reeve_outcome_filter){.text = "0% b"}), 1);
    assert_int_equal(count(&(reeve_outcome_filter){.site = "a", .since = NOW}), 1);
    assert_int_equal(count(&(reeve_outcome_filter){.writing = true}), 0);
    assert_int_equal(count(&(reeve_outcome_filter){.limit = 2}), 2);
    assert_int_equal(reeve_outcomes_forget(scratch_db, &network, "b"), 1);
    assert_int_equal(reeve_outcomes_expire(scratch_db, NOW - 7 * REEVE_DAY, NOW), 1);
    assert_int_equal(count(&(reeve_outcome_filter){.text = "curl"}), 1);
}

TEST(an_outcome_dated_ahead_by_a_wrong_clock_expires_in_its_turn)
{
    add("192.0.2.1", "a", "ahead", NOW + 365 * REEVE_DAY);
    add("192.0.2.2", "a", "right", NOW);
    assert_int_equal(reeve_outcomes_expire(scratch_db, NOW - 7 * REEVE_DAY, NOW), 0);
    assert_int_equal(reeve_outcomes_expire(scratch_db, NOW + REEVE_DAY, NOW + 8 * REEVE_DAY), 2);
    add("192.0.2.3", "a", "right", NOW);
    add("192.0.2.4", "a", "behind", REEVE_DAY);
    assert_int_equal(reeve_outcomes_expire(scratch_db, NOW - 7 * REEVE_DAY, NOW), 1);
    assert_int_equal(count(&(reeve_outcome_filter){.text = "right"}), 1);
}

TEST(a_flood_is_bounded_and_pushes_out_no_write)
{
    static reeve_sample sample;
    const reeve_outcome flood = {.report.policy = REEVE_POLICY_CHECK,
                                 .verdict = REEVE_VERDICT_UNWANTED};
    const reeve_outcome write = {.report.tally.counts[REEVE_SIGN_WRITES] = 1};
    const int rounds = REEVE_SHELF_ROWS_MAX / REEVE_SAMPLE_SHELF_SIZE + 20;
    reeve_db_begin(scratch_db, REEVE_DB_QUICK);
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 1000; i++) {
            assert_int_equal(reeve_sample_offer(&sample, &flood), i < REEVE_SAMPLE_SHELF_SIZE);
        }
        assert_true(reeve_sample_offer(&sample, &write));
        reeve_sample_store(&sample, scratch_db, &settings);
    }
    assert_in_range(reeve_db_integer(scratch_db, "SELECT count(*) FROM outcomes", NULL),
                    REEVE_SHELF_ROWS_MAX, REEVE_SHELF_ROWS_MAX + 1000 + rounds);
    assert_int_equal(count(&(reeve_outcome_filter){.writing = true}), rounds);
}

TEST(a_visit_that_waits_to_be_stored_is_forgotten_too)
{
    static reeve_sample sample;
    const reeve_address within = test_network("192.0.2.7").address;
    const reeve_outcome outcomes[] = {
        {.report = {.time = NOW, .context = {.address = within, .agent = "before"}}},
        {.report = {.time = NOW + 1, .context = {.address = within, .agent = "after"}}},
        {.report = {.time = NOW, .context.agent = "elsewhere"}}};
    for (size_t i = 0; i < REEVE_COUNT(outcomes); i++) {
        reeve_sample_offer(&sample, &outcomes[i]);
    }
    reeve_actions_add(scratch_db, &(reeve_action_record){NOW, "", "forget", "192.0.2.0/24", "", 0});
    assert_int_equal(reeve_sample_drop_forgotten(&sample, scratch_db), 1);
    reeve_sample_store(&sample, scratch_db, &settings);
    assert_int_equal(count(&(reeve_outcome_filter){0}), 2);
    assert_int_equal(count(&(reeve_outcome_filter){.text = "before"}), 0);
}

static void assert_stored(const reeve_backlog *backlog)
{
    reeve_backlog loaded = {.channel = backlog->channel};
    reeve_backlog_load(&loaded, scratch_db);
    finish();
    assert_int_equal(loaded.count, backlog->count);
    for (size_t i = 0; i < loaded.count; i++) {
        assert_true(json_equal(loaded.entries[i].message, backlog->entries[i].message));
    }
    reeve_backlog_clear(&loaded);
}

TEST(a_backlog_comes_back_as_it_was_saved)
{
    reeve_backlog backlog = {.channel = "hook"};
    reeve_random random = {1};
    for (int step = 0; step < 8 * REEVE_BACKLOG_SIZE; step++) {
        bool grows = step < 4 * REEVE_BACKLOG_SIZE;
        if (backlog.count == 0 || (reeve_random_below(&random, 4) > 0) == grows) {
            json_t *message = json_pack("[i]", step);
            reeve_backlog_add(&backlog, message);
            json_decref(message);
        } else {
            reeve_backlog_remove_first(&backlog);
        }
        if (reeve_random_below(&random, 16) == 0) {
            reeve_backlog_save(&backlog, scratch_db);
            assert_stored(&backlog);
        }
    }
    reeve_backlog_clear(&backlog);
    reeve_backlog_save(&backlog, scratch_db);
    assert_stored(&backlog);
}

TEST(an_override_displaces_no_network_of_a_full_config)
{
    reeve_network_rule *networks = reeve_allocate(REEVE_NETWORK_RULES_MAX * sizeof *networks);
    const reeve_rules full = {.networks = networks, .network_count = REEVE_NETWORK_RULES_MAX};
    reeve_overrides_set(scratch_db, "192.0.2.7", &(reeve_network_rule){0}, NOW);
    reeve_merged_rules merged = reeve_overrides_merge(scratch_db, &full, 0, NOW);
    assert_int_equal(merged.rules.network_count, REEVE_NETWORK_RULES_MAX + 1);
    reeve_merged_rules_free(&merged);
    free(networks);
}

TEST(traffic_adds_up_in_steps)
{
    reeve_traffic_add(scratch_db, NOW - 2 * REEVE_DAY, "refused", 100);
    reeve_traffic_add(scratch_db, NOW - 1, "refused", 1);
    reeve_traffic_add(scratch_db, NOW + 5, "refused", 2);
    reeve_traffic_add(scratch_db, NOW + 9, "refused", 3);
    reeve_traffic_add(scratch_db, NOW + REEVE_MINUTE, "refused", 4);
    json_t *day = reeve_traffic_json(scratch_db, "", NOW + REEVE_MINUTE, REEVE_DAY);
    const json_t *refused = json_object_get(json_object_get(day, "counters"), "refused");
    assert_int_equal(reeve_json_get_integer(day, "step"), 240);
    assert_int_equal(json_array_size(refused), 360);
    assert_int_equal(json_integer_value(json_array_get(refused, 0)), 0);
    assert_int_equal(json_integer_value(json_array_get(refused, 358)), 1);
    assert_int_equal(json_integer_value(json_array_get(refused, 359)), 9);
    json_decref(day);
}

static json_int_t refused_at(reeve_time now, reeve_time span, size_t step)
{
    json_t *traffic = reeve_traffic_json(scratch_db, "", now, span);
    const json_t *refused = json_object_get(json_object_get(traffic, "counters"), "refused");
    json_int_t count = json_integer_value(json_array_get(refused, step));
    json_decref(traffic);
    return count;
}

TEST(short_steps_of_traffic_are_later_joined_without_loss)
{
    for (reeve_time second = 0; second < 60; second++) {
        reeve_traffic_add(scratch_db, NOW + second * REEVE_SECOND, "refused", 1);
    }
    reeve_traffic_expire(scratch_db, 0, NOW + REEVE_MINUTE);
    assert_int_equal(refused_at(NOW + REEVE_MINUTE - 1, REEVE_MINUTE, 11), 5);
    reeve_traffic_expire(scratch_db, 0, NOW + REEVE_HOUR);
    assert_int_equal(refused_at(NOW + REEVE_HOUR - 1, REEVE_HOUR, 0), 60);
    assert_int_equal(reeve_db_integer(scratch_db, "SELECT count(*) FROM traffic", NULL), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_older_schema_is_migrated_and_a_newer_one_refused),
        STORE_TEST(a_failed_statement_undoes_its_transaction),
        STORE_TEST(a_store_that_cannot_be_written_again_says_why),
        STORE_TEST(a_snapshot_writes_only_what_changed),
        STORE_TEST(an_outcome_comes_back_whole_under_other_numbers),
        STORE_TEST(outcomes_are_found_forgotten_and_expired),
        STORE_TEST(an_outcome_dated_ahead_by_a_wrong_clock_expires_in_its_turn),
        STORE_TEST(a_flood_is_bounded_and_pushes_out_no_write),
        STORE_TEST(a_visit_that_waits_to_be_stored_is_forgotten_too),
        STORE_TEST(a_backlog_comes_back_as_it_was_saved),
        STORE_TEST(an_override_displaces_no_network_of_a_full_config),
        STORE_TEST(traffic_adds_up_in_steps),
        STORE_TEST(short_steps_of_traffic_are_later_joined_without_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

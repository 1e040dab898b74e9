#include "admin/order.h"

#include "addresses.h"
#include "scratch_store.h"
#include "store/overrides.h"
#include "system/json.h"
#include "test.h"

#define NOW (20000 * REEVE_DAY)

static reeve_error error;

static bool order(reeve_order_kind kind, const char *subject, const char *site,
                  const char *duration)
{
    reeve_order parsed;
    json_t *result =
        reeve_order_parse(&(reeve_order_text){kind, subject, site, duration}, NOW, &parsed, &error)
            ? reeve_order_carry_out(&parsed, "tester", scratch_db, &error)
            : NULL;
    bool done = result != NULL;
    json_decref(result);
    return done;
}

/* A letter for each rule in force: `a` allows, `d` denies and `c` is a crawler's. */
static const char *effects(const reeve_rules *base, reeve_time now)
{
    static char letters[16];
    memset(letters, 0, sizeof letters);
    reeve_merged_rules merged = reeve_overrides_merge(scratch_db, base, 0, now);
    for (size_t i = 0; i < merged.rules.network_count; i++) {
        letters[i] = "adc"[merged.networks[i].effect];
    }
    reeve_merged_rules_free(&merged);
    assert_true(reeve_db_finish(scratch_db, &error));
    return letters;
}

TEST(an_override_replaces_the_earlier_however_it_is_spelt)
{
    assert_true(order(REEVE_ORDER_DENY, "192.0.2.7", "Wiki.Example", NULL));
    assert_true(order(REEVE_ORDER_ALLOW, "192.0.2.7/32", "wiki.example", NULL));
    assert_true(order(REEVE_ORDER_ALLOW, "192.0.2.7", "shop.example", NULL));
    assert_string_equal(effects(&REEVE_RULES_DEFAULT, NOW), "aa");
    assert_true(order(REEVE_ORDER_DENY, "::ffff:192.0.2.7", NULL, NULL));
    assert_string_equal(effects(&REEVE_RULES_DEFAULT, NOW), "d");
}

TEST(an_override_hides_the_config_until_it_expires)
{
    const reeve_network_rule configured[] = {
        {"wiki.example", test_network("192.0.2.0/24"), REEVE_NETWORK_DENY, 0},
        {"", test_network("192.0.2.0/24"), REEVE_NETWORK_CRAWLER, 0},
    };
    const reeve_rules base = {.networks = configured, .network_count = REEVE_COUNT(configured)};
    assert_true(order(REEVE_ORDER_ALLOW, "192.0.2.0/24", NULL, "2h"));
    assert_string_equal(effects(&base, NOW + 2 * REEVE_HOUR - 1), "ac");
    assert_string_equal(effects(&base, NOW + 2 * REEVE_HOUR), "dc");
}

TEST(an_override_of_a_kind_is_kept_apart_from_networks)
{
    assert_true(order(REEVE_ORDER_ALLOW, "agent:tidebot", NULL, NULL));
    assert_true(order(REEVE_ORDER_DENY, "agent:TideBot", NULL, "1h"));
    assert_true(order(REEVE_ORDER_FORGET, "::/0", NULL, NULL));
    const char *const refused[] = {"agent:",  "agent:ab",          "agent:a\tbc",
                                   "kind:12", "kind:0123456789ab", "kind:000000000000"};
    for (size_t i = 0; i < REEVE_COUNT(refused); i++) {
        assert_false(order(REEVE_ORDER_DENY, refused[i], NULL, NULL));
    }
    assert_false(order(REEVE_ORDER_FORGET, "agent:tidebot", NULL, NULL));
    reeve_merged_rules merged = reeve_overrides_merge(scratch_db, &REEVE_RULES_DEFAULT, 0, NOW);
    assert_int_equal(merged.rules.network_count, 0);
    assert_int_equal(merged.rules.kind_count, 1);
    assert_string_equal(merged.kinds[0].agent, "tidebot");
    assert_true(merged.kinds[0].denies);
    assert_int_equal(merged.kinds[0].expires, NOW + REEVE_HOUR);
    reeve_merged_rules_free(&merged);
    assert_true(reeve_db_finish(scratch_db, &error));
}

TEST(forgetting_spares_wider_networks)
{
    assert_true(order(REEVE_ORDER_ALLOW, "192.0.0.0/16", NULL, NULL));
    assert_true(order(REEVE_ORDER_DENY, "192.0.2.7", NULL, NULL));
    assert_true(order(REEVE_ORDER_FORGET, "192.0.2.0/24", NULL, NULL));
    assert_string_equal(effects(&REEVE_RULES_DEFAULT, NOW), "a");
}

static void assert_listed(reeve_override_filter filter, size_t count, const char *subject)
{
    filter.site = "";
    json_t *found = reeve_overrides_json(scratch_db, filter, NOW);
    assert_true(reeve_db_finish(scratch_db, &error));
    assert_int_equal(json_array_size(found), count);
    if (subject) {
        assert_string_equal(reeve_json_get_text(json_array_get(found, 0), "subject"), subject);
    }
    json_decref(found);
}

TEST(overrides_are_listed_by_network_by_kind_or_in_part)
{
    assert_true(order(REEVE_ORDER_DENY, "192.0.2.0/24", NULL, NULL));
    assert_true(order(REEVE_ORDER_DENY, "a000::/16", NULL, NULL));
    assert_true(order(REEVE_ORDER_DENY, "agent:tidebot", NULL, NULL));
    const reeve_network inner = test_network("192.0.2.7");
    const reeve_network outer = test_network("192.0.0.0/8");
    assert_listed((reeve_override_filter){0}, 3, NULL);
    assert_listed((reeve_override_filter){.most = 2}, 2, NULL);
    assert_listed((reeve_override_filter){.only_kinds = true}, 1, "agent:tidebot");
    assert_listed((reeve_override_filter){.touching = &inner}, 1, "192.0.2.0/24");
    assert_listed((reeve_override_filter){.touching = &outer}, 1, "192.0.2.0/24");
}

TEST(a_bad_order_is_neither_stored_nor_recorded)
{
    const char *const durations[] = {"", "5", "0s", "-1h", "1.5h", "1hour", "h", "999999999999w"};
    for (size_t i = 0; i < REEVE_COUNT(durations); i++) {
        assert_false(order(REEVE_ORDER_DENY, "192.0.2.7", NULL, durations[i]));
    }
    assert_false(order(REEVE_ORDER_DENY, "192.0.2", NULL, NULL));
    assert_false(order(REEVE_ORDER_DENY, "192.0.2.7", "", NULL));
    assert_false(order(REEVE_ORDER_DENY, "192.0.2.7", "https://wiki.example", NULL));
    assert_false(order(REEVE_ORDER_MODE, "off", NULL, NULL));
    assert_false(order(REEVE_ORDER_UNDO, "192.0.2.7", NULL, NULL));
    assert_non_null(strstr(error.text, "no override"));
    assert_int_equal(reeve_actions_last(scratch_db), 0);
}

static bool observes(bool configured)
{
    reeve_modes_follow_config(scratch_db, configured);
    reeve_merged_rules merged =
        reeve_overrides_merge(scratch_db, &(reeve_rules){.settings.observe = configured}, 0, NOW);
    bool observing = merged.rules.settings.observe;
    reeve_merged_rules_free(&merged);
    assert_true(reeve_db_finish(scratch_db, &error));
    return observing;
}

TEST(of_the_config_and_a_command_the_later_sets_the_mode)
{
    assert_false(observes(false));
    assert_true(order(REEVE_ORDER_MODE, "observe", NULL, NULL));
    assert_true(observes(false));
    assert_true(order(REEVE_ORDER_MODE, "on", NULL, NULL));
    assert_true(observes(true));
    assert_true(order(REEVE_ORDER_MODE, "on", NULL, NULL));
    assert_false(observes(true));
    assert_true(order(REEVE_ORDER_MODE, "default", NULL, NULL));
    assert_true(observes(true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_override_replaces_the_earlier_however_it_is_spelt),
        STORE_TEST(an_override_hides_the_config_until_it_expires),
        STORE_TEST(an_override_of_a_kind_is_kept_apart_from_networks),
        STORE_TEST(forgetting_spares_wider_networks),
        STORE_TEST(overrides_are_listed_by_network_by_kind_or_in_part),
        STORE_TEST(a_bad_order_is_neither_stored_nor_recorded),
        STORE_TEST(of_the_config_and_a_command_the_later_sets_the_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "schedule/epochs.h"
#include "schedule/scheduler.h"
#include "test.h"

static const double COSTS[] = {1, 2, 3, 4, 5};

/* Probes as published from the tick after `ticks_before`, always finding the `hot` components. */
static void expect_probes(reeve_scheduler_settings settings, double ticks_before, const char *hot,
                          const char *expected)
{
    reeve_error error;
    settings.costs = COSTS;
    settings.without_deadline = true;
    reeve_scheduler *scheduler = reeve_scheduler_create(&settings, &error);
    reeve_scheduler_import(scheduler, REEVE_SCHEDULER_SHARED,
                           (reeve_scheduler_fact){"tick", ticks_before});
    char probes[200] = "";
    for (size_t length = 0; length < strlen(expected);) {
        if (settings.budget > 1 && length > 0) {
            probes[length++] = ' ';
        }
        uint32_t chosen[REEVE_COUNT(COSTS)];
        uint32_t count = reeve_scheduler_choose(scheduler, settings.budget, chosen);
        for (uint32_t i = 0; i < count; i++) {
            probes[length] = (char)('a' + chosen[i]);
            bool found = strchr(hot, probes[length++]);
            reeve_scheduler_report(scheduler, chosen[i],
                                   found ? REEVE_OUTCOME_FINDING : REEVE_OUTCOME_CLEAN);
        }
    }
    reeve_scheduler_destroy(scheduler);
    assert_string_equal(probes, expected);
}

static void expect_segment(reeve_segment segment, uint64_t begin, uint64_t end, uint64_t period)
{
    assert_int_equal(segment.begin, begin);
    assert_int_equal(segment.end, end);
    assert_int_equal(segment.period, period);
}

/* With s = 1/4 the epoch [256, 4096) has 4 virtual switches, 960 ticks apart. */
TEST(segments_have_the_lengths_of_the_theorems)
{
    expect_segment(reeve_epoch_segment(256, 0.25, 4, false), 256, 256 + 97, 9);
    expect_segment(reeve_epoch_segment(4095, 0.25, 4, false), 256 + 38 * 97, 4096, 9);
    expect_segment(reeve_epoch_segment(286, 0.25, 4, true), 286, 286 + 30, 5);
    expect_segment(reeve_epoch_segment(256, 0.25, 200, false), 256, 456, 14);
    expect_segment(reeve_epoch_segment(1, 0.25, 200, false), 1, 16, 14);
    assert_int_equal(reeve_epoch_time(8, 0.75), 16);
    assert_int_equal(reeve_epoch_time(8, 0.1), 1 << 30);
    assert_int_equal(reeve_epoch_count(1000, 1.0 / 3), 10);
}

TEST(clears_then_stays_and_explores_costlier_components)
{
    reeve_scheduler_settings settings = {.name = "cse", .components = 4, .budget = 1};
    expect_probes(settings, 255, "b", "abcdabbbbbbbbbdcbbbbbbbbdcb");
    expect_probes(settings, 255, "ac", "abcdaaaaaaaaadcccccccccdc");
    expect_probes(settings, 255, "d", "abcdabcddddddddddddddddddddd");
    expect_probes(settings, 255, "", "abcdabcdabcd");
}

TEST(a_scout_borrows_the_cheapest_slot)
{
    reeve_scheduler_settings settings = {.name = "cse", .components = 5, .budget = 2};
    expect_probes(settings, 255, "bce",
                  "ab cd ea bc bc bc bc bc bc bc bc bc ec ce ce ce ce ce ce ce ce de ce");
}

TEST(with_equal_costs_it_never_explores_and_each_segment_starts_afresh)
{
    reeve_scheduler_settings settings = {.name = "cse-equal", .components = 4, .budget = 1};
    expect_probes(settings, 255, "ad", "abcdaaaaaaaaaaaaaaaaaaaaaaaaaabcdabcdddd");
}

TEST(the_weak_variant_explores_at_squares_and_never_clears)
{
    reeve_scheduler_settings settings = {.name = "cse-weak", .components = 3, .budget = 1};
    expect_probes(settings, 0, "b", "abbcbbbbcbbbbbbcbbbbbbbbcb");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_have_the_lengths_of_the_theorems),
        cmocka_unit_test(clears_then_stays_and_explores_costlier_components),
        cmocka_unit_test(a_scout_borrows_the_cheapest_slot),
        cmocka_unit_test(with_equal_costs_it_never_explores_and_each_segment_starts_afresh),
        cmocka_unit_test(the_weak_variant_explores_at_squares_and_never_clears),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

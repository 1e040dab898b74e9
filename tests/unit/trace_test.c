#include "sim/trace.h"

#include "scratch_file.h"
#include "test.h"

static void expect_attacks(reeve_span contents, uint32_t components, const reeve_attack expected[3])
{
    reeve_trace trace;
    reeve_error error;
    assert_true(reeve_trace_read(&trace, scratch_file(contents), NULL, components, &error));
    assert_int_equal(trace.count, 3);
    assert_memory_equal(trace.attacks, expected, 3 * sizeof *expected);
    reeve_trace_free(&trace);
}

TEST(orders_attacks_and_names)
{
    const reeve_span file = REEVE_SPAN("Component,note,Tick\nc10,x,7\nc2,,3\nc5,,3.0\n");
    expect_attacks(file, 0, (reeve_attack[]){{3, 0}, {3, 1}, {7, 2}});
    expect_attacks(file, 12, (reeve_attack[]){{3, 1}, {3, 4}, {7, 9}});
    expect_attacks(file, 5, (reeve_attack[]){{3, 1}, {3, 3}, {7, 4}});
    expect_attacks(REEVE_SPAN("tick,component\n0,0\n4,3\n4,0\n"), 9,
                   (reeve_attack[]){{1, 0}, {5, 0}, {5, 3}});
}

TEST(takes_costs_from_a_column)
{
    reeve_trace trace;
    reeve_error error;
    const char *path = scratch_file(REEVE_SPAN("tick;component;cost\n1;b\n2;b;2,5\n3;a\n"));
    assert_true(reeve_trace_read(&trace, path, NULL, 3, &error));
    assert_true(trace.costs[0] == 1 && trace.costs[1] == 2.5 && trace.costs[2] == 1);
    reeve_trace_free(&trace);
}

TEST(names_the_line_of_a_fault)
{
    const char *const cases[][2] = {
        {"1,a\n", ":1: the first row must be the header tick,component"},
        {"tick,component\n", "has a header and no attacks"},
        {"tick,component\n1,a\n-1,a\n", ":3: the tick must be a plain number from 0 to"},
        {"tick,component\n1700000000,a\n", ":2: the tick must be a plain number"},
        {"tick,component\n1.5,a\n", ":2: the tick must be a whole number"},
        {"tick,component\n1\n", ":2: the component's name is missing"},
        {"tick,component\n1,234,a\n", ":2: the row has 3 fields and the header 2"},
        {"tick,component\n1,a\n1,b\n1,c\n", ":4: \"c\" makes more than 2 components"},
        {"tick,component,cost\n1,a,0\n", ":2: the cost must be a plain number"},
        {"tick,component,cost\n1,a,2\n2,a,3\n", ":3: \"a\" costs 3 here and 2 earlier"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_trace trace;
        reeve_error error;
        assert_false(
            reeve_trace_read(&trace, scratch_file(reeve_span_of(cases[i][0])), NULL, 2, &error));
        assert_non_null(strstr(error.text, cases[i][1]));
        reeve_trace_free(&trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_attacks_and_names),
        cmocka_unit_test(takes_costs_from_a_column),
        cmocka_unit_test(names_the_line_of_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

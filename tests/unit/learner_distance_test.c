/* The paper's distance, and the index that must agree with it. */
#include "learn/centres.h"
#include "learner_contexts.h"
#include "test.h"

static reeve_point point(const char *method, const char *target, const char *agent)
{
    reeve_point parsed;
    const reeve_key key = {{1}};
    reeve_point_parse_agent(&key, reeve_span_of(agent), &parsed);
    reeve_point_add_request(&key, reeve_span_of(method), reeve_span_of(target), &parsed);
    reeve_point_sort(&parsed);
    return parsed;
}

static void assert_distance(reeve_point a, reeve_point b, double expected)
{
    assert_float_equal(reeve_point_distance(&a, &b), (float)expected, 1e-6F);
    assert_float_equal(reeve_point_distance(&b, &a), (float)expected, 1e-6F);
}

TEST(agents_are_compared_by_equation_17)
{
    /* The paper's Figure 1: 3 of 4 keys are shared; of 3 versions one is equal, one 4/5 so. */
    assert_distance(point("GET", "/", "mozilla/5.0 (compatible) KHTML/4.4.5 Webkit/2.3"),
                    point("GET", "/", "mozilla/5.0 (compatible) KHTML/4.4.7 Gecko/1.7"),
                    0.5 * (1 - 3.0 / 8 - 1.8 / 6));
    assert_distance(point("GET", "/", "a b"), point("GET", "/", "a c"), 0.25);
    assert_distance(point("GET", "/", "a/1"), point("GET", "/", "a"), 0.25);
    assert_distance(point("GET", "/", "a/1"), point("GET", "/", "a/1.25"), 0.25 * 0.75);
    assert_distance(point("GET", "/", ""), point("GET", "/", "a"), 0.5);
    assert_distance(point("GET", "/", ""), point("GET", "/", "-"), 0);
}

TEST(urls_are_compared_by_words_extra_characters_and_method)
{
    assert_distance(point("GET", "/a/b", ""), point("GET", "/a/c", ""), 0.5 * 0.6 / 2);
    assert_distance(point("GET", "/a/b", ""), point("GET", "/a", ""), 0.5 * (0.6 + 0.15) / 2);
    assert_distance(point("GET", "/a/b", ""), point("GET", "/a//b", ""), 0.5 * 0.1);
    assert_distance(point("GET", "/a", ""), point("POST", "/a", ""), 0.5 * 0.15);
    assert_distance(point("GET", "/", ""), point("POST", "/a", "b"), 1);
}

static reeve_point numbered(const reeve_learner *learner, uint64_t number)
{
    reeve_description description;
    test_describe(learner, number, &description);
    return description.point;
}

static void assert_index_matches_scan(const reeve_centres *centres, const reeve_point *from)
{
    reeve_nearby nearby;
    reeve_centres_find(centres, from, &nearby);
    unsigned found = 0;
    unsigned nearest = 0;
    float least = 2;
    for (unsigned i = 0; i < centres->count; i++) {
        float distance = reeve_point_distance(from, &centres->points[i]);
        assert_true(distance >= 0 && distance <= 1);
        if (distance <= centres->reaches[i]) {
            assert_true(found < nearby.count && nearby.distances[found] == distance);
            assert_int_equal(nearby.indices[found++], i);
        }
        nearest = distance < least ? i : nearest;
        least = REEVE_MIN(least, distance);
    }
    assert_int_equal(nearby.count, found);
    assert_int_equal(reeve_centres_nearest(centres, from, 1), nearest);
    assert_int_equal(reeve_centres_nearest(centres, from, 0.2F),
                     least <= 0.2F ? nearest : centres->count);
}

TEST(the_index_finds_what_a_scan_finds_while_it_fills_and_is_overwritten)
{
    reeve_learner *learner = test_learner(REEVE_LEARNER_CMABFAS, 3, false);
    reeve_centres *centres = test_calloc(1, sizeof *centres);
    for (unsigned i = 0; i < REEVE_CENTRES_MAX + 200; i++) {
        reeve_point centre = numbered(learner, i);
        assert_true(reeve_point_distance(&centre, &centre) == 0);
        reeve_centres_put(centres, i % REEVE_CENTRES_MAX, &centre, 1.0F / (float)(2 << i % 4));
        reeve_point from = numbered(learner, i % 2 == 0 ? i / 2 : 5000 + i);
        assert_index_matches_scan(centres, &from);
    }
    test_free(centres);
    test_free(learner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_are_compared_by_equation_17),
        cmocka_unit_test(urls_are_compared_by_words_extra_characters_and_method),
        cmocka_unit_test(the_index_finds_what_a_scan_finds_while_it_fills_and_is_overwritten)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

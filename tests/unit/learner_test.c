/* The contract of learner.h, for every kind of learner. */
#include <math.h>
#include <sys/mman.h>

#include "learn/centres.h"
#include "learner_contexts.h"
#include "test.h"

enum {
    ACTIONS = 5,
    CONTEXTS = 20
};

static const reeve_action_set ALL = (1U << ACTIONS) - 1;

static reeve_span bytes_of(const reeve_learner *learner)
{
    return (reeve_span){(const char *)learner,
                        reeve_learner_size(reeve_learner_options_of(learner))};
}

/* Each context has one good action. */
static void train(reeve_learner *learner, unsigned contexts, unsigned steps)
{
    for (unsigned step = 0; step < steps; step++) {
        reeve_description description;
        test_describe(learner, step % contexts, &description);
        float rewards[ACTIONS] = {0};
        rewards[step % contexts % ACTIONS] = 1;
        reeve_learner_learn(learner, &description, 0, ALL, rewards);
    }
}

static unsigned choose(const reeve_learner *learner, unsigned context, reeve_action_set allowed)
{
    reeve_description description;
    test_describe(learner, context, &description);
    return reeve_learner_choose(learner, &description, allowed, &(reeve_random){context});
}

static void assert_trained(const reeve_learner *learner)
{
    for (unsigned context = 0; context < CONTEXTS; context++) {
        assert_int_equal(choose(learner, context, ALL), context % ACTIONS);
    }
}

static int set_up(void **state)
{
    *state = test_learner(*(reeve_learner_kind *)*state, ACTIONS, true);
    return 0;
}

static int tear_down(void **state)
{
    test_free(*state);
    return 0;
}

static void a_read_only_copy_chooses_what_was_learnt(void **state)
{
    train(*state, CONTEXTS, 4000);
    reeve_span bytes = bytes_of(*state);
    char *copy = mmap(NULL, bytes.length, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, bytes.data, bytes.length);
    assert_int_equal(mprotect(copy, bytes.length, PROT_READ), 0);
    const reeve_learner *opened = reeve_learner_open((reeve_span){copy, bytes.length});
    assert_non_null(opened);
    assert_trained(opened);
    munmap(copy, bytes.length);
}

static void with_no_data_it_takes_the_first_action_allowed(void **state)
{
    assert_int_equal(choose(*state, 1, ALL), 0);
    assert_int_equal(choose(*state, 1, 1U << 2 | 1U << 4), 2);
}

static void rewards_out_of_range_do_no_lasting_harm(void **state)
{
    reeve_description description;
    test_describe(*state, 1, &description);
    const float rewards[ACTIONS] = {NAN, -INFINITY, INFINITY, 1e30F, -5};
    reeve_learner_learn(*state, &description, 0, ALL, rewards);
    reeve_learner_learn(*state, &description, 0, 1, rewards);
    train(*state, CONTEXTS, 4000);
    assert_trained(*state);
}

static void bytes_of_another_length_or_format_are_refused(void **state)
{
    reeve_span bytes = bytes_of(*state);
    assert_null(reeve_learner_open((reeve_span){NULL, 0}));
    assert_null(reeve_learner_open((reeve_span){bytes.data, 16}));
    assert_null(reeve_learner_open((reeve_span){bytes.data, bytes.length - 8}));
    assert_null(reeve_learner_open(reeve_span_after(bytes, 1)));
    *(char *)*state ^= 1;
    assert_null(reeve_learner_open(bytes));
}

/* Under the sanitizers, this shows that opening checks all that is trusted afterwards. */
static void damaged_bytes_are_refused_or_safe_to_use(void **state)
{
    train(*state, 3000, 3000);
    reeve_span bytes = bytes_of(*state);
    reeve_learner *copy = test_malloc(bytes.length);
    reeve_random random = {5};
    unsigned opened = 0;
    for (unsigned round = 0; round < 300; round++) {
        memcpy(copy, bytes.data, bytes.length);
        for (unsigned i = 0; i <= round % 100; i++) {
            uint32_t range = round % 10 == 0 ? 400 : (uint32_t)bytes.length;
            ((uint8_t *)copy)[reeve_random_below(&random, range)] =
                (uint8_t)reeve_random_next(&random);
        }
        if (reeve_learner_open((reeve_span){(char *)copy, bytes.length}) != NULL) {
            opened++;
            assert_in_range(choose(copy, round, 6), 1, 2);
            train(copy, 5, 5);
        }
    }
    assert_in_range(opened, 1, 299);
    test_free(copy);
}

static void text_of_any_length_leaves_room_for_the_filters_features(void **state)
{
    char text[20000];
    reeve_random random = {9};
    for (size_t i = 0; i < sizeof text; i++) {
        text[i] = i % 6 == 3 || i % 6 == 5 ? '/' : (char)('0' + reeve_random_below(&random, 10));
    }
    reeve_span span = {text, sizeof text};
    reeve_description description;
    reeve_learner_describe(*state, span, span, span, &description);
    assert_in_range(description.feature_count, 0, REEVE_FEATURES_MAX - 24);
    assert_true(reeve_point_is_valid(&description.point));
    reeve_span none = {NULL, 0};
    reeve_learner_describe(*state, none, none, none, &description);
    assert_int_equal(reeve_learner_choose(*state, &description, ALL, &random), 0);
}

TEST(a_kept_search_changes_nothing_that_is_learnt)
{
    reeve_learner_kind kind = reeve_learner_options_of(*state)->kind;
    reeve_learner *learners[] = {test_learner(kind, ACTIONS, false),
                                 test_learner(kind, ACTIONS, false)};
    reeve_nearby *memos = test_calloc(CONTEXTS, sizeof *memos);
    reeve_random random = {1};
    for (unsigned step = 0; step < 5000; step++) {
        unsigned context = reeve_random_below(&random, CONTEXTS);
        float rewards[ACTIONS] = {0};
        rewards[reeve_random_below(&random, ACTIONS)] = rewards[context % ACTIONS] = 1;
        for (size_t i = 0; i < REEVE_COUNT(learners); i++) {
            reeve_description description;
            test_describe(learners[i], context, &description);
            description.memo = i == 0 ? NULL : &memos[context];
            unsigned taken =
                reeve_learner_choose(learners[i], &description, ALL, &(reeve_random){step});
            reeve_learner_learn(learners[i], &description, taken, 0, rewards);
        }
    }
    assert_true(reeve_span_equals(bytes_of(learners[0]), bytes_of(learners[1])));
    test_free(memos);
    test_free(learners[0]);
    test_free(learners[1]);
}

#define WITH_LEARNER(test) cmocka_unit_test_prestate_setup_teardown(test, set_up, tear_down, &kind)

int main(void)
{
    int failed = 0;
    for (reeve_learner_kind kind = 0; kind < REEVE_LEARNER_KINDS; kind++) {
        const struct CMUnitTest tests[] = {
            WITH_LEARNER(a_read_only_copy_chooses_what_was_learnt),
            WITH_LEARNER(a_kept_search_changes_nothing_that_is_learnt),
            WITH_LEARNER(with_no_data_it_takes_the_first_action_allowed),
            WITH_LEARNER(rewards_out_of_range_do_no_lasting_harm),
            WITH_LEARNER(bytes_of_another_length_or_format_are_refused),
            WITH_LEARNER(damaged_bytes_are_refused_or_safe_to_use),
            WITH_LEARNER(text_of_any_length_leaves_room_for_the_filters_features)};
        failed += cmocka_run_group_tests_name(reeve_learner_kind_name(kind), tests, NULL, NULL);
    }
    return failed;
}

/* Each shortcut that is taken for speed gives what the long way gives. */
#include "base/random.h"
#include "filter/shape.h"
#include "filter/traits.h"
#include "test.h"

enum {
    TRIES = 20000
};

static const reeve_key keys[] = {{{0}}, {{1}}};

/* From so few letters that texts often repeat, overlap and share a length. */
static reeve_span any_text(reeve_random *random, char *text, uint32_t longest)
{
    size_t length = reeve_random_below(random, longest + 1);
    for (size_t i = 0; i < length; i++) {
        text[i] = "aA1/"[reeve_random_below(random, 4)];
    }
    text[length] = '\0';
    return (reeve_span){text, length};
}

TEST(a_search_finds_what_the_c_library_finds)
{
    reeve_random random = {1};
    for (int i = 0; i < TRIES; i++) {
        char text[32];
        char part[32];
        reeve_span whole = any_text(&random, text, 24);
        reeve_span sought = any_text(&random, part, 4);
        assert_int_equal(reeve_span_contains(whole, sought),
                         whole.length > 0 && strstr(text, part));
        assert_int_equal(reeve_span_starts_caseless(whole, sought), strcasestr(text, part) == text);
    }
}

TEST(a_remembered_shape_has_its_own_hash_under_the_present_key)
{
    static reeve_shapes shapes;
    reeve_random random = {2};
    for (int i = 0; i < TRIES; i++) {
        char text[8];
        reeve_shape_text shape = {0};
        reeve_shape_append(&shape, any_text(&random, text, 2));
        const reeve_key *key = &keys[reeve_random_below(&random, 2)];
        assert_int_equal(reeve_shapes_hash(&shapes, key, &shape),
                         reeve_hash_span(key, (reeve_span){shape.bytes, shape.length}));
    }
}

TEST(a_remembered_agent_is_parsed_as_a_new_one_is)
{
    static reeve_agents agents;
    reeve_random random = {3};
    for (int i = 0; i < TRIES; i++) {
        reeve_context context = {0};
        reeve_span agent = any_text(&random, context.agent, 6);
        const reeve_key *key = &keys[reeve_random_below(&random, 2)];
        reeve_traits traits = reeve_context_traits(&context, key, &agents);
        reeve_point point;
        reeve_point_parse_agent(key, agent, &point);
        assert_memory_equal(&traits.agent->point, &point, sizeof point);
        assert_int_equal(traits.values[REEVE_TRAIT_AGENT], reeve_hash_span(key, agent));
        assert_int_equal(traits.values[REEVE_TRAIT_PRODUCT],
                         reeve_hash_without_numbers(key, context.agent));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_finds_what_the_c_library_finds),
        cmocka_unit_test(a_remembered_shape_has_its_own_hash_under_the_present_key),
        cmocka_unit_test(a_remembered_agent_is_parsed_as_a_new_one_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

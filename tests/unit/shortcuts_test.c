/* Each shortcut that is taken for speed gives what the long way gives. */
#include <ctype.h>

#include "base/random.h"
#include "filter/shape.h"
#include "filter/traits.h"
#include "scenes.h"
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

TEST(a_header_name_matches_as_the_c_library_has_it)
{
    reeve_random random = {4};
    for (int i = 0; i < TRIES; i++) {
        char name[] = "access-control-request-method";
        char sent[sizeof name];
        name[4 + reeve_random_below(&random, sizeof name - 4)] = '\0';
        memcpy(sent, name, sizeof sent);
        /* Any printable byte in one place, half the time the other case of the right one. */
        char *changed = &sent[reeve_random_below(&random, (uint32_t)strlen(name))];
        *changed = (char)(i % 2 ? toupper(*changed) : '!' + (int)reeve_random_below(&random, 94));
        assert_int_equal(
            reeve_header_is(&(reeve_header){.name = reeve_span_of(sent)}, reeve_span_of(name)),
            strcasecmp(sent, name) == 0);
    }
}

TEST(a_grouped_table_holds_what_a_plain_one_does)
{
    enum {
        CAPACITY = 64
    };
    static uint64_t memory[2][REEVE_TABLE_SIZE(CAPACITY, sizeof(uint64_t[3])) / sizeof(uint64_t)];
    const reeve_table tables[] = {
        reeve_table_view(memory[0], CAPACITY, sizeof(uint64_t[3])),
        reeve_table_view_grouped(memory[1], CAPACITY, sizeof(uint64_t[3]))};
    reeve_random random = {5};
    for (int i = 0; i < TRIES; i++) {
        uint64_t key = reeve_hash_mix(1, reeve_random_below(&random, 2 * CAPACITY));
        uint32_t rank = 1 + reeve_random_below(&random, 1000);
        uint64_t *values[2];
        for (size_t side = 0; side < 2; side++) {
            values[side] = reeve_table_claim(&tables[side], key, 1);
            values[side][i % 3]++;
            reeve_table_rank(&tables[side], values[side], rank);
        }
        assert_memory_equal(values[0], values[1], sizeof(uint64_t[3]));
    }
}

TEST(a_remembered_clearance_ends_with_its_time_and_with_its_key)
{
    virtual_stage *stage = scene_besieged(SOFTWARE_CHROME, PURPOSE_PAGE);
    virtual_client person = client_create(SOFTWARE_CHROME, &stage->random);
    person.keeps_cookies = true;
    assert_int_equal(scene_browse(stage, &person, "/page/1"), 1);
    person.address.bytes[15]++;
    assert_true(stage_send(stage, &person, PURPOSE_PAGE, "/page/2").decision.cleared);

    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(&person, PURPOSE_PAGE, "/page/3", headers);
    reeve_decision decision;
    reeve_filter_decide(&stage->filter, &request, stage->now + REEVE_CLEARANCE_LIFETIME, &decision);
    assert_false(decision.cleared);

    reeve_trainer_set_fleet(stage->trainer, &(reeve_fleet_terms){.nodes = 1, .signing = {{1}}});
    stage_set_rules(stage, &REEVE_RULES_DEFAULT);
    assert_false(stage_send(stage, &person, PURPOSE_PAGE, "/page/4").decision.cleared);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_finds_what_the_c_library_finds),
        cmocka_unit_test(a_remembered_shape_has_its_own_hash_under_the_present_key),
        cmocka_unit_test(a_remembered_agent_is_parsed_as_a_new_one_is),
        cmocka_unit_test(a_header_name_matches_as_the_c_library_has_it),
        cmocka_unit_test(a_grouped_table_holds_what_a_plain_one_does),
        cmocka_unit_test(a_remembered_clearance_ends_with_its_time_and_with_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

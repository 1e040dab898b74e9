/* Indexed rules give what a walk through all of them gives. */
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "filter/model.h"
#include "test.h"

enum {
    RULES = 60,
    ROUNDS = 300,
    NOW = 1000
};

static const char *const sites[] = {"", "a.test", "b.test", "c.test"};

/* Few bits vary, so that networks often nest and repeat. */
static reeve_address any_address(reeve_random *random)
{
    reeve_address address = {0};
    for (size_t i = 0; i < sizeof address.bytes; i += 5) {
        address.bytes[i] = (uint8_t)(reeve_random_next(random) & 0x81);
    }
    return address;
}

static const char *any_site(reeve_random *random)
{
    return sites[reeve_random_below(random, REEVE_COUNT(sites))];
}

/* Free the result after the model. */
static void *open_with(const reeve_rules *rules, reeve_model *model)
{
    const reeve_model source = {.rules = *rules};
    size_t size = reeve_model_size(&source);
    void *bytes = malloc(size);
    reeve_model_write(&source, bytes);
    assert_true(reeve_model_open((reeve_span){bytes, size}, model));
    return bytes;
}

static int strength(const reeve_network_rule *rule)
{
    return rule ? 1 + (rule->site[0] != 0) + 2 * rule->network.bits +
                      1000 * (rule->effect != REEVE_NETWORK_CRAWLER)
                : 0;
}

static bool applies(const reeve_network_rule *rule, const char *site, const reeve_address *address)
{
    return reeve_network_contains(&rule->network, address) &&
           (rule->expires == 0 || rule->expires > NOW) &&
           (!rule->site[0] || strcmp(rule->site, site) == 0);
}

TEST(the_strongest_network_rule_is_found)
{
    reeve_random random = {1};
    unsigned found = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        reeve_network_rule rules[RULES] = {0};
        size_t count = round % (RULES + 1);
        for (reeve_network_rule *rule = rules; rule < rules + count; rule++) {
            reeve_address address = any_address(&random);
            uint8_t bits = (uint8_t)(round % 2 ? reeve_random_below(&random, 129)
                                               : 32 * reeve_random_below(&random, 5));
            rule->network = (reeve_network){reeve_address_mask(&address, bits), bits};
            rule->effect = reeve_random_below(&random, 3);
            rule->expires = (reeve_time)reeve_random_below(&random, 3) * NOW;
            snprintf(rule->site, sizeof rule->site, "%s", any_site(&random));
        }
        reeve_model model;
        void *bytes = open_with(&(reeve_rules){.networks = rules, .network_count = count}, &model);
        for (int i = 0; i < 100; i++) {
            reeve_address address = any_address(&random);
            const char *site = any_site(&random);
            int best = 0;
            for (const reeve_network_rule *rule = rules; rule < rules + count; rule++) {
                best = applies(rule, site, &address) ? REEVE_MAX(best, strength(rule)) : best;
            }
            const reeve_network_rule *rule =
                reeve_networks_find(&model.rules, model.network_keys, site, &address, NOW);
            assert_int_equal(strength(rule), best);
            assert_true(!rule || applies(rule, site, &address));
            found += rule != NULL;
        }
        free(bytes);
    }
    assert_in_range(found, ROUNDS * 10, ROUNDS * 90);
}

TEST(a_path_gets_the_effects_of_its_sites_rules_and_the_general_ones)
{
    reeve_random random = {2};
    for (unsigned round = 0; round < ROUNDS; round++) {
        reeve_path_rule rules[RULES] = {0};
        size_t count = round % 12;
        for (reeve_path_rule *rule = rules; rule < rules + count; rule++) {
            snprintf(rule->site, sizeof rule->site, "%s", any_site(&random));
            snprintf(rule->path, sizeof rule->path, "/%u", reeve_random_below(&random, 2));
            rule->effect =
                reeve_random_below(&random, 2) ? REEVE_PATH_EXEMPT : REEVE_PATH_SENSITIVE;
        }
        reeve_model model;
        void *bytes = open_with(&(reeve_rules){.paths = rules, .path_count = count}, &model);
        const char *site = any_site(&random);
        unsigned effects = 0;
        for (const reeve_path_rule *rule = rules; rule < rules + count; rule++) {
            bool covers = !rule->site[0] || strcmp(rule->site, site) == 0;
            effects |= covers && strcmp(rule->path, "/1") == 0 ? rule->effect : 0;
        }
        assert_int_equal(reeve_model_path_effects(&model, site, REEVE_SPAN("/1/below")), effects);
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_strongest_network_rule_is_found),
        cmocka_unit_test(a_path_gets_the_effects_of_its_sites_rules_and_the_general_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

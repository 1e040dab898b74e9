/* What the live filter relies on, for each learner that can run live. */
#include <stdio.h>

#include "learner_contexts.h"
#include "test.h"

enum {
    PASS,
    SANDBOX,
    THROTTLE,
    CHECK,
    BLOCK,
    OWN,
    ACTIONS = 8
};

enum {
    TRAITS = 12,
    FOLLOWED_WITHIN = 30,
    TEXT_SIZE = 160
};

static const reeve_action_set ALL = (1U << ACTIONS) - 1;
static const reeve_action_set OPEN = ALL & ~(1U << BLOCK);
static const float WANTED[ACTIONS] = {1, 0.95F, 0.7F, 0.85F, 0, 0.9F, 0.6F, 0.5F};
static const float UNWANTED[ACTIONS] = {0.1F, 0.4F, 0.7F, 0.95F, 1, 0.2F, 0.6F, 0.5F};

typedef struct {
    reeve_learner *learner;
    reeve_random random;
    reeve_description visit;
} site;

/* Visitors are equal in whatever these numbers are equal in. */
typedef struct {
    unsigned page, release, headers, network;
    bool script;
} visitor;

static bool is_default(void **state)
{
    return *(reeve_learner_kind *)*state == REEVE_LEARNER_DEFAULT;
}

static site open_site(void **state)
{
    return (site){.learner = test_learner(*(reeve_learner_kind *)*state, ACTIONS, true),
                  .random = {1}};
}

static void arrive(site *self, visitor who)
{
    char target[TEXT_SIZE];
    char agent[TEXT_SIZE];
    snprintf(target, sizeof target, who.script ? "/x%u.php" : "/wiki/page%u", who.page);
    snprintf(agent, sizeof agent,
             who.script ? "fetcher/%u.1"
                        : "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
                          "Chrome/%u.0.0.0 Safari/537.36",
             120 + who.release);
    reeve_learner_describe(self->learner, REEVE_SPAN("GET"), reeve_span_of(target),
                           reeve_span_of(agent), &self->visit);
    const unsigned traits[TRAITS] = {who.script,  who.headers, who.headers,
                                     who.release, who.page,    who.network};
    for (unsigned i = 0; i < TRAITS; i++) {
        reeve_description_add(&self->visit, reeve_hash_mix(100 + 2 * i + who.script, traits[i]),
                              i < 2 ? 2 : 1);
    }
}

static visitor anyone(site *self)
{
    return (visitor){.page = reeve_random_below(&self->random, 200),
                     .release = reeve_random_below(&self->random, 8),
                     .network = reeve_random_below(&self->random, 60000)};
}

static unsigned choose(site *self)
{
    return reeve_learner_choose(self->learner, &self->visit, OPEN, &self->random);
}

/* Chooses for the visit, then teaches that it is unwanted with that probability. */
static unsigned serve(site *self, float unwanted)
{
    unsigned action = choose(self);
    float rewards[ACTIONS];
    for (unsigned i = 0; i < ACTIONS; i++) {
        rewards[i] = WANTED[i] + unwanted * (UNWANTED[i] - WANTED[i]);
    }
    reeve_learner_learn(self->learner, &self->visit, action, ALL, rewards);
    return action;
}

/* How many of `count` people are restricted. */
static unsigned serve_people(site *self, unsigned count)
{
    unsigned restricted = 0;
    for (unsigned i = 0; i < count; i++) {
        arrive(self, anyone(self));
        restricted += serve(self, 0.1F * (float)reeve_random_unit(&self->random)) != PASS;
    }
    return restricted;
}

static void people_always_pass_from_the_first_on(void **state)
{
    site self = open_site(state);
    assert_in_range(reeve_learner_size(reeve_learner_options_of(self.learner)), 1, 620000);
    assert_in_range(serve_people(&self, 5000), 0, 0);
    test_free(self.learner);
}

static void a_few_unwanted_visits_among_people_restrict_hardly_any(void **state)
{
    site self = open_site(state);
    serve_people(&self, 200);
    unsigned restricted = 0;
    for (unsigned i = 0; i < 10000; i++) {
        arrive(&self, i % 2 ? anyone(&self) : (visitor){0});
        restricted += serve(&self, reeve_random_unit(&self.random) < 0.03) != PASS;
    }
    assert_in_range(restricted, 0, is_default(state) ? 10 : 50);
    test_free(self.learner);
}

/* The last of 100 more visits of the same context that gets another action than `expected`. */
static unsigned lag(site *self, float unwanted, unsigned expected)
{
    unsigned last_wrong = 0;
    for (unsigned i = 1; i <= 100; i++) {
        last_wrong = serve(self, unwanted) == expected ? last_wrong : i;
    }
    return last_wrong;
}

static void a_long_known_context_is_followed_when_it_turns_and_turns_back(void **state)
{
    site self = open_site(state);
    arrive(&self, (visitor){0});
    for (unsigned turn = 0; turn < 2; turn++) {
        for (unsigned i = 0; i < 100000; i++) {
            serve(&self, (float)turn);
        }
        assert_in_range(lag(&self, (float)!turn, turn ? PASS : CHECK), 0, FOLLOWED_WITHIN);
    }
    test_free(self.learner);
}

static void a_gain_of_a_twentieth_is_taken(void **state)
{
    site self = open_site(state);
    serve_people(&self, 1000);
    arrive(&self, (visitor){.script = true});
    const float rewards[ACTIONS] = {0.8F, 0.75F, 0.85F, 0.7F};
    for (unsigned i = 0; i < 100; i++) {
        reeve_learner_learn(self.learner, &self.visit, PASS, ALL, rewards);
    }
    assert_int_equal(choose(&self), THROTTLE);
    test_free(self.learner);
}

static void actions_never_revealed_are_not_tried_on_the_wanted(void **state)
{
    site self = open_site(state);
    for (unsigned i = 0; i < 500; i++) {
        arrive(&self, anyone(&self));
        assert_int_equal(choose(&self), PASS);
        reeve_learner_learn(self.learner, &self.visit, PASS, 1U << PASS, WANTED);
    }
    test_free(self.learner);
}

typedef struct {
    unsigned members_missed, people_restricted;
} toll;

/* Sends 2,000 members that never repeat, and a person after every tenth. */
static toll swarm(site *self, visitor member)
{
    toll paid = {0};
    for (unsigned i = 0; i < 2000; i++) {
        member.page = (unsigned)reeve_random_next(&self->random);
        member.release = anyone(self).release;
        member.network = anyone(self).network;
        arrive(self, member);
        paid.members_missed += serve(self, 1) != CHECK;
        paid.people_restricted += serve_people(self, i % 10 == 0);
    }
    return paid;
}

static void a_swarm_of_scripts_is_learnt_and_people_pass(void **state)
{
    site self = open_site(state);
    serve_people(&self, 3000);
    toll paid = swarm(&self, (visitor){.script = true});
    assert_in_range(paid.members_missed, 0, FOLLOWED_WITHIN);
    assert_int_equal(paid.people_restricted, 0);
    test_free(self.learner);
}

static void a_swarm_with_peoples_agents_is_told_apart_by_added_features(void **state)
{
    site self = open_site(state);
    serve_people(&self, 3000);
    assert_in_range(swarm(&self, (visitor){.headers = 1}).members_missed, 0, FOLLOWED_WITHIN);
    toll later = swarm(&self, (visitor){.headers = 1});
    assert_int_equal(later.members_missed, 0);
    assert_in_range(later.people_restricted, 0, 4);
    test_free(self.learner);
}

static void a_swarm_that_copies_people_is_learnt_and_then_forgotten(void **state)
{
    site self = open_site(state);
    serve_people(&self, 3000);
    assert_in_range(swarm(&self, (visitor){0}).members_missed, 0, FOLLOWED_WITHIN);
    assert_in_range(serve_people(&self, 1000), 0, 50);
    assert_int_equal(serve_people(&self, 1000), 0);
    test_free(self.learner);
}

static void learning_goes_on_after_far_more_contexts_than_fit(void **state)
{
    site self = open_site(state);
    for (unsigned i = 0; i < 20000; i++) {
        arrive(&self, (visitor){.page = i, .release = i, .headers = i % 3000, .network = i});
        serve(&self, 0);
    }
    assert_in_range(swarm(&self, (visitor){.script = true}).members_missed, 0, FOLLOWED_WITHIN);
    assert_int_equal(serve_people(&self, 200), 0);
    test_free(self.learner);
}

int main(void)
{
    static reeve_learner_kind kinds[] = {REEVE_LEARNER_DEFAULT, REEVE_LEARNER_CMABFAS};
    int failed = 0;
    for (reeve_learner_kind *kind = kinds; kind < kinds + REEVE_COUNT(kinds); kind++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(people_always_pass_from_the_first_on, kind),
            cmocka_unit_test_prestate(a_few_unwanted_visits_among_people_restrict_hardly_any, kind),
            cmocka_unit_test_prestate(a_long_known_context_is_followed_when_it_turns_and_turns_back,
                                      kind),
            cmocka_unit_test_prestate(a_gain_of_a_twentieth_is_taken, kind),
            cmocka_unit_test_prestate(actions_never_revealed_are_not_tried_on_the_wanted, kind),
            cmocka_unit_test_prestate(a_swarm_of_scripts_is_learnt_and_people_pass, kind),

            cmocka_unit_test_prestate(a_swarm_that_copies_people_is_learnt_and_then_forgotten,
                                      kind),
            cmocka_unit_test_prestate(learning_goes_on_after_far_more_contexts_than_fit, kind)};
        failed += cmocka_run_group_tests_name(reeve_learner_kind_name(*kind), tests, NULL, NULL);
    }
    const struct CMUnitTest default_only[] = {cmocka_unit_test_prestate(
        a_swarm_with_peoples_agents_is_told_apart_by_added_features, &kinds[0])};
    return failed + cmocka_run_group_tests(default_only, NULL, NULL);
}

/* CMABFAS, step for step against the paper's section III-E written out as linear scans. */
#include <math.h>

#include "learner_contexts.h"
#include "test.h"

enum {
    ACTIONS = 4,
    BALLS_MAX = 2000,
    CONTEXTS = 150,
    STEPS = 12000
};

typedef struct {
    reeve_point centre;
    float radius, samples, reward;
    bool active;
} ball;

typedef struct {
    unsigned count;
    ball balls[BALLS_MAX];
    const ball *tightest;
    float score;
} cover;

static float confidence(const ball *of)
{
    return of->samples > 0 ? 1.1F / sqrtf(of->samples) : INFINITY;
}

static bool is_full(const ball *of)
{
    return confidence(of) < of->radius;
}

static bool is_relevant(const cover *self, const ball *candidate)
{
    bool has_child = false;
    for (const ball *each = self->balls; each < self->balls + self->count; each++) {
        has_child |= each->active && each->radius == candidate->radius / 2;
    }
    return !is_full(candidate) || !has_child;
}

static void score(cover *self, const reeve_point *context)
{
    for (ball *each = self->balls; each < self->balls + self->count; each++) {
        each->active = reeve_point_distance(context, &each->centre) <= each->radius;
    }
    self->score = INFINITY;
    self->tightest = self->balls;
    for (const ball *each = self->balls; each < self->balls + self->count; each++) {
        float mean = each->samples > 0 ? each->reward / each->samples : 0;
        float bound = mean + confidence(each) + 2 * 0.1F * each->radius;
        if (each->active && bound < self->score && is_relevant(self, each)) {
            self->score = bound;
            self->tightest = each;
        }
    }
}

static void update(cover *self, const reeve_point *context, float reward)
{
    if (is_full(self->tightest)) {
        assert_true(self->count < BALLS_MAX);
        self->balls[self->count++] = (ball){*context, self->tightest->radius / 2, .active = true};
    }
    for (ball *each = self->balls; each < self->balls + self->count; each++) {
        if (each->active) {
            each->samples++;
            each->reward += reward;
        }
    }
}

/* Every action's rank is checked, by asking for the best of each pair. */
static void assert_same_order(const reeve_learner *learner, const reeve_description *description,
                              const cover *covers, reeve_random *random)
{
    for (unsigned a = 0; a < ACTIONS; a++) {
        for (unsigned b = 0; b < a; b++) {
            unsigned chosen = reeve_learner_choose(learner, description, 1U << a | 1U << b, random);
            assert_true(covers[chosen].score >= covers[a + b - chosen].score);
        }
    }
}

TEST(it_ranks_actions_as_the_plain_version_does_at_every_step)
{
    reeve_learner *learner = test_learner(REEVE_LEARNER_CMABFAS, ACTIONS, false);
    cover *covers = test_calloc(ACTIONS, sizeof *covers);
    for (unsigned action = 0; action < ACTIONS; action++) {
        covers[action].balls[covers[action].count++].radius = 1;
    }
    reeve_random random = {3};
    for (unsigned step = 0; step < STEPS; step++) {
        /* Common contexts reach small balls, and rare ones fall among those of others. */
        unsigned number = reeve_random_below(&random, step % 2 == 0 ? 4 : CONTEXTS);
        reeve_description description;
        test_describe(learner, number, &description);
        for (unsigned action = 0; action < ACTIONS; action++) {
            score(&covers[action], &description.point);
        }
        assert_same_order(learner, &description, covers, &random);
        unsigned taken = reeve_learner_choose(learner, &description, (1U << ACTIONS) - 1, &random);
        float rewards[ACTIONS];
        rewards[taken] = reeve_random_unit(&random) < (taken == number % ACTIONS ? 0.8 : 0.4);
        reeve_learner_learn(learner, &description, taken, 1U << taken, rewards);
        update(&covers[taken], &description.point, rewards[taken]);
    }
    assert_true(covers[0].count > 100);
    test_free(covers);
    test_free(learner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_ranks_actions_as_the_plain_version_does_at_every_step)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "sim/filter_run.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "system/memory.h"

/* A turn counts as followed from the first of this many right choices in a row. */
enum {
    SETTLED_STREAK = 10
};

typedef struct {
    reeve_arrival arrival;
    unsigned action;
} decision;

typedef struct {
    const reeve_experiment *experiment;
    reeve_world *world;
    reeve_action_set actions;
    reeve_random random;
    decision *pending; /* a ring of those that await their reward */
    unsigned streaks[REEVE_TURNS];
    reeve_score score;
} run;

static void keep_score(run *self, const decision *made)
{
    double regret = made->arrival.regrets[made->action];
    self->score.regret += regret;
    self->score.floor += made->arrival.floor;
    self->score.wrong += regret > 0;
    if (made->arrival.turn == 0) {
        return;
    }
    unsigned *streak = &self->streaks[made->arrival.turn - 1];
    if (*streak < SETTLED_STREAK && regret > 0) {
        self->score.lags[made->arrival.turn - 1] += *streak + 1;
        *streak = 0;
    } else if (*streak < SETTLED_STREAK) {
        ++*streak;
    }
}

static void play_step(run *self, uint64_t step)
{
    uint64_t delay = self->experiment->delay;
    reeve_learner *learner = reeve_world_learner(self->world);
    decision *made = &self->pending[step % (delay + 1)];
    reeve_world_draw(self->world, &made->arrival);
    made->action = reeve_learner_choose(learner, reeve_world_describe(self->world, &made->arrival),
                                        self->actions, &self->random);
    keep_score(self, made);
    if (step >= delay) {
        const decision *due = &self->pending[(step + 1) % (delay + 1)];
        reeve_action_set revealed =
            self->experiment->full_feedback ? self->actions : 1U << due->action;
        reeve_learner_learn(learner, reeve_world_describe(self->world, &due->arrival), due->action,
                            revealed, due->arrival.rewards);
    }
}

static void play(run *self)
{
    uint64_t steps = self->experiment->steps;
    uint64_t step = 0;
    clock_t start = clock();
    for (unsigned point = 0; point < REEVE_CURVE_POINTS; point++) {
        for (; step < steps * (point + 1) / REEVE_CURVE_POINTS; step++) {
            play_step(self, step);
        }
        self->score.curve[point] = self->score.regret;
    }
    for (unsigned turn = 0; turn < REEVE_TURNS; turn++) {
        if (self->streaks[turn] < SETTLED_STREAK) {
            self->score.lags[turn] = NAN;
        }
    }
    self->score.nanoseconds = (double)(clock() - start) / CLOCKS_PER_SEC * 1e9 / (double)steps;
}

static void add_share(reeve_score *mean, const reeve_score *one, double share)
{
    mean->regret += share * one->regret;
    mean->floor += share * one->floor;
    mean->wrong += share * one->wrong;
    mean->nanoseconds += share * one->nanoseconds;
    for (unsigned turn = 0; turn < REEVE_TURNS; turn++) {
        mean->lags[turn] += share * one->lags[turn];
    }
    for (unsigned point = 0; point < REEVE_CURVE_POINTS; point++) {
        mean->curve[point] += share * one->curve[point];
    }
}

bool reeve_experiment_run(const reeve_corpus *corpus, const reeve_experiment *experiment,
                          uint64_t seed, uint64_t runs, reeve_score *score, reeve_error *error)
{
    decision *pending = reeve_allocate((experiment->delay + 1) * sizeof *pending);
    *score = (reeve_score){0};
    double squares = 0;
    for (uint64_t i = 0; i < runs; i++) {
        run self = {.experiment = experiment,
                    .world = reeve_world_new(corpus, experiment, seed + i, error),
                    .actions = (1U << corpus->actions) - 1,
                    .random = {seed + i},
                    .pending = pending};
        if (self.world == NULL) {
            free(pending);
            return false;
        }
        play(&self);
        reeve_world_free(self.world);
        add_share(score, &self.score, 1 / (double)runs);
        squares += self.score.regret * self.score.regret;
    }
    double spread = fmax(0, squares - (double)runs * score->regret * score->regret);
    score->regret_deviation = runs > 1 ? sqrt(spread / (double)(runs - 1)) : 0;
    free(pending);
    return true;
}

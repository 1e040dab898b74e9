#include "sim/filter_world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "learn/centres.h"
#include "system/memory.h"

enum {
    UNIQUE_TEXT_SIZE = 2048,
    MEMOS = 2048 /* contexts whose search is kept: it is most of a step of the paper's learners */
};

static const double HOSTILE_SHARE = 0.95;
static const double ROUNDING = 1e-9; /* rewards this close are equal */

typedef struct {
    const reeve_corpus_visit *visit; /* any of its visits */
    double weight;                   /* how many of them are in the pool */
    double best_by_class;
    double means[REEVE_ACTIONS_MAX];
    double regrets[REEVE_ACTIONS_MAX];
    double floor;
} context;

struct reeve_world {
    const reeve_corpus *corpus;
    reeve_experiment experiment;
    reeve_random random;
    reeve_learner *learner;
    uint64_t step;
    unsigned *shuffled;   /* indices of the visits */
    const unsigned *pool; /* the part of them that is drawn from */
    unsigned pool_size;
    context *contexts;
    reeve_description *descriptions; /* by context */
    reeve_nearby *memos;
    unsigned drifting, turn;
    const reeve_corpus_class *hostile;
    reeve_description unique;
    uint64_t unique_nonce;
};

static double greatest(const double *means, unsigned actions)
{
    double most = 0;
    for (unsigned action = 0; action < actions; action++) {
        most = REEVE_MAX(most, means[action]);
    }
    return most;
}

static void add_class(context *sum, const reeve_corpus_class *class, double weight,
                      unsigned actions)
{
    sum->weight += weight;
    sum->best_by_class += weight * greatest(class->means, actions);
    for (unsigned action = 0; action < actions; action++) {
        sum->means[action] += weight * class->means[action];
    }
}

static void settle_regrets(context *sum, unsigned actions)
{
    double best = greatest(sum->means, actions);
    for (unsigned action = 0; action < actions; action++) {
        double regret = (best - sum->means[action]) / sum->weight;
        sum->regrets[action] = regret > ROUNDING ? regret : 0;
    }
    double floor = (sum->best_by_class - best) / sum->weight;
    sum->floor = floor > ROUNDING ? floor : 0;
}

/* Works out each context's regrets from the visits in the pool. */
static void assess(reeve_world *world)
{
    const reeve_corpus *corpus = world->corpus;
    for (unsigned i = 0; i < corpus->context_count; i++) {
        world->contexts[i] = (context){.visit = world->contexts[i].visit};
    }
    for (unsigned i = 0; i < world->pool_size; i++) {
        const reeve_corpus_visit *visit = &corpus->visits[world->pool[i]];
        add_class(&world->contexts[visit->context], &corpus->classes[visit->class_index], 1,
                  corpus->actions);
    }
    if (world->turn == 1) {
        context *turned = &world->contexts[world->drifting];
        add_class(turned, world->hostile, turned->weight * HOSTILE_SHARE / (1 - HOSTILE_SHARE),
                  corpus->actions);
    }
    for (unsigned i = 0; i < corpus->context_count; i++) {
        if (world->contexts[i].weight > 0) {
            settle_regrets(&world->contexts[i], corpus->actions);
        }
    }
}

/* A third, rounded up: 376 of the paper's 1,126. */
static unsigned novel_count(const reeve_corpus *corpus)
{
    return (corpus->visit_count + 2) / 3;
}

static bool prepare_drift(reeve_world *world, reeve_error *error)
{
    const reeve_corpus *corpus = world->corpus;
    double commonest = 0;
    for (unsigned i = 0; i < corpus->context_count; i++) {
        const context *each = &world->contexts[i];
        if (each->weight > commonest && each->regrets[0] == 0 && each->floor == 0) {
            commonest = each->weight;
            world->drifting = i;
        }
    }
    double widest_gap = 0;
    for (unsigned i = 0; i < corpus->class_count; i++) {
        const reeve_corpus_class *class = &corpus->classes[i];
        double gap = greatest(class->means, corpus->actions) - class->means[0];
        if (gap > widest_gap) {
            widest_gap = gap;
            world->hostile = class;
        }
    }
    return (commonest > 0 && widest_gap > 0) ||
           REEVE_FAIL(error, "drift needs a visit that the first action suits best and a class "
                             "that it does not; change the rewards");
}

/* Deals the visits into a random order, and describes their contexts. */
static void deal(reeve_world *world)
{
    for (unsigned i = 0; i < world->corpus->visit_count; i++) {
        unsigned other = reeve_random_below(&world->random, i + 1);
        world->shuffled[i] = world->shuffled[other];
        world->shuffled[other] = i;

        const reeve_corpus_visit *visit = &world->corpus->visits[i];
        world->contexts[visit->context].visit = visit;
        reeve_learner_describe(world->learner, reeve_span_of(visit->method),
                               reeve_span_of(visit->target), reeve_span_of(visit->agent),
                               &world->descriptions[visit->context]);
        world->descriptions[visit->context].memo =
            visit->context < MEMOS ? &world->memos[visit->context] : NULL;
    }
}

static bool populate(reeve_world *world, reeve_error *error)
{
    const reeve_corpus *corpus = world->corpus;
    const reeve_experiment *experiment = &world->experiment;
    unsigned trainable = corpus->visit_count - novel_count(corpus);
    if (experiment->novel > trainable) {
        return REEVE_FAIL(error,
                          "a third of the %u visits is set aside as novel; train on at most %u",
                          corpus->visit_count, trainable);
    }
    reeve_learner_options options = {.kind = experiment->learner, .actions = corpus->actions};
    for (size_t i = 0; i < sizeof options.key.bytes; i++) {
        options.key.bytes[i] = (uint8_t)reeve_random_next(&world->random);
    }
    world->learner = reeve_allocate(reeve_learner_size(&options));
    world->shuffled = reeve_allocate(corpus->visit_count * sizeof *world->shuffled);
    world->contexts = reeve_allocate(corpus->context_count * sizeof *world->contexts);
    world->descriptions = reeve_allocate(corpus->context_count * sizeof *world->descriptions);
    world->memos = reeve_allocate(MEMOS * sizeof *world->memos);
    reeve_learner_init(world->learner, &options);
    deal(world);
    world->pool = world->shuffled + (experiment->novel > 0 ? novel_count(corpus) : 0);
    world->pool_size = experiment->novel > 0 ? (unsigned)experiment->novel : corpus->visit_count;
    assess(world);
    return !experiment->drift || prepare_drift(world, error);
}

reeve_world *reeve_world_new(const reeve_corpus *corpus, const reeve_experiment *experiment,
                             uint64_t seed, reeve_error *error)
{
    reeve_world *world = reeve_allocate(sizeof *world);
    *world = (reeve_world){
        .corpus = corpus, .experiment = *experiment, .random = {reeve_hash_mix(seed, 0)}};
    if (!populate(world, error)) {
        reeve_world_free(world);
        return NULL;
    }
    return world;
}

void reeve_world_free(reeve_world *world)
{
    free(world->learner);
    free(world->shuffled);
    free(world->contexts);
    free(world->descriptions);
    free(world->memos);
    free(world);
}

reeve_learner *reeve_world_learner(reeve_world *world)
{
    return world->learner;
}

static void advance(reeve_world *world)
{
    const reeve_experiment *experiment = &world->experiment;
    if (experiment->novel > 0 && world->step == experiment->steps / 2) {
        world->pool = world->shuffled;
        world->pool_size = novel_count(world->corpus);
        assess(world);
    }
    if (experiment->drift && 3 * world->step >= (world->turn + 1) * experiment->steps) {
        world->turn++;
        assess(world);
    }
    world->step++;
}

void reeve_world_draw(reeve_world *world, reeve_arrival *arrival)
{
    const reeve_corpus *corpus = world->corpus;
    advance(world);
    const reeve_corpus_visit *visit =
        &corpus->visits[world->pool[reeve_random_below(&world->random, world->pool_size)]];
    const reeve_corpus_class *class = &corpus->classes[visit->class_index];
    arrival->context = visit->context;
    arrival->nonce = reeve_random_next(&world->random);
    arrival->turn = visit->context == world->drifting ? world->turn : 0;
    arrival->floor = world->contexts[visit->context].floor;
    arrival->regrets = world->contexts[visit->context].regrets;
    if (arrival->turn == 1 && reeve_random_unit(&world->random) < HOSTILE_SHARE) {
        class = world->hostile;
    }
    for (unsigned action = 0; action < corpus->actions; action++) {
        arrival->rewards[action] = reeve_random_unit(&world->random) < class->means[action];
    }
}

const reeve_description *reeve_world_describe(reeve_world *world, const reeve_arrival *arrival)
{
    if (!world->experiment.unique) {
        return &world->descriptions[arrival->context];
    }
    if (world->unique_nonce != arrival->nonce) {
        const reeve_corpus_visit *visit = world->contexts[arrival->context].visit;
        char target[UNIQUE_TEXT_SIZE];
        char agent[UNIQUE_TEXT_SIZE];
        snprintf(target, sizeof target, "%.2000s%c%" PRIx64, visit->target,
                 strchr(visit->target, '?') != NULL ? '&' : '?', arrival->nonce);
        snprintf(agent, sizeof agent, "%.2000s x%" PRIx64 "/%u", visit->agent, arrival->nonce,
                 (unsigned)(arrival->nonce % 1000));
        reeve_learner_describe(world->learner, reeve_span_of(visit->method), reeve_span_of(target),
                               reeve_span_of(agent), &world->unique);
        world->unique_nonce = arrival->nonce;
    }
    return &world->unique;
}

/*
 * Prints one run of `sim filter` as examples for Vowpal Wabbit's --cbify_cs, with the default
 * learner's features. Each example's tag lists the regret of every action.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/filter_world.h"

/* The default learner adds a feature for the whole context; this value suits Vowpal Wabbit. */
static const float CONTEXT_VALUE = 3;

static void print_example(const reeve_arrival *arrival, const reeve_description *description,
                          unsigned actions)
{
    for (unsigned action = 0; action < actions; action++) {
        printf("%u:%d ", action + 1, arrival->rewards[action] == 0);
    }
    for (unsigned action = 0; action < actions; action++) {
        printf("%c%.4g", action == 0 ? '\'' : ',', arrival->regrets[action]);
    }
    printf("| c%u:%.3g", arrival->context, CONTEXT_VALUE);
    for (unsigned i = 0; i < description->feature_count; i++) {
        reeve_feature feature = description->features[i];
        printf(" %" PRIu64 ":%.3g", feature.hash >> 42, feature.value);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: learners_examples CORPUS REWARDS STEPS SEED\n", stderr);
        return 1;
    }
    reeve_error error;
    reeve_experiment experiment = {.steps = strtoull(argv[3], NULL, 10)};
    reeve_corpus *corpus = reeve_corpus_read(argv[1], argv[2], &error);
    reeve_world *world =
        corpus != NULL ? reeve_world_new(corpus, &experiment, strtoull(argv[4], NULL, 10), &error)
                       : NULL;
    for (uint64_t step = 0; world != NULL && step < experiment.steps; step++) {
        reeve_arrival arrival;
        reeve_world_draw(world, &arrival);
        print_example(&arrival, reeve_world_describe(world, &arrival), corpus->actions);
    }
    if (world == NULL) {
        fprintf(stderr, "learners_examples: %s\n", error.text);
        exit(1);
    }
    reeve_world_free(world);
    reeve_corpus_free(corpus);
    return 0;
}

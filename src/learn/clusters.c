/* The paper's baseline: contexts fall into fixed clusters, each with a UCB1 bandit of its own. */
#include <math.h>

#include "learn/algorithm.h"
#include "learn/centres.h"

/* The paper's best setting. */
enum {
    CLUSTERS_MAX = 200
};
static const float CLUSTER_RADIUS = 0.1F;
static const double EXPLORATION = 1.2;

typedef struct {
    double samples, reward;
} arm;

typedef struct {
    reeve_centres centres;
    arm arms[CLUSTERS_MAX][REEVE_ACTIONS_MAX];
} clustering;

static size_t size(const reeve_learner_options *options)
{
    (void)options;
    return sizeof(clustering);
}

static bool is_valid(const reeve_learner_options *options, const void *state)
{
    (void)options;
    const reeve_centres *centres = &((const clustering *)state)->centres;
    return centres->count <= CLUSTERS_MAX && reeve_centres_are_valid(centres);
}

/* The nearest cluster, or the first unused one if the point is to found its own. */
static unsigned search(const clustering *clusters, const reeve_point *point)
{
    float within = clusters->centres.count < CLUSTERS_MAX ? CLUSTER_RADIUS : 1;
    unsigned nearest = reeve_centres_nearest(&clusters->centres, point, within);
    return REEVE_MIN(nearest, CLUSTERS_MAX - 1); /* a damaged index may find none */
}

static unsigned cluster_of(const clustering *clusters, const reeve_description *description)
{
    reeve_nearby *memo = description->memo;
    if (memo == NULL) {
        return search(clusters, &description->point);
    }
    if (memo->edition != clusters->centres.edition) {
        memo->edition = clusters->centres.edition;
        memo->indices[0] = (uint16_t)search(clusters, &description->point);
    }
    return memo->indices[0];
}

static void score(const reeve_learner_options *options, const void *state,
                  const reeve_description *description, reeve_action_set allowed, float *scores)
{
    (void)allowed;
    const clustering *clusters = state;
    const arm *arms = clusters->arms[cluster_of(clusters, description)];
    double samples = 0;
    for (unsigned action = 0; action < options->actions; action++) {
        samples += arms[action].samples;
    }
    for (unsigned action = 0; action < options->actions; action++) {
        arm each = arms[action];
        if (each.samples == 0) {
            scores[action] = options->live ? 0 : INFINITY;
        } else {
            double bonus = options->live ? 0 : sqrt(EXPLORATION * log(samples) / each.samples);
            scores[action] = (float)(each.reward / each.samples + bonus);
        }
    }
}

static void learn(const reeve_learner_options *options, void *state,
                  const reeve_description *description, reeve_action_set revealed,
                  const float *rewards)
{
    clustering *clusters = state;
    unsigned cluster = cluster_of(clusters, description);
    if (cluster == clusters->centres.count) {
        reeve_centres_put(&clusters->centres, cluster, &description->point, CLUSTER_RADIUS);
    }
    for (unsigned action = 0; action < options->actions; action++) {
        if (reeve_action_set_has(revealed, action)) {
            clusters->arms[cluster][action].samples++;
            clusters->arms[cluster][action].reward += rewards[action];
        }
    }
}

const reeve_algorithm reeve_algorithm_clusters = {
    .name = "clusters", .size = size, .is_valid = is_valid, .score = score, .learn = learn};

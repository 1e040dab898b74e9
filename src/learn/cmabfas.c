/*
 * CMABFAS (Jung, Martin, Ernst and Leduc): each action covers the contexts with balls that halve
 * in radius where samples gather. Balls around one point share a centre, and with it a distance.
 */
#include <math.h>

#include "learn/algorithm.h"
#include "learn/centres.h"

enum {
    BALLS_A_CENTRE = 12, /* a point with more balls takes a second centre */
    LEVELS = 16,         /* a ball's radius is 2^-level */
    LIVE_LEVELS = 6,     /* finer balls would only tell one browser release from the next */
    LIVE_MEMORY = 16,    /* samples; a live ball's mean forgets older ones, to follow change */
    MEMORY = 1 << 22,    /* samples; otherwise, as many as a float can sum */
    LIVE_EVIDENCE = 12   /* samples that a live ball needs before it is believed */
};

static const float CONFIDENCE = 1.1F; /* the paper's c·√(ln T) */
static const float LIPSCHITZ = 0.1F;  /* its λ */

typedef struct {
    uint32_t samples;
    float reward; /* the sum over the samples that it remembers */
    uint8_t action, level;
} ball;

typedef struct {
    uint64_t last_used; /* the step at which one of them last took a sample */
    uint32_t count;
    ball balls[BALLS_A_CENTRE];
} centre_balls;

typedef struct {
    uint64_t steps;
    ball roots[REEVE_ACTIONS_MAX]; /* of radius 1, so they need no centre */
    reeve_centres centres;
    centre_balls around[REEVE_CENTRES_MAX];
} cover;

/* An action's active balls, summed up by level. */
typedef struct {
    uint32_t memory;
    uint32_t levels;      /* bit n: there is one at level n */
    float full[LEVELS];   /* the tightest bound among the full ones */
    float filling;        /* the tightest among all others */
    const ball *believed; /* the smallest with enough evidence, or NULL */
} survey;

static size_t size(const reeve_learner_options *options)
{
    (void)options;
    return sizeof(cover);
}

static bool is_valid(const reeve_learner_options *options, const void *state)
{
    const cover *self = state;
    bool valid = reeve_centres_are_valid(&self->centres);
    for (unsigned action = 0; action < REEVE_ACTIONS_MAX; action++) {
        valid = valid && self->roots[action].level == 0;
    }
    for (unsigned i = 0; valid && i < self->centres.count; i++) {
        const centre_balls *around = &self->around[i];
        valid = around->count <= BALLS_A_CENTRE;
        for (unsigned j = 0; valid && j < around->count; j++) {
            valid = around->balls[j].action < options->actions && around->balls[j].level < LEVELS;
        }
    }
    return valid;
}

static float radius_of(unsigned level)
{
    return 1 / (float)(1U << level);
}

static uint32_t memory_of(const reeve_learner_options *options)
{
    return options->live ? LIVE_MEMORY : MEMORY;
}

static float mean_of(const ball *sampled, uint32_t memory)
{
    return sampled->reward / (float)REEVE_MAX(1, REEVE_MIN(sampled->samples, memory));
}

static void survey_add(survey *active, const ball *added)
{
    float radius = radius_of(added->level);
    float confidence = added->samples > 0 ? CONFIDENCE / sqrtf((float)added->samples) : INFINITY;
    float bound = mean_of(added, active->memory) + confidence + 2 * LIPSCHITZ * radius;
    float *tightest = confidence < radius ? &active->full[added->level] : &active->filling;
    *tightest = REEVE_MIN(*tightest, bound);
    active->levels |= 1U << added->level;
    if (added->samples >= LIVE_EVIDENCE &&
        (active->believed == NULL || added->level > active->believed->level)) {
        active->believed = added;
    }
}

static void survey_all(const reeve_learner_options *options, const cover *self,
                       const reeve_nearby *nearby, survey *surveys)
{
    for (unsigned action = 0; action < options->actions; action++) {
        surveys[action] = (survey){.memory = memory_of(options), .filling = INFINITY};
        for (unsigned level = 0; level < LEVELS; level++) {
            surveys[action].full[level] = INFINITY;
        }
        survey_add(&surveys[action], &self->roots[action]);
    }
    for (unsigned i = 0; i < nearby->count; i++) {
        const centre_balls *around = &self->around[nearby->indices[i]];
        for (const ball *each = around->balls; each < around->balls + around->count; each++) {
            if (nearby->distances[i] <= radius_of(each->level)) {
                survey_add(&surveys[each->action], each);
            }
        }
    }
}

/* The paper's u-score. `child` gets the level of the ball that its source spawns, or 0. */
static float tightest_bound(const survey *active, unsigned *child)
{
    float tightest = active->filling;
    *child = 0;
    for (unsigned level = 0; level < LEVELS; level++) {
        bool has_child = (active->levels >> (level + 1) & 1) != 0;
        if (!has_child && active->full[level] < tightest) {
            tightest = active->full[level];
            *child = level + 1;
        }
    }
    return tightest;
}

static reeve_nearby *find_nearby(const cover *self, const reeve_description *description,
                                 reeve_nearby *room)
{
    reeve_nearby *nearby = description->memo != NULL ? description->memo : room;
    if (nearby == room || nearby->edition != self->centres.edition) {
        reeve_centres_find(&self->centres, &description->point, nearby);
    }
    return nearby;
}

static void score(const reeve_learner_options *options, const void *state,
                  const reeve_description *description, reeve_action_set allowed, float *scores)
{
    (void)allowed;
    const cover *self = state;
    reeve_nearby room;
    reeve_nearby *nearby = find_nearby(self, description, &room);
    survey surveys[REEVE_ACTIONS_MAX];
    survey_all(options, self, nearby, surveys);
    for (unsigned action = 0; action < options->actions; action++) {
        const survey *active = &surveys[action];
        unsigned child;
        if (options->live) {
            scores[action] =
                active->believed != NULL ? mean_of(active->believed, active->memory) : 0;
        } else {
            scores[action] = tightest_bound(active, &child);
        }
    }
}

static void take_sample(const reeve_learner_options *options, ball *taker, float reward)
{
    uint32_t memory = memory_of(options);
    taker->reward += reward - (taker->samples >= memory ? mean_of(taker, memory) : 0);
    taker->samples += taker->samples < UINT32_MAX;
}

/* An unused centre, or else the one that has gone longest without a sample. */
static unsigned spare_centre(const cover *self)
{
    if (self->centres.count < REEVE_CENTRES_MAX) {
        return self->centres.count;
    }
    unsigned stalest = 0;
    for (unsigned i = 1; i < REEVE_CENTRES_MAX; i++) {
        if (self->around[i].last_used < self->around[stalest].last_used) {
            stalest = i;
        }
    }
    return stalest;
}

/* A centre at `point` with room for a ball. A new one is added to `nearby`. */
static unsigned centre_at(cover *self, const reeve_point *point, reeve_nearby *nearby)
{
    for (unsigned i = 0; i < nearby->count; i++) {
        if (nearby->distances[i] == 0 && self->around[nearby->indices[i]].count < BALLS_A_CENTRE) {
            return nearby->indices[i];
        }
    }
    unsigned index = spare_centre(self);
    reeve_centres_put(&self->centres, index, point, 0);
    self->around[index].count = 0;
    if (nearby->count < REEVE_CENTRES_MAX) {
        nearby->indices[nearby->count] = (uint16_t)index;
        nearby->distances[nearby->count++] = 0;
    }
    return index;
}

static void spawn(cover *self, const reeve_point *point, reeve_nearby *nearby, ball child)
{
    unsigned index = centre_at(self, point, nearby);
    centre_balls *around = &self->around[index];
    around->balls[around->count++] = child;
    around->last_used = self->steps;
    reeve_centres_extend(&self->centres, index, radius_of(child.level));
}

static void update_active(const reeve_learner_options *options, cover *self,
                          const reeve_nearby *nearby, reeve_action_set revealed,
                          const float *rewards)
{
    for (unsigned i = 0; i < nearby->count; i++) {
        centre_balls *around = &self->around[nearby->indices[i]];
        for (ball *each = around->balls; each < around->balls + around->count; each++) {
            if (reeve_action_set_has(revealed, each->action) &&
                nearby->distances[i] <= radius_of(each->level)) {
                take_sample(options, each, rewards[each->action]);
                around->last_used = self->steps;
            }
        }
    }
}

static void learn(const reeve_learner_options *options, void *state,
                  const reeve_description *description, reeve_action_set revealed,
                  const float *rewards)
{
    cover *self = state;
    reeve_nearby room;
    reeve_nearby *nearby = find_nearby(self, description, &room);
    survey surveys[REEVE_ACTIONS_MAX];
    self->steps++;
    survey_all(options, self, nearby, surveys);
    update_active(options, self, nearby, revealed, rewards);
    for (unsigned action = 0; action < options->actions; action++) {
        if (!reeve_action_set_has(revealed, action)) {
            continue;
        }
        take_sample(options, &self->roots[action], rewards[action]);
        unsigned level;
        tightest_bound(&surveys[action], &level);
        if (level > 0 && level < (options->live ? LIVE_LEVELS : LEVELS)) {
            ball child = {1, rewards[action], (uint8_t)action, (uint8_t)level};
            spawn(self, &description->point, nearby, child);
        }
    }
}

const reeve_algorithm reeve_algorithm_cmabfas = {
    .name = "cmabfas", .size = size, .is_valid = is_valid, .score = score, .learn = learn};

/* What the filter's experiments draw from: visits with a class, and each class's mean rewards. */
#pragma once

#include "base/error.h"
#include "learn/learner.h"
#include "system/pool.h"

enum {
    REEVE_CORPUS_VISITS_MAX = 100000,
    REEVE_CORPUS_CLASSES_MAX = 256
};

typedef struct {
    const char *name;
    double means[REEVE_ACTIONS_MAX];
} reeve_corpus_class;

typedef struct {
    const char *method, *target, *agent;
    unsigned class_index;
    unsigned context; /* the same for visits that a learner cannot tell apart */
} reeve_corpus_visit;

typedef struct {
    unsigned actions, class_count, visit_count, context_count;
    reeve_corpus_class classes[REEVE_CORPUS_CLASSES_MAX];
    reeve_corpus_visit visits[REEVE_CORPUS_VISITS_MAX];
    reeve_pool texts;
} reeve_corpus;

/* NULL, with the error set, on failure. */
reeve_corpus *reeve_corpus_read(const char *visits_path, const char *rewards_path,
                                reeve_error *error);
void reeve_corpus_free(reeve_corpus *corpus);

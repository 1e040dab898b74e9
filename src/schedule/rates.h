/*
 * Learns how often each component is attacked, and how much an alert means.
 *
 * A component's rate is a weighted sum of its own record over several memories. The weights are
 * shared, and are fitted by online expectation-maximisation of a Poisson model. Time is counted in
 * round-robin cycles, so that what was learnt carries over to another N or K.
 */
#pragma once

#include "schedule/scheduler.h"

enum {
    REEVE_RATE_MEMORIES = 4,
    /* A base rate, one for each memory, and two for alerts. */
    REEVE_RATE_WEIGHTS = REEVE_RATE_MEMORIES + 3
};

/* One component's fading counts. Zero is no record. */
typedef union {
    struct {
        float findings[REEVE_RATE_MEMORIES];
        float exposure[REEVE_RATE_MEMORIES]; /* cycles spent healthy */
        float gap;                           /* cycles watched since the last result */
        float alerts;                        /* in that gap */
        float earlier_alerts;
    };
    float all[2 * REEVE_RATE_MEMORIES + 3];
} reeve_rate_record;

typedef struct {
    union {
        struct {
            double credit[REEVE_RATE_WEIGHTS];   /* findings that each term explained */
            double exposure[REEVE_RATE_WEIGHTS]; /* the sum of each term */
            double findings;
        };
        double sums[2 * REEVE_RATE_WEIGHTS + 1];
    };
    double weights[REEVE_RATE_WEIGHTS];
} reeve_rate_model;

/* Derives the weights from the sums. A zeroed model gets the prior. */
void reeve_rate_fit(reeve_rate_model *model);

/* Attacks a cycle; above 0. */
double reeve_rate_estimate(const reeve_rate_model *model, const reeve_rate_record *record);

/* The cycles of waiting that one more alert is worth, at a component patrolled for `rate`. */
double reeve_rate_weigh_alert(const reeve_rate_model *model, const reeve_rate_record *record,
                              double rate);

/* Learns from the result that ends the record's gap. */
void reeve_rate_learn(reeve_rate_model *model, reeve_rate_record *record, bool finding);

/* With a NULL record, these two deal with the model. */
size_t reeve_rate_export(const reeve_rate_model *model, const reeve_rate_record *record,
                         reeve_scheduler_fact *facts);
void reeve_rate_import(reeve_rate_model *model, reeve_rate_record *record,
                       reeve_scheduler_fact fact);

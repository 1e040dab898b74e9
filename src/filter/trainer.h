/*
 * The daemon's half of the filter: it merges reports, judges visits, trains the learner and builds
 * the model from which nginx decides.
 */
#pragma once

#include "filter/evidence.h"
#include "filter/model.h"
#include "learn/learner.h"

typedef enum {
    REEVE_VERDICT_WANTED,
    REEVE_VERDICT_UNSURE,
    REEVE_VERDICT_UNWANTED
} reeve_verdict;

const char *reeve_verdict_name(reeve_verdict verdict);

/* A judged stretch of one visit. Later evidence yields further outcomes with the same `visit`. */
typedef struct {
    reeve_report report; /* the stretch's first context and time, its strictest policy, its sum */
    reeve_verdict verdict;
    float unwanted; /* the probability behind the verdict */
} reeve_outcome;

typedef struct {
    reeve_secret secret;
    reeve_learner_kind learner;
    bool frozen;            /* the learner is never trained */
    bool judges_all;        /* nginx reports every visit, even in a flood */
    uint32_t ignored_signs; /* bit n hides reeve_sign n from verdicts, to measure its worth */
    void (*on_outcome)(const reeve_outcome *outcome, void *user); /* may be NULL */
    void *user;
} reeve_trainer_options;

typedef struct reeve_trainer reeve_trainer;

/* `memory` is reeve_trainer_size() zeroed bytes, as from calloc. The rules start as the default. */
size_t reeve_trainer_size(const reeve_trainer_options *options);
reeve_trainer *reeve_trainer_init(void *memory, const reeve_trainer_options *options);

/* The rules' arrays must stay valid until the next call. */
void reeve_trainer_set_rules(reeve_trainer *trainer, const reeve_rules *rules);

/* Has nginx divide its budgets among the nodes, echo its visits, and sign as the fleet does. */
void reeve_trainer_set_fleet(reeve_trainer *trainer, const reeve_fleet_terms *fleet);

/* Takes the reports of a valid batch. */
void reeve_trainer_absorb(reeve_trainer *trainer, const reeve_batch *batch, reeve_time now);

/* Judges the visits that are due. Call it a few times a second. */
void reeve_trainer_advance(reeve_trainer *trainer, reeve_time now);

/* Whether to publish now: the model has changed, or nginx would soon take it for stale. */
bool reeve_trainer_should_publish(const reeve_trainer *trainer, reeve_time now);

/* Writes the model file into `capacity` bytes, aligned to 8, and returns its size. */
size_t reeve_trainer_model_capacity(const reeve_trainer *trainer);
size_t reeve_trainer_publish(reeve_trainer *trainer, reeve_time now, void *bytes);

/*
 * Publishes without a copy, to a filter in the same thread: points what was learnt in a model that
 * was opened earlier into the trainer. Returns the learner for that filter.
 */
const reeve_learner *reeve_trainer_lend(reeve_trainer *trainer, reeve_time now, reeve_model *model);

/* All that was learnt, with no address or text of a visitor; borrowed until the next call. */
reeve_span reeve_trainer_save(reeve_trainer *trainer, reeve_time now);

/* False, changing nothing, if the bytes are damaged or from another format, secret or learner. */
REEVE_MUST_CHECK bool reeve_trainer_restore(reeve_trainer *trainer, reeve_span saved,
                                            reeve_time now);

/* Learns from a stored outcome again, oldest first, to rebuild what could not be restored. */
void reeve_trainer_relearn(reeve_trainer *trainer, const reeve_outcome *outcome);

/* Learns, with caution, that the visit of a stored outcome wrote to a site later found broken. */
void reeve_trainer_blame(reeve_trainer *trainer, const reeve_outcome *outcome);

/* Has nginx drop the conduct and blocks of a network's visits. */
void reeve_trainer_forget(reeve_trainer *trainer, const reeve_network *network, reeve_time now);

/* The site of an alarm that holds on all of them. No server has a space in its name. */
#define REEVE_MANY_SITES "many sites"

/* Abuse by many addresses that is being held off. */
typedef struct {
    uint64_t cohort;
    reeve_time since;
    double visits_per_second;
    const char *cause;     /* a phrase for the operator, such as "they fail the check" */
    reeve_policy policy;   /* what the learner now chooses for the example */
    reeve_context example; /* a recent unwanted visit; only site and kind after a restart */
} reeve_alarm;

/* Fills at most `capacity` alarms and returns how many. */
size_t reeve_trainer_alarms(const reeve_trainer *trainer, reeve_time now, reeve_alarm *alarms,
                            size_t capacity);

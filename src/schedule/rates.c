#include "schedule/rates.h"

#include <math.h>

enum {
    BASE,
    MEMORY,
    ALERT = MEMORY + REEVE_RATE_MEMORIES,
    ALERT_BY_RATE
};

static const double MEMORY_CYCLES[REEVE_RATE_MEMORIES] = {0.4, 3, 24, 200};
/* Added to each memory's exposure, so that one early finding does not make a high rate. */
static const double PRIOR_CYCLES[REEVE_RATE_MEMORIES] = {5, 20, 100, 300};
static const double ALERT_MEMORY_CYCLES = 4;
static const double PRIOR_WEIGHTS[REEVE_RATE_WEIGHTS] = {0.004, 0.3, 1, 1, 0.5, 0.01, 1};
static const double PRIOR_FINDINGS = 1;
/* The weights remember this many findings at first, and a quarter of all findings later. */
static const double WINDOW_FINDINGS_LEAST = 20;
static const double WINDOW_FINDINGS_MOST = 500;

void reeve_rate_fit(reeve_rate_model *model)
{
    for (int i = 0; i < REEVE_RATE_WEIGHTS; i++) {
        model->weights[i] = (model->credit[i] + PRIOR_FINDINGS) /
                            (model->exposure[i] + PRIOR_FINDINGS / PRIOR_WEIGHTS[i]);
    }
}

static double remembered_rate(const reeve_rate_record *record, int memory)
{
    return record->findings[memory] / (record->exposure[memory] + PRIOR_CYCLES[memory]);
}

double reeve_rate_estimate(const reeve_rate_model *model, const reeve_rate_record *record)
{
    double rate = model->weights[BASE];
    for (int j = 0; j < REEVE_RATE_MEMORIES; j++) {
        rate += model->weights[MEMORY + j] * remembered_rate(record, j);
    }
    return rate;
}

double reeve_rate_weigh_alert(const reeve_rate_model *model, const reeve_rate_record *record,
                              double rate)
{
    double cycles = model->weights[ALERT] / rate + model->weights[ALERT_BY_RATE];
    /* Steady alerts amount to a higher rate, and earn only its square root in probes. */
    double alerts_per_cycle = record->earlier_alerts / ALERT_MEMORY_CYCLES;
    return cycles / sqrt(1 + alerts_per_cycle * cycles);
}

/* The share of a gap that passed before its first attack, if `expected` attacks were to come. */
static double healthy_share(double expected)
{
    return expected < 1e-4 ? 0.5 : 1 / expected - 1 / expm1(expected);
}

/* Returns the share of the gap that the component was healthy for. */
static double learn_weights(reeve_rate_model *model, const reeve_rate_record *record, bool finding)
{
    double terms[REEVE_RATE_WEIGHTS] = {[BASE] = record->gap,
                                        [ALERT] = record->alerts,
                                        [ALERT_BY_RATE] =
                                            record->alerts * reeve_rate_estimate(model, record)};
    for (int j = 0; j < REEVE_RATE_MEMORIES; j++) {
        terms[MEMORY + j] = record->gap * remembered_rate(record, j);
    }
    double healthy = 1;
    if (finding) {
        double expected = 0;
        for (int i = 0; i < REEVE_RATE_WEIGHTS; i++) {
            expected += model->weights[i] * terms[i];
        }
        double window = fmin(WINDOW_FINDINGS_MOST, WINDOW_FINDINGS_LEAST + model->findings++ / 4);
        for (int i = 0; i < REEVE_RATE_WEIGHTS; i++) {
            model->credit[i] *= 1 - 1 / window;
            model->exposure[i] *= 1 - 1 / window;
            model->credit[i] += model->weights[i] * terms[i] / expected;
        }
        healthy = healthy_share(expected);
    }
    for (int i = 0; i < REEVE_RATE_WEIGHTS; i++) {
        model->exposure[i] += healthy * terms[i];
    }
    return healthy;
}

void reeve_rate_learn(reeve_rate_model *model, reeve_rate_record *record, bool finding)
{
    double healthy = learn_weights(model, record, finding);
    for (int j = 0; j < REEVE_RATE_MEMORIES; j++) {
        double faded = -expm1(-record->gap / MEMORY_CYCLES[j]);
        /* A finding has been fading since its attack. */
        double found = finding ? pow(1 - faded, 1 - healthy) : 0;
        record->findings[j] = (float)((1 - faded) * record->findings[j] + found);
        record->exposure[j] =
            (float)((1 - faded) * record->exposure[j] + healthy * MEMORY_CYCLES[j] * faded);
    }
    record->earlier_alerts =
        record->alerts + record->earlier_alerts * (float)exp(-record->gap / ALERT_MEMORY_CYCLES);
    record->gap = 0;
    record->alerts = 0;
}

/* Both lists follow the order of the fields. */
static const char *const RECORD_NAMES[] = {"findings.brief",   "findings.short",   "findings.long",
                                           "findings.lasting", "exposure.brief",   "exposure.short",
                                           "exposure.long",    "exposure.lasting", "gap",
                                           "alerts",           "alerts.earlier"};
static const char *const MODEL_NAMES[] = {
    "credit.base",          "credit.brief",           "credit.short",
    "credit.long",          "credit.lasting",         "credit.alert",
    "credit.alert-by-rate", "exposure.base",          "exposure.brief",
    "exposure.short",       "exposure.long",          "exposure.lasting",
    "exposure.alert",       "exposure.alert-by-rate", "findings"};

size_t reeve_rate_export(const reeve_rate_model *model, const reeve_rate_record *record,
                         reeve_scheduler_fact *facts)
{
    size_t count = record ? REEVE_COUNT(RECORD_NAMES) : REEVE_COUNT(MODEL_NAMES);
    for (size_t i = 0; i < count; i++) {
        facts[i] = record ? (reeve_scheduler_fact){RECORD_NAMES[i], record->all[i]}
                          : (reeve_scheduler_fact){MODEL_NAMES[i], model->sums[i]};
    }
    return count;
}

void reeve_rate_import(reeve_rate_model *model, reeve_rate_record *record,
                       reeve_scheduler_fact fact)
{
    for (size_t i = 0; record && i < REEVE_COUNT(RECORD_NAMES); i++) {
        if (strcmp(fact.name, RECORD_NAMES[i]) == 0) {
            record->all[i] = (float)fact.value;
        }
    }
    for (size_t i = 0; !record && i < REEVE_COUNT(MODEL_NAMES); i++) {
        if (strcmp(fact.name, MODEL_NAMES[i]) == 0) {
            model->sums[i] = fact.value;
        }
    }
}

/* What each scheduler supplies: its preferences. The deadline and flights are handled for it. */
#pragma once

#include "schedule/alerts.h"

/* Every function but `propose` may be NULL. */
typedef struct {
    const char *name;
    bool needs_rates;
    size_t size; /* of its state, which starts zeroed */
    /* False for lack of memory; `release` is called all the same. */
    bool (*init)(void *state, const reeve_roster *roster, const reeve_scheduler_settings *settings);
    void (*release)(void *state);
    /* Once, after any imports. */
    void (*prepare)(void *state, const reeve_roster *roster);
    void (*begin_tick)(void *state, const reeve_roster *roster);
    /* A component that is not in flight, which will be started. There is always one. */
    uint32_t (*propose)(void *state, const reeve_roster *roster);
    /* Any component, proposed or not, is about to start; the roster still has its wait. */
    void (*start)(void *state, const reeve_roster *roster, uint32_t component);
    void (*learn)(void *state, const reeve_roster *roster, uint32_t component,
                  reeve_probe_outcome outcome);
    reeve_alert_sink *alert;
    size_t (*export)(const void *state, uint32_t component, reeve_scheduler_fact *facts);
    /* The value is finite and not negative. */
    void (*import)(void *state, uint32_t component, reeve_scheduler_fact fact);
} reeve_strategy;

extern const reeve_strategy reeve_strategy_default;
extern const reeve_strategy reeve_strategy_round_robin;
extern const reeve_strategy reeve_strategy_cse;
extern const reeve_strategy reeve_strategy_cse_equal;
extern const reeve_strategy reeve_strategy_cse_weak;
extern const reeve_strategy reeve_strategy_alerts_first;
extern const reeve_strategy reeve_strategy_square_root;
extern const reeve_strategy reeve_strategy_exp3m;
extern const reeve_strategy reeve_strategy_whittle;

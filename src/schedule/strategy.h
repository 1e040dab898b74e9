/* What each scheduler supplies: its preferences. The deadline and flights are handled for it. */
#pragma once

#include "schedule/roster.h"

/* Every function but `propose` may be NULL. */
typedef struct {
    const char *name;
    bool simulated_only;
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
                  reeve_outcome outcome);
    void (*alert)(void *state, const reeve_roster *roster, uint32_t component);
    size_t (*export)(const void *state, uint32_t component, reeve_scheduler_fact *facts);
    /* The value is finite and not negative. */
    void (*import)(void *state, uint32_t component, reeve_scheduler_fact fact);
} reeve_strategy;

extern const reeve_strategy reeve_strategy_default;
extern const reeve_strategy reeve_strategy_round_robin;

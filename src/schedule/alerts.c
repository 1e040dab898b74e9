#include "schedule/alerts.h"

#include <stdlib.h>

/* Waiting pays only while it is a small part of a cycle. */
enum {
    DELAY_TICKS_MOST = 5,
    CYCLE_TICKS_PER_DELAY_TICK = 16
};

bool reeve_alerts_init(reeve_alerts *alerts, uint32_t components)
{
    *alerts = (reeve_alerts){.delays = calloc(components, sizeof *alerts->delays),
                             .holders = calloc(components, sizeof *alerts->holders)};
    return alerts->delays && alerts->holders;
}

void reeve_alerts_free(reeve_alerts *alerts)
{
    free(alerts->delays);
    free(alerts->holders);
}

void reeve_alerts_hold(reeve_alerts *alerts, const reeve_roster *roster, uint32_t component)
{
    if (!alerts->delays[component]) {
        alerts->holders[alerts->count++] = component;
    }
    uint32_t bit = REEVE_MIN(DELAY_TICKS_MOST - 1, roster->cycle / CYCLE_TICKS_PER_DELAY_TICK);
    alerts->delays[component] |= (uint8_t)(1U << bit);
}

void reeve_alerts_ripen(reeve_alerts *alerts, const reeve_roster *roster, reeve_alert_sink *sink,
                        void *state)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < alerts->count; i++) {
        uint32_t component = alerts->holders[i];
        bool ripe = alerts->delays[component] & 1;
        alerts->delays[component] >>= 1;
        if (ripe && roster->entries[component].in_flight) {
            /* The running probe may have passed the place already. */
            alerts->delays[component] |= 1;
        } else if (ripe && sink) {
            sink(state, roster, component);
        }
        if (alerts->delays[component]) {
            alerts->holders[kept++] = component;
        }
    }
    alerts->count = kept;
}

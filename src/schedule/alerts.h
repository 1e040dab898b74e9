/* Holds each alert for a few ticks, so that the probe comes after the attack that it announces. */
#pragma once

#include "schedule/roster.h"

typedef struct {
    uint8_t *delays;   /* by component; bit i: an alert ripens after i more ticks */
    uint32_t *holders; /* those with any such bit */
    uint32_t count;
} reeve_alerts;

typedef void reeve_alert_sink(void *state, const reeve_roster *roster, uint32_t component);

REEVE_MUST_CHECK bool reeve_alerts_init(reeve_alerts *alerts, uint32_t components);
void reeve_alerts_free(reeve_alerts *alerts);
void reeve_alerts_hold(reeve_alerts *alerts, const reeve_roster *roster, uint32_t component);

/* Call once a tick. `sink` gets each alert that is ripe, never for a component in flight. */
void reeve_alerts_ripen(reeve_alerts *alerts, const reeve_roster *roster, reeve_alert_sink *sink,
                        void *state);

/* Notifies when abuse of a site starts and ends. Sites that change together share one message. */
#pragma once

#include "daemon/notifier.h"
#include "filter/trainer.h"

/* Starts zeroed. */
typedef struct {
    json_t *sites; /* its keys are the sites that the operator believes to be under abuse */
    reeve_time quiet_until;
} reeve_bulletin;

/* The first call only takes note, so that a restart during abuse tells nothing twice. */
void reeve_bulletin_update(reeve_bulletin *bulletin, const reeve_alarm *alarms, size_t count,
                           reeve_notifier *notifier, reeve_time steady_now);

void reeve_bulletin_free(reeve_bulletin *bulletin);

/* Notifies when abuse of a site starts and ends. Sites that change together share one message. */
#pragma once

#include "daemon/notifier.h"
#include "filter/trainer.h"
#include "store/db.h"

typedef struct {
    json_t *sites; /* its keys are the sites that the operator believes to be under abuse */
    bool is_unsaved;
    reeve_time quiet_until;
    reeve_time awaited_until; /* unless 0, a change is left to another node until then */
} reeve_bulletin;

/*
 * What has been told outlives a restart, which thus neither repeats nor skips a message. Both are
 * part of a run of statements that the caller finishes, and loading comes before all else.
 */
void reeve_bulletin_load(reeve_bulletin *bulletin, reeve_db *db);
void reeve_bulletin_save(const reeve_bulletin *bulletin, reeve_db *db);

/* `notifier` is NULL while another node speaks. What that leaves untold by dying is told here. */
void reeve_bulletin_update(reeve_bulletin *bulletin, const reeve_alarm *alarms, size_t count,
                           reeve_notifier *notifier, reeve_time steady_now);

void reeve_bulletin_free(reeve_bulletin *bulletin);

/* Tells the operator of an event, by webhook and by command, without holding up the daemon. */
#pragma once

#include <jansson.h>

#include "config/config.h"
#include "daemon/trouble.h"
#include "store/db.h"

typedef struct reeve_notifier reeve_notifier;

/* Borrows `db`, in which what is queued waits for the next daemon. Configure it before all else. */
reeve_notifier *reeve_notifier_new(reeve_db *db, reeve_troubles *troubles);

/* Gives what is queued a moment to go out, and leaves the rest in the store. */
void reeve_notifier_free(reeve_notifier *notifier);

/* Borrows `config` until the next call. */
void reeve_notifier_configure(reeve_notifier *notifier, const reeve_config *config);

/*
 * Queues {"event": event, "time": ..., "text": text} plus the keys of `details`, which is an object
 * or NULL and is consumed. The text, one sentence, goes to the log as well.
 */
void reeve_notifier_send(reeve_notifier *notifier, const char *event, const char *text,
                         json_t *details);

/* Call a few times a second, with the steady clock. */
void reeve_notifier_tick(reeve_notifier *notifier, reeve_time now);

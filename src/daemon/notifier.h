/* Tells the operator of an event, by webhook and by command, without holding up the daemon. */
#pragma once

#include <jansson.h>

typedef struct reeve_notifier reeve_notifier;

/*
 * Queues {"event": event, "time": ..., "text": text} plus the keys of `details`, which is an object
 * or NULL and is consumed. The text, one sentence, goes to the log as well.
 */
void reeve_notifier_send(reeve_notifier *notifier, const char *event, const char *text,
                         json_t *details);

/* The daemon's log, and the faults that it lives with until they pass. */
#pragma once

#include "base/error.h"
#include "base/time.h"

/* One line on stderr. */
void reeve_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef enum {
    REEVE_TROUBLE_STATE_FOLDER,
    REEVE_TROUBLE_STORE,
    REEVE_TROUBLE_LINK_FOLDER,
    REEVE_TROUBLE_MODEL,
    REEVE_TROUBLES_FATAL, /* those above fail /healthz */
    REEVE_TROUBLE_CONFIG = REEVE_TROUBLES_FATAL,
    REEVE_TROUBLE_DECISION_LOG,
    REEVE_TROUBLE_WEBHOOK,
    REEVE_TROUBLE_COMMAND,
    REEVE_TROUBLE_RESOLVER,
    REEVE_TROUBLE_REDIS,
    REEVE_TROUBLE_ECHOES,
    REEVE_TROUBLE_RESTART, /* these four are events */
    REEVE_TROUBLE_REMOVAL,
    REEVE_TROUBLE_MODEL_CHANGED,
    REEVE_TROUBLE_CLOCK,
    REEVE_TROUBLES
} reeve_trouble;

/* Starts zeroed. */
typedef struct {
    reeve_error faults[REEVE_TROUBLES]; /* empty while all is well */
    reeve_time quiet_until[REEVE_TROUBLES];
    reeve_time shown_until[REEVE_TROUBLES]; /* of an event */
} reeve_troubles;

const char *reeve_trouble_name(reeve_trouble trouble);

/* Records how an attempt went, logs a fault at most once a minute, and returns `succeeded`. */
bool reeve_troubles_note(reeve_troubles *troubles, reeve_trouble trouble, bool succeeded,
                         const reeve_error *error);

/* Records an event that has been dealt with, for the operator to see for some minutes. */
void reeve_troubles_tell(reeve_troubles *troubles, reeve_trouble trouble, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void reeve_troubles_drop_old_events(reeve_troubles *troubles);

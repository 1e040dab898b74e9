/*
 * The optional file that gets a line of JSON for each stored outcome. It is rotated to one older
 * file, so that the two keep no address longer than the store does, and take bounded room.
 */
#pragma once

#include <limits.h>

#include "daemon/sample.h"

#define REEVE_DECISION_LOG_OLD ".old"

enum {
    REEVE_DECISION_LOG_BYTES_MAX = 256 << 20 /* of each file */
};

/* The folder is held, since those above it may be closed to the daemon's user. */
typedef struct {
    int file, folder; /* -1 if there is no log */
    char name[NAME_MAX + 1];
    bool is_overdue; /* it should have been rotated, and takes no lines until it has been */
} reeve_decision_log;

#define REEVE_DECISION_LOG_NONE ((reeve_decision_log){.file = -1, .folder = -1})

/* Moves to the file at `path`, or to none if that is NULL. On failure the old one stays. */
REEVE_MUST_CHECK bool reeve_decision_log_open(reeve_decision_log *log, const char *path,
                                              const reeve_account *owner, reeve_error *error);
void reeve_decision_log_close(reeve_decision_log *log);

/* Call it every few minutes. */
REEVE_MUST_CHECK bool reeve_decision_log_expire(reeve_decision_log *log, reeve_time now,
                                                reeve_time retention, reeve_error *error);

REEVE_MUST_CHECK bool reeve_decision_log_write(reeve_decision_log *log, const reeve_sample *sample,
                                               const reeve_settings *settings, reeve_error *error);

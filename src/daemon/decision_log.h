/* The optional file that gets a line of JSON for each stored outcome. */
#pragma once

#include "daemon/sample.h"

/* Sets `*log` to the file at `path`, or to -1 if that is NULL. On failure the old one stays. */
REEVE_MUST_CHECK bool reeve_decision_log_open(int *log, const char *path,
                                              const reeve_account *owner, reeve_error *error);

REEVE_MUST_CHECK bool reeve_decision_log_write(int log, const reeve_sample *sample,
                                               const reeve_settings *settings, reeve_error *error);

/*
 * Puts the requests of logs in order of time, as far as a window of fixed size allows. Servers
 * write a line when its request ends, and each worker may have a buffer of its own.
 *
 * While the caller takes the older half of a window, a second thread reads the next half.
 */
#pragma once

#include "logs/log_set.h"

typedef struct reeve_sorter reeve_sorter;

/* Nothing else may use `logs` until the sorter is freed. */
reeve_sorter *reeve_sorter_new(reeve_log_set *logs);
void reeve_sorter_free(reeve_sorter *sorter);

/* As reeve_log_set_next. Requests of one time keep their order. */
reeve_read reeve_sorter_next(reeve_sorter *sorter, reeve_entry **entry, reeve_error *error);

/* As reeve_log_set_progress. */
double reeve_sorter_progress(const reeve_sorter *sorter);

/* Several logs read as one, in order of time, whatever the order of their names. */
#pragma once

#include "logs/lines.h"
#include "logs/pattern.h"

enum {
    REEVE_SKIPPED_SAMPLES = 5,
    REEVE_SKIPPED_SAMPLE_SIZE = 160
};

typedef struct {
    uint64_t number;
    char text[REEVE_SKIPPED_SAMPLE_SIZE]; /* printable */
} reeve_skipped_line;

typedef struct {
    const char *path;
    const char *format; /* of its first request; NULL if it is empty */
    reeve_time first_time;
    uint64_t lines, bytes, requests, skipped;
    reeve_skipped_line samples[REEVE_SKIPPED_SAMPLES];
} reeve_log_account;

typedef struct reeve_log_set reeve_log_set;

/*
 * Reads each log up to its first request, so that one that is missing or unreadable fails at once.
 * `given` is as for reeve_parser_new. NULL on failure.
 */
reeve_log_set *reeve_log_set_open(char *const *paths, size_t count, const reeve_pattern *given,
                                  reeve_error *error);
void reeve_log_set_close(reeve_log_set *set);

/* The entry may be changed, and is valid until the next call. Each log's own order is kept. */
reeve_read reeve_log_set_next(reeve_log_set *set, reeve_entry **entry, reeve_error *error);

/* The share read so far; negative if a log is a pipe. */
double reeve_log_set_progress(const reeve_log_set *set);

/* NULL past the last. */
const reeve_log_account *reeve_log_set_account(const reeve_log_set *set, size_t index);

/* Once all is read: the path of a log that seems a copy of another, or NULL. */
const char *reeve_log_set_find_copy(const reeve_log_set *set, const char **original);

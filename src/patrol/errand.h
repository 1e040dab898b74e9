/* Runs a probe or a repair in a process of its own, as another user and within limits. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/time.h"
#include "system/pool.h"

typedef struct {
    uid_t user;
    gid_t group;
    const char *name, *home; /* NULL if the system does not know the user */
} reeve_identity;

typedef struct {
    const reeve_identity *identity;
    reeve_time timeout;
    size_t output_limit; /* bytes kept of stdout; the rest is read and dropped */
    bool is_repair;      /* it may finish after we are told to stop, and leave processes behind */
    /* Either a program and its arguments, closed by NULL, or a function that writes to stdout. */
    const char *const *arguments;
    bool (*function)(void *user);
    void *user;
} reeve_errand;

typedef struct {
    int status;
    reeve_span output, errors; /* a NUL follows each */
    bool is_cut;
} reeve_errand_result;

/*
 * Waits for the child. False, with the error set, unless it ran and exited by itself. The caller
 * must keep SIGCHLD and SIGTERM blocked.
 */
REEVE_MUST_CHECK bool reeve_errand_run(const reeve_errand *errand, reeve_pool *pool,
                                       reeve_errand_result *result, reeve_error *error);

/* Sets the error to "exit status N: " and the child's first line of complaint. */
void reeve_errand_describe(const reeve_errand_result *result, reeve_error *error);

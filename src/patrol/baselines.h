/*
 * The runner's folder of baselines. Beside a baseline may lie a candidate: the state that the last
 * probe saw, which becomes the baseline if the operator accepts it. The runner never parses either.
 */
#pragma once

#include <time.h>

#include "base/error.h"
#include "patrol/digest.h"

#define REEVE_BASELINES_FOLDER "baselines"

typedef struct {
    int folder;
    reeve_digest name;
} reeve_baseline;

/* Creates the folder if need be; -1 unless it is ours alone. */
int reeve_baselines_open(const char *state, reeve_error *error);

/* Waits until no other job works on the component, and holds it until the process ends. */
REEVE_MUST_CHECK bool reeve_baselines_lock(int folder, const char *component, reeve_error *error);

reeve_baseline reeve_baseline_of_page(int folder, const char *component, const char *url);

/* By the path alone, or renaming a component would make a break-in its baseline. */
reeve_baseline reeve_baseline_of_files(int folder, const char *path);

/* False if there is no baseline. `written` may be NULL. */
bool reeve_baseline_exists(const reeve_baseline *baseline, struct timespec *written);

/* Maps it for the rest of the process. `content->data` is NULL if there is none. */
REEVE_MUST_CHECK bool reeve_baseline_read(const reeve_baseline *baseline, reeve_span *content,
                                          reeve_error *error);

REEVE_MUST_CHECK bool reeve_baseline_propose(const reeve_baseline *baseline, reeve_span content,
                                             reeve_error *error);
void reeve_baseline_withdraw(const reeve_baseline *baseline);

/* Makes the candidate, if there is one, the baseline, in a way that survives a power cut. */
REEVE_MUST_CHECK bool reeve_baseline_accept(const reeve_baseline *baseline, reeve_error *error);

/* One task on one component, from start to end, in a process that the runner forked for it. */
#pragma once

#include <jansson.h>

#include "patrol/component.h"
#include "patrol/task.h"

typedef struct {
    const reeve_config *config;
    const reeve_components *components;
    const reeve_component *component;
    int baselines;
    reeve_pool pool;
} reeve_job;

/*
 * `{error}` if the task failed. A probe gives `{probes, suspects, guesses}`: each probe's summary
 * by its name, and other components that seem to have changed in the same way, or that may have.
 * A summary names its baseline as `compared_with`, or as `recorded` if there was none before.
 */
json_t *reeve_job_run(reeve_job *job, reeve_task task);

bool reeve_job_lacks_baseline(reeve_job *job);

/* The `suspects` for a summary of the files probe. It costs two stat calls a component. */
json_t *reeve_job_suspects(reeve_job *job, const json_t *summary);

/* The `guesses` for findings of pages and commands alone: a few that have such a probe too. */
json_t *reeve_job_guesses(const reeve_job *job, json_t *probes);

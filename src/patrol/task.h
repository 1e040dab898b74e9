/*
 * What the daemon may ask of the runner, a line each: "TASK COMPONENT", "reload", "folders" or
 * "resume ID". The runner answers in lines of JSON.
 */
#pragma once

/* A component that waits for several gets them in this order. */
typedef enum {
    REEVE_TASK_ACCEPT,
    REEVE_TASK_REPAIR,
    REEVE_TASK_PROBE,
    REEVE_TASK_BASELINE, /* only the probes that have no baseline yet */
    REEVE_TASKS
} reeve_task;

extern const char *const reeve_task_names[REEVE_TASKS];

#define REEVE_RUNNER_RELOAD "reload"
#define REEVE_RUNNER_FOLDERS "folders"
#define REEVE_RUNNER_RESUME "resume"

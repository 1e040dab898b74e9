/* The runner's jobs under way, each in a process of its own. */
#pragma once

#include <stdio.h>
#include <sys/queue.h>

#include "patrol/job.h"

/* Starts zeroed, apart from `answers`. */
typedef struct {
    FILE *answers; /* gets one line for each job that ends; no job inherits it */
    LIST_HEAD(, reeve_running_job) jobs;
} reeve_crew;

/* Consumes the message. */
void reeve_crew_answer(reeve_crew *crew, json_t *message);

/* `component` may be NULL. */
void reeve_crew_answer_error(reeve_crew *crew, const char *component, const char *text);

/* The job gets SIGTERM if the caller dies. */
void reeve_crew_start(reeve_crew *crew, reeve_job job, reeve_task task);
bool reeve_crew_is_busy(const reeve_crew *crew, const char *component);

/* Answers for the jobs that have ended. */
void reeve_crew_reap(reeve_crew *crew);

/* For a copy of the runner, whose children they are not. */
void reeve_crew_forget(reeve_crew *crew);

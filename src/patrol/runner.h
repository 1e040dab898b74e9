/*
 * The process that keeps root in order to act as each component's user. It listens to no network,
 * and takes from the daemon only the name of a task and of a component; see task.h.
 *
 * It first writes its description or `{error}`, and again after each reload. Each task ends in one
 * line with `component` and what reeve_job_run gave.
 *
 * If it is killed, its spare writes `{successor: ID}`, and drops all tasks until "resume ID".
 */
#pragma once

#include "daemon/daemon.h"

/* Forks it, and returns the socket that leads to it, or -1. It ends when that is closed. */
int reeve_runner_start(const reeve_daemon_options *options, pid_t *pid, reeve_error *error);

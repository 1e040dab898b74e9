/* A supervised process, in a session of its own, whose output the supervisor reads. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/time.h"

typedef struct {
    pid_t pid;    /* 0 while it does not run */
    int output;   /* its pipe to the supervisor; -1 after the end */
    int lifeline; /* -1 if it has none */
    reeve_time started;
    size_t buffered;
    char buffer[4096];
} reeve_child;

#define REEVE_CHILD_NONE ((reeve_child){.output = -1, .lifeline = -1})

/* Runs in the child, which exits with the result. Writes to `output` never block. */
typedef int reeve_child_main(void *user, int output);

/*
 * With a lifeline, the kernel kills the child and all its descendants once the supervisor is gone.
 * Without, the child gets SIGTERM.
 */
bool reeve_child_start(reeve_child *child, reeve_child_main *main, void *user, bool lifeline,
                       reeve_error *error);

/* In a new process that will not exec: closes what the supervisor holds of another child. */
void reeve_child_disown(reeve_child *child);

/* Gives the next line without its end; false if none came by `deadline`, on the steady clock. */
bool reeve_child_read_line(reeve_child *child, reeve_time deadline, reeve_error *line);

void reeve_child_signal(const reeve_child *child, int signal);

/* Whether the child ends by `deadline`. If so, its descendants are killed and `status` is set. */
bool reeve_child_await(reeve_child *child, reeve_time deadline, int *status);

/* Sends `signal`, and kills the child if it has not ended after `patience`. */
void reeve_child_stop(reeve_child *child, int signal, reeve_time patience);

/* A recorded attack process: a sheet with the columns tick, component and, optionally, cost. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/span.h"

enum {
    REEVE_TRACE_TICKS_MAX = 100000000
};

typedef struct {
    uint32_t tick; /* from 1 */
    uint32_t component;
} reeve_attack;

typedef struct {
    reeve_attack *attacks; /* by tick */
    size_t count;
    uint32_t components;
    double *costs; /* by component */
} reeve_trace;

/*
 * Components are numbered in the natural order of their names. If there are more `components` than
 * names, the rest are never attacked, and fill the gaps in names such as c1, c4. `costs_path` may
 * be NULL, or a sheet with the columns component and cost. Free the trace whatever the result.
 */
REEVE_MUST_CHECK bool reeve_trace_read(reeve_trace *trace, const char *path, const char *costs_path,
                                       uint32_t components, reeve_error *error);
void reeve_trace_free(reeve_trace *trace);

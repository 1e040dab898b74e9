/* Time as the core sees it: always passed in, never read. */
#pragma once

#include <stdint.h>

/* Milliseconds: a duration, or a moment counted from the Unix epoch. */
typedef int64_t reeve_time;

#define REEVE_SECOND ((reeve_time)1000)
#define REEVE_MINUTE (60 * REEVE_SECOND)
#define REEVE_HOUR (60 * REEVE_MINUTE)
#define REEVE_DAY (24 * REEVE_HOUR)

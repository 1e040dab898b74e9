/* Moments kept to the second, which halves their size in the tables. 0 means never. */
#pragma once

#include <stdbool.h>

#include "base/time.h"

typedef uint32_t reeve_second;

static inline reeve_second reeve_second_of(reeve_time time)
{
    return (reeve_second)(time / REEVE_SECOND);
}

/*
 * Whether `moment` is less than `span` away. Either direction counts: workers' clocks differ a
 * little, and after a jump of the clock nothing may last longer than twice its span.
 */
static inline bool reeve_second_within(reeve_second moment, reeve_time span, reeve_time now)
{
    reeve_time distance = ((reeve_time)reeve_second_of(now) - moment) * REEVE_SECOND;
    return moment != 0 && distance < span && -distance < span;
}

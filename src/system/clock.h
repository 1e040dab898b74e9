/* The system's clocks, for the parts that may read them. */
#pragma once

#include "base/time.h"

enum {
    REEVE_TIME_TEXT_SIZE = 32
};

reeve_time reeve_clock_now(void);

/* For intervals: it does not jump when the date is set. */
reeve_time reeve_clock_steady(void);

/* Of the date from the time since boot. It changes only when the date is set. */
reeve_time reeve_clock_offset(void);

/* Writes "2027-01-04T11:12:43Z" and returns `text`. */
const char *reeve_clock_format(reeve_time time, char text[REEVE_TIME_TEXT_SIZE]);

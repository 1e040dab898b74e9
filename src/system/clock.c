#include "system/clock.h"

#include <time.h>

static reeve_time read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * REEVE_SECOND + now.tv_nsec / 1000000;
}

reeve_time reeve_clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

reeve_time reeve_clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

reeve_time reeve_clock_offset(void)
{
    return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
}

const char *reeve_clock_format(reeve_time time, char text[REEVE_TIME_TEXT_SIZE])
{
    time_t seconds = time / REEVE_SECOND;
    struct tm parts;
    if (!gmtime_r(&seconds, &parts) || !strftime(text, REEVE_TIME_TEXT_SIZE, "%FT%TZ", &parts)) {
        text[0] = '\0';
    }
    return text;
}

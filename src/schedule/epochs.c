#include "schedule/epochs.h"

#include <math.h>

#include "base/span.h"

static const double NEVER = 0x1p62;
/* Keeps whole powers and roots whole, in spite of rounding. */
static const double ROUNDING = 1e-14;

static uint64_t round_down(double value)
{
    return (uint64_t)(value * (1 + ROUNDING));
}

uint64_t reeve_epoch_time(uint64_t count, double exponent)
{
    return (uint64_t)fmin(NEVER, ceil(pow((double)count, 1 / exponent) * (1 - ROUNDING)));
}

uint64_t reeve_epoch_count(uint64_t tick, double exponent)
{
    return round_down(pow((double)tick, exponent));
}

reeve_segment reeve_epoch_segment(uint64_t tick, double exponent, uint32_t cycle, bool equal_costs)
{
    uint64_t switches = 1;
    while (reeve_epoch_time(2 * switches, exponent) <= tick) {
        switches *= 2;
    }
    uint64_t begin = reeve_epoch_time(switches, exponent);
    uint64_t end = reeve_epoch_time(2 * switches, exponent);
    double spacing = (double)(end - begin) / (double)switches;
    uint64_t length = round_down(equal_costs ? sqrt(spacing) : cbrt(spacing * spacing));
    length = REEVE_MAX(length, cycle);
    /* The last segment takes in the remainder. */
    uint64_t last = REEVE_MAX((end - begin) / length, 1) - 1;
    uint64_t index = REEVE_MIN((tick - begin) / length, last);
    return (reeve_segment){.begin = begin + index * length,
                           .end = index == last ? end : begin + (index + 1) * length,
                           .period = round_down(sqrt((double)length))};
}

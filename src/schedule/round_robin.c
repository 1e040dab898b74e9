/* Round-robin: whoever has waited longest goes next. */
#include "schedule/strategy.h"

static uint32_t propose(void *state, const reeve_roster *roster)
{
    (void)state;
    return reeve_roster_oldest_idle(roster);
}

const reeve_strategy reeve_strategy_round_robin = {.name = "round-robin", .propose = propose};

/*
 * The paper's genie, which knows every attack in advance. A switch is one component entering the
 * set that it probes; its first set is free.
 */
#pragma once

#include "sim/attacker.h"

/*
 * The least cost that at most `switches` switches can reach, exactly. Without switches any size
 * will do; with them only small cases, and the rest is refused at once. So is an attacker that
 * adapts, which has no attacks to know in advance.
 */
REEVE_MUST_CHECK bool reeve_genie_cost(const reeve_scenario *scenario, uint32_t switches,
                                       double *cost, reeve_error *error);

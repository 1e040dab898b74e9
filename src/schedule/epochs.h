/* How Clear-Stay-Explore divides time, which is counted from 1. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t begin, end; /* `end` is the next one's `begin` */
    uint64_t period;     /* ticks between explorations */
} reeve_segment;

/* The first tick T at which T^exponent reaches `count`. */
uint64_t reeve_epoch_time(uint64_t count, double exponent);

/* The whole part of tick^exponent. */
uint64_t reeve_epoch_count(uint64_t tick, double exponent);

/* The segment that holds `tick`, against a genie that switches T^exponent times. */
reeve_segment reeve_epoch_segment(uint64_t tick, double exponent, uint32_t cycle, bool equal_costs);

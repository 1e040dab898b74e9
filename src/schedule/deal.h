/*
 * Deals the K slots of each tick among a fleet's nodes, by how many components each probes. The
 * pattern repeats after ceil(N / K) ticks, in which every node gets a slot for each component.
 */
#pragma once

#include <stdint.h>

/* In components. Every node must put the nodes in the same order. */
typedef struct {
    uint32_t before; /* of the nodes ahead of this one */
    uint32_t own;
    uint32_t total;
} reeve_deal;

uint32_t reeve_deal_cycle(const reeve_deal *deal, uint32_t budget);

/* This node's slots in the tick of that number. */
uint32_t reeve_deal_slots(const reeve_deal *deal, uint32_t budget, uint64_t tick);

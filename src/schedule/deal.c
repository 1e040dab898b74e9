/* A cycle's slots are numbered across its ticks first, and each node holds one run of numbers. */
#include "schedule/deal.h"

#include "base/span.h"

static const double GOLDEN_SECTION = 0.381966;

uint32_t reeve_deal_cycle(const reeve_deal *deal, uint32_t budget)
{
    return deal->total > 0 ? (deal->total - 1) / budget + 1 : 0;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Visits every tick of the cycle once, and spreads a short run over all of it. */
static uint64_t shuffle(uint64_t tick, uint64_t cycle)
{
    uint64_t stride = (uint64_t)((double)cycle * GOLDEN_SECTION);
    while (common_divisor(stride, cycle) != 1) {
        stride++;
    }
    return tick % cycle * stride % cycle;
}

uint32_t reeve_deal_slots(const reeve_deal *deal, uint32_t budget, uint64_t tick)
{
    uint64_t cycle = reeve_deal_cycle(deal, budget);
    if (cycle == 0) {
        return 0;
    }
    uint64_t slots = cycle * REEVE_MIN(budget, deal->total);
    uint64_t begin = slots * deal->before / deal->total;
    uint64_t end = slots * (deal->before + deal->own) / deal->total;
    uint64_t later = cycle - 1 - shuffle(tick, cycle);
    return (uint32_t)((end + later) / cycle - (begin + later) / cycle);
}

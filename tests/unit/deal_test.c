/* A fleet's nodes, each with a scheduler of its own, under one budget. */
#include "base/random.h"
#include "base/span.h"
#include "schedule/deal.h"
#include "schedule/scheduler.h"
#include "test.h"

enum {
    NODES_MOST = 6,
    OWN_MOST = 40,
    BUDGET_MOST = 9
};

typedef struct {
    reeve_deal deal;
    reeve_scheduler *scheduler;
    uint64_t probed_at[OWN_MOST];
} node;

static node nodes[NODES_MOST];
static uint32_t node_count, budget, cycle;
static reeve_random dice = {1};

static void draw_fleet(void)
{
    node_count = 1 + reeve_random_below(&dice, NODES_MOST);
    budget = 1 + reeve_random_below(&dice, BUDGET_MOST);
    uint32_t most = 1 + reeve_random_below(&dice, OWN_MOST);
    uint32_t total = 0;
    for (uint32_t n = 0; n < node_count; n++) {
        nodes[n] = (node){.deal = {total, 1 + reeve_random_below(&dice, most)}};
        total += nodes[n].deal.own;
    }
    for (uint32_t n = 0; n < node_count; n++) {
        nodes[n].deal.total = total;
    }
    cycle = (total + budget - 1) / budget;
}

TEST(every_tick_deals_the_whole_budget_and_no_more)
{
    for (int round = 0; round < 300; round++) {
        draw_fleet();
        uint64_t first = reeve_random_next(&dice) >> 1;
        uint32_t in_cycle[NODES_MOST] = {0};
        for (uint64_t tick = first; tick < first + cycle; tick++) {
            uint32_t dealt = 0;
            for (uint32_t n = 0; n < node_count; n++) {
                dealt += reeve_deal_slots(&nodes[n].deal, budget, tick);
                in_cycle[n] += reeve_deal_slots(&nodes[n].deal, budget, tick);
            }
            assert_int_equal(dealt, REEVE_MIN(budget, nodes[0].deal.total));
        }
        for (uint32_t n = 0; n < node_count; n++) {
            assert_true(in_cycle[n] >= nodes[n].deal.own);
        }
    }
}

TEST(a_small_share_is_spread_over_the_cycle)
{
    const reeve_deal deal = {.before = 300, .own = 100, .total = 1000};
    for (uint64_t tick = 0, last = 0; tick < 2000; tick++) {
        last = reeve_deal_slots(&deal, 1, tick) > 0 ? tick : last;
        assert_true(tick - last < 30);
    }
}

/* The first component draws the scheduler to itself. Returns its probes. */
static uint32_t run_node(node *self)
{
    uint32_t favoured = 0;
    for (uint64_t tick = 1; tick <= 12 * cycle; tick++) {
        uint32_t chosen[BUDGET_MOST];
        uint32_t slots = reeve_deal_slots(&self->deal, budget, tick);
        for (uint32_t i = reeve_scheduler_choose(self->scheduler, slots, chosen); i-- > 0;) {
            self->probed_at[chosen[i]] = tick;
            favoured += chosen[i] == 0;
            reeve_scheduler_report(self->scheduler, chosen[i],
                                   chosen[i] == 0 ? REEVE_OUTCOME_FINDING : REEVE_OUTCOME_CLEAN);
        }
        for (uint32_t component = 0; component < self->deal.own; component++) {
            assert_true(tick - self->probed_at[component] < 2 * cycle);
        }
    }
    return favoured;
}

TEST(the_fleets_deadline_holds_on_every_node_while_it_learns)
{
    uint32_t favoured = 0;
    uint32_t in_turn = 0;
    for (uint64_t round = 0; round < 200; round++) {
        draw_fleet();
        for (node *self = nodes; self < nodes + node_count; self++) {
            reeve_error error;
            reeve_scheduler_settings settings = {.components = self->deal.own,
                                                 .budget = budget,
                                                 .cycle = cycle,
                                                 .seed = round,
                                                 .probe_ticks = round % 2 ? 11 : 0};
            self->scheduler = reeve_scheduler_create(&settings, &error);
            favoured += run_node(self);
            in_turn += 12;
            assert_int_equal(reeve_scheduler_get_status(self->scheduler).deadline, 2 * cycle);
            reeve_scheduler_destroy(self->scheduler);
        }
    }
    assert_true(favoured > in_turn * 5 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tick_deals_the_whole_budget_and_no_more),
        cmocka_unit_test(a_small_share_is_spread_over_the_cycle),
        cmocka_unit_test(the_fleets_deadline_holds_on_every_node_while_it_learns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

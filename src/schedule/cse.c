/*
 * Clear-Stay-Explore (Liu, Zhao and Swami, "Dynamic Probing for Intrusion Detection under Resource
 * Constraints", 2013) in its three variants. docs/patrol-paper.md says where we interpret it.
 */
#include <stdlib.h>

#include "schedule/epochs.h"
#include "schedule/heap.h"
#include "schedule/strategy.h"

typedef enum {
    GENERAL,
    EQUAL_COSTS,
    WEAK_REGRET
} variant;

/* The weak variant pays T^e for exploring and up to T^(1-e) for not exploring. */
static const double DEFAULT_EXPONENTS[] = {
    [GENERAL] = 0.25, [EQUAL_COSTS] = 0.25, [WEAK_REGRET] = 0.5};

typedef struct {
    variant variant;
    double exponent;
    const reeve_roster *roster;
    uint64_t tick;
    reeve_segment segment;
    uint64_t clear_until;
    uint32_t cursor;      /* of the round-robin search */
    reeve_heap members;   /* the stay set, cheapest first */
    bool *staying;        /* by component */
    uint32_t next_member; /* to propose in this tick */
    uint32_t *by_cost;    /* costliest first */
    bool exploring;
    uint32_t next_rank; /* to explore */
    uint32_t scout;     /* to explore in this tick */
    uint64_t explore_at;
} policy;

static int compare_costs(const void *left, const void *right, void *state)
{
    const reeve_roster_entry *entries = ((const policy *)state)->roster->entries;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    bool before = entries[a].cost == entries[b].cost ? a < b : entries[a].cost > entries[b].cost;
    return before ? -1 : 1;
}

static bool init(void *state, const reeve_roster *roster, const reeve_scheduler_settings *settings)
{
    policy *self = state;
    if (strcmp(settings->name, reeve_strategy_cse.name) != 0) {
        bool weak = strcmp(settings->name, reeve_strategy_cse_weak.name) == 0;
        self->variant = weak ? WEAK_REGRET : EQUAL_COSTS;
    }
    self->exponent = settings->exponent > 0 ? settings->exponent : DEFAULT_EXPONENTS[self->variant];
    self->roster = roster;
    self->staying = calloc(roster->count, sizeof *self->staying);
    self->by_cost = calloc(roster->count, sizeof *self->by_cost);
    return reeve_heap_init(&self->members, roster->count) && self->staying && self->by_cost;
}

static void release(void *state)
{
    policy *self = state;
    reeve_heap_free(&self->members);
    free(self->staying);
    free(self->by_cost);
}

static bool is_full(const policy *self)
{
    return self->members.count == self->roster->budget;
}

static void admit(policy *self, uint32_t component)
{
    self->staying[component] = true;
    reeve_heap_add(&self->members, component, self->roster->entries[component].cost);
}

static void dismiss_cheapest(policy *self)
{
    self->staying[reeve_heap_first(&self->members)] = false;
    reeve_heap_remove(&self->members, reeve_heap_first(&self->members));
}

static bool outranks_cheapest(const policy *self, uint32_t component)
{
    const reeve_roster_entry *entries = self->roster->entries;
    return self->variant != EQUAL_COSTS &&
           entries[component].cost > entries[reeve_heap_first(&self->members)].cost;
}

/* Ends any exploration, and plans the first one after `tick`. */
static void rest(policy *self, uint64_t tick)
{
    self->exploring = false;
    if (self->variant != WEAK_REGRET) {
        self->explore_at = tick + self->segment.period;
        return;
    }
    self->explore_at =
        reeve_epoch_time(reeve_epoch_count(tick, self->exponent) + 1, self->exponent);
}

static void find_segment(policy *self)
{
    uint32_t cycle = self->roster->cycle;
    self->segment =
        reeve_epoch_segment(self->tick, self->exponent, cycle, self->variant == EQUAL_COSTS);
    self->clear_until = self->segment.begin + cycle;
}

static void prepare(void *state, const reeve_roster *roster)
{
    policy *self = state;
    for (uint32_t n = 0; n < roster->count; n++) {
        self->by_cost[n] = n;
    }
    qsort_r(self->by_cost, roster->count, sizeof *self->by_cost, compare_costs, self);
    self->cursor = roster->oldest;
    if (self->variant == WEAK_REGRET) {
        self->segment.end = UINT64_MAX;
    } else if (self->tick > 0) {
        find_segment(self);
    }
    rest(self, self->tick);
}

/* The next outsider that is costlier than the cheapest member. */
static uint32_t find_scout(policy *self)
{
    while (self->next_rank < self->roster->count &&
           outranks_cheapest(self, self->by_cost[self->next_rank])) {
        uint32_t component = self->by_cost[self->next_rank++];
        if (!self->staying[component]) {
            return component;
        }
    }
    rest(self, self->tick - 1);
    return REEVE_NO_COMPONENT;
}

static void begin_tick(void *state, const reeve_roster *roster)
{
    (void)roster;
    policy *self = state;
    if (++self->tick >= self->segment.end) {
        find_segment(self);
        self->exploring = false;
        while (self->members.count > 0) {
            dismiss_cheapest(self);
        }
    }
    self->scout = REEVE_NO_COMPONENT;
    if (self->exploring) {
        self->scout = find_scout(self);
    } else if (is_full(self) && self->tick >= self->explore_at) {
        self->exploring = true;
        self->next_rank = 0;
        self->scout = find_scout(self);
    }
    /* A scout borrows the slot of the cheapest member, which is the heap's first. */
    self->next_member = self->scout != REEVE_NO_COMPONENT;
}

static uint32_t propose(void *state, const reeve_roster *roster)
{
    policy *self = state;
    if (self->scout != REEVE_NO_COMPONENT && !roster->entries[self->scout].in_flight) {
        return self->scout;
    }
    while (self->next_member < self->members.count) {
        uint32_t member = self->members.items[self->next_member++];
        if (!roster->entries[member].in_flight) {
            return member;
        }
    }
    uint32_t component = 0;
    do {
        component = self->cursor;
        self->cursor = (self->cursor + 1) % roster->count;
    } while (roster->entries[component].in_flight);
    return component;
}

static void learn(void *state, const reeve_roster *roster, uint32_t component,
                  reeve_probe_outcome outcome)
{
    policy *self = state;
    bool clearing = self->tick < self->clear_until + reeve_roster_wait(roster, component);
    if (outcome != REEVE_OUTCOME_FINDING || clearing || self->staying[component]) {
        return;
    }
    if (is_full(self) && outranks_cheapest(self, component)) {
        dismiss_cheapest(self);
    }
    if (!is_full(self)) {
        admit(self, component);
        rest(self, self->tick);
    }
}

static size_t export(const void *state, uint32_t component, reeve_scheduler_fact *facts)
{
    const policy *self = state;
    *facts = component == REEVE_SCHEDULER_SHARED
                 ? (reeve_scheduler_fact){"tick", (double)self->tick}
                 : (reeve_scheduler_fact){"staying", self->staying[component]};
    return 1;
}

static void import(void *state, uint32_t component, reeve_scheduler_fact fact)
{
    policy *self = state;
    if (component == REEVE_SCHEDULER_SHARED) {
        self->tick = strcmp(fact.name, "tick") == 0 ? (uint64_t)fact.value : self->tick;
    } else if (strcmp(fact.name, "staying") == 0 && fact.value > 0 && !self->staying[component] &&
               !is_full(self)) {
        admit(self, component);
    }
}

#define VARIANT(text)                                                                     \
    {                                                                                     \
        .name = (text), .size = sizeof(policy), .init = init, .release = release,         \
        .prepare = prepare, .begin_tick = begin_tick, .propose = propose, .learn = learn, \
        .export = export, .import = import                                                \
    }

const reeve_strategy reeve_strategy_cse = VARIANT("cse");
const reeve_strategy reeve_strategy_cse_equal = VARIANT("cse-equal");
const reeve_strategy reeve_strategy_cse_weak = VARIANT("cse-weak");

#include "sim/rumours.h"

#include <stdlib.h>

#include "system/memory.h"

static const double TRUE_SHARE = 0.5;
static const double FALSE_PER_TRUE = 9;
/* False alerts are spread over about this long, so that their timing betrays no attack. */
static const double FALSE_SPREAD_TICKS = 1000;
enum {
    LEAD_TICKS_MOST = 5
};

bool reeve_rumours_init(reeve_rumours *rumours, reeve_rumour_kind kind,
                        const reeve_scenario *scenario, reeve_error *error)
{
    *rumours = (reeve_rumours){.kind = kind, .random = {reeve_hash_mix(2, scenario->seed)}};
    if (kind == REEVE_RUMOURS_NONE || scenario->workload->watch) {
        return true;
    }
    rumours->planned =
        reeve_allocate(sizeof *rumours->planned * scenario->components * (LEAD_TICKS_MOST + 1));
    return reeve_attacker_init(&rumours->future, scenario, error);
}

void reeve_rumours_free(reeve_rumours *rumours)
{
    reeve_attacker_free(&rumours->future);
    free(rumours->planned);
}

static bool raises_true_alert(reeve_rumours *rumours)
{
    bool noticed = reeve_random_unit(&rumours->random) < TRUE_SHARE;
    rumours->false_owed += noticed * FALSE_PER_TRUE;
    return noticed && rumours->kind == REEVE_RUMOURS_MIXED;
}

static void foretell(reeve_rumours *rumours, uint32_t tick, reeve_scheduler *scheduler)
{
    reeve_attacker *future = &rumours->future;
    while (future->tick < REEVE_MIN(tick + LEAD_TICKS_MOST, future->scenario.ticks)) {
        reeve_attacker_step(future);
        for (uint32_t i = 0; i < future->attacked_count; i++) {
            uint32_t lead = 1 + reeve_random_below(&rumours->random, LEAD_TICKS_MOST);
            if (raises_true_alert(rumours) && lead < future->tick) {
                rumours->planned[rumours->planned_count++] =
                    (reeve_attack){future->tick - lead, future->attacked[i]};
            }
        }
    }
    for (size_t i = rumours->planned_count; i-- > 0;) {
        if (rumours->planned[i].tick == tick) {
            reeve_scheduler_alert(scheduler, rumours->planned[i].component);
            rumours->planned[i] = rumours->planned[--rumours->planned_count];
        }
    }
}

void reeve_rumours_spread(reeve_rumours *rumours, const reeve_attacker *attacker,
                          reeve_scheduler *scheduler)
{
    if (rumours->kind == REEVE_RUMOURS_NONE) {
        return;
    }
    if (rumours->planned) {
        foretell(rumours, attacker->tick, scheduler);
    }
    for (uint32_t i = 0; !rumours->planned && i < attacker->attacked_count; i++) {
        if (raises_true_alert(rumours)) {
            reeve_scheduler_alert(scheduler, attacker->attacked[i]);
        }
    }
    uint32_t count =
        (uint32_t)(rumours->false_owed / FALSE_SPREAD_TICKS + reeve_random_unit(&rumours->random));
    rumours->false_owed -= count;
    for (uint32_t i = 0; i < count; i++) {
        reeve_scheduler_alert(scheduler,
                              reeve_random_below(&rumours->random, attacker->scenario.components));
    }
}

#include "filter/conduct.h"

#include <math.h>

static const struct {
    float limit, leak_per_second;
    reeve_time first_block;
    reeve_reason reason;
} strains[REEVE_STRAINS] = {
    [REEVE_STRAIN_PROBING] = {12, 1.0F / 20, REEVE_MINUTE, REEVE_REASON_PROBING},
    [REEVE_STRAIN_PACE] = {60, 1.0F / 2, 15 * REEVE_SECOND, REEVE_REASON_PACE},
    [REEVE_STRAIN_WRITING] = {20, 1.0F / 30, REEVE_MINUTE, REEVE_REASON_WRITING},
    [REEVE_STRAIN_CRAWLING] = {250, 1.0F / 20, REEVE_MINUTE, REEVE_REASON_PACE},
};

/* One offender fills less than half of the next scope, so it cannot block its neighbours. */
static const float tolerance[REEVE_SCOPES] = {1, 2.5F, 5};
static const float probation_share = 0.75F;

#define LONGEST_BLOCK REEVE_DAY
#define OFFENCE_MEMORY (2 * REEVE_DAY)
enum {
    OFFENCES_MAX = 8,
    KNOCKS_FORGIVEN = 4,
    KEEP_SECONDS_WHEN_FULL = 3600
};

static reeve_time block_length(const reeve_conduct *conduct)
{
    reeve_time length = strains[conduct->strain % REEVE_STRAINS].first_block
                        << 2 * (REEVE_MIN(REEVE_MAX(conduct->offences, 1), OFFENCES_MAX) - 1);
    return REEVE_MIN(length, LONGEST_BLOCK);
}

/* Asked only before a block would bite, as the search is slow. */
static void apply_pardon(reeve_conduct *conduct, const reeve_conduct_scopes *scopes)
{
    reeve_second pardoned =
        reeve_second_of(reeve_model_find_pardon(scopes->model, scopes->address));
    if (pardoned > conduct->pardoned && conduct->rising_since <= pardoned) {
        *conduct = (reeve_conduct){.pardoned = pardoned};
    }
}

static reeve_time block_left(const reeve_conduct *conduct, reeve_time now)
{
    reeve_time length = block_length(conduct);
    if (!reeve_second_within(conduct->blocked_at, length, now)) {
        return 0;
    }
    return REEVE_MIN(conduct->blocked_at * REEVE_SECOND + length - now, length);
}

reeve_block reeve_conduct_knock(const reeve_conduct_scopes *scopes, reeve_scope scope,
                                reeve_time now)
{
    reeve_conduct *conduct = reeve_table_find(scopes->table, scopes->keys[scope]);
    if (!conduct || conduct->blocked_at == 0) {
        return (reeve_block){0};
    }
    apply_pardon(conduct, scopes);
    reeve_block block = {block_left(conduct, now), conduct->strain % REEVE_STRAINS,
                         conduct->blocked_at, conduct->rising_since};
    if (block.left > 0 && reeve_second_of(now) > conduct->blocked_at + 1) {
        REEVE_STEP_UP(conduct->knocks, UINT8_MAX);
    }
    /* In a wider scope the one knocking may be an innocent neighbour. */
    if (block.left > 0 && scope == REEVE_SCOPE_VISIT) {
        conduct->updated = now;
    }
    return block;
}

/* Returns how full the fullest level is, from 0 to 1. */
static float leak(reeve_conduct *conduct, reeve_time now)
{
    float seconds = (float)REEVE_MAX(now - conduct->updated, 0) / REEVE_SECOND;
    float fullest = 0;
    for (int strain = 0; strain < REEVE_STRAINS; strain++) {
        float level = conduct->levels[strain] - seconds * strains[strain].leak_per_second;
        conduct->levels[strain] = level > 0 ? level : 0;
        fullest = REEVE_MAX(fullest, conduct->levels[strain] / strains[strain].limit);
    }
    conduct->updated = now;
    return fullest;
}

static void punish(reeve_conduct *conduct, reeve_strain strain, float amount, bool lenient,
                   reeve_time now)
{
    /* A busy tool that waits as told is only slowed down, unlike a patient guesser. */
    bool obeyed = conduct->knocks <= KNOCKS_FORGIVEN && strain != REEVE_STRAIN_PROBING &&
                  amount <= strains[strain].limit;
    conduct->knocks = 0;
    bool repeated =
        !lenient && !obeyed && reeve_second_within(conduct->blocked_at, OFFENCE_MEMORY, now);
    conduct->offences = (uint8_t)(repeated ? REEVE_MIN(conduct->offences + 1, OFFENCES_MAX) : 1);
    conduct->strain = (uint8_t)strain;
    conduct->blocked_at = reeve_second_of(now);
}

bool reeve_conduct_charge(const reeve_conduct_scopes *scopes, reeve_scope scope,
                          reeve_strain strain, float amount, reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_conduct *conduct = reeve_table_claim(scopes->table, scopes->keys[scope], second);
    if (conduct->levels[strain] + amount > strains[strain].limit) {
        apply_pardon(conduct, scopes);
    }
    float fullest = leak(conduct, now);
    if (fullest == 0 && conduct->blocked_at == 0) {
        conduct->rising_since = second;
    }
    float level = conduct->levels[strain] + amount / tolerance[scope];
    bool offends = level > strains[strain].limit && block_left(conduct, now) == 0;
    conduct->levels[strain] = fmaxf(fminf(level, strains[strain].limit), 0);
    if (offends) {
        punish(conduct, strain, amount, scopes->lenient, now);
    }
    /* Ranked by how bad it is, so that a flood of newcomers cannot flush an abuser out. */
    reeve_second keep = (reeve_second)(fullest * KEEP_SECONDS_WHEN_FULL);
    if (conduct->blocked_at != 0) {
        keep += KEEP_SECONDS_WHEN_FULL + reeve_second_of(block_length(conduct));
    }
    reeve_table_rank(scopes->table, conduct, second + keep);
    return offends;
}

void reeve_conduct_put_on_probation(const reeve_table *table, uint64_t key, reeve_time now)
{
    reeve_second second = reeve_second_of(now);
    reeve_conduct *conduct = reeve_table_claim(table, key, second + KEEP_SECONDS_WHEN_FULL);
    *conduct = (reeve_conduct){.updated = now, .rising_since = second};
    for (int strain = 0; strain < REEVE_STRAINS; strain++) {
        conduct->levels[strain] = probation_share * strains[strain].limit;
    }
}

reeve_reason reeve_strain_reason(reeve_strain strain)
{
    return strains[strain].reason;
}

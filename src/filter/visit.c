#include "filter/visit.h"

#define PAGE_LIFETIME (12 * REEVE_HOUR) /* a tab stays open all day */
#define RETURN_WINDOW (2 * REEVE_MINUTE)

void reeve_visit_count(reeve_visit *visit, reeve_sign sign, uint32_t amount)
{
    visit->pending[sign] = (uint16_t)REEVE_MIN((uint64_t)visit->pending[sign] + amount, UINT16_MAX);
}

static uint16_t tag_of(uint64_t hash)
{
    return (uint16_t)hash | 1;
}

bool reeve_visit_remembers(const reeve_visit *visit, uint64_t hash)
{
    for (int i = 0; i < REEVE_RECENT_TARGETS; i++) {
        if (visit->recent[i] == tag_of(hash)) {
            return true;
        }
    }
    return false;
}

bool reeve_visit_repeats(reeve_visit *visit, uint64_t hash)
{
    if (reeve_visit_remembers(visit, hash)) {
        return true;
    }
    visit->recent[visit->next_recent++ % REEVE_RECENT_TARGETS] = tag_of(hash);
    return false;
}

bool reeve_visit_has_page(const reeve_visit *visit, reeve_time now)
{
    return reeve_second_within(visit->paged_at, PAGE_LIFETIME, now);
}

void reeve_visit_offer_beacon(reeve_visit *visit)
{
    visit->fetched_beacon |= visit->beacon_early;
    visit->beacon_pending = !visit->beacon_early;
    visit->beacon_early = 0;
}

void reeve_visit_fetch_beacon(reeve_visit *visit)
{
    visit->fetched_beacon |= visit->beacon_pending;
    visit->beacon_early = !visit->beacon_pending;
    visit->beacon_pending = 0;
}

bool reeve_visit_acts_as_browser(const reeve_visit *visit)
{
    /* Where the beacon cannot be offered, assets are the best sign there is. */
    return visit->fetched_beacon || (!visit->beacon_pending && visit->loaded_assets);
}

reeve_progress reeve_visit_progress(const reeve_visit *visit, reeve_time now)
{
    if (visit->misses >= REEVE_TELLING_MISSES) {
        return REEVE_PROGRESS_MISSES;
    }
    if (!reeve_visit_has_page(visit, now)) {
        return REEVE_PROGRESS_NONE;
    }
    return visit->loaded_assets ? REEVE_PROGRESS_ASSETS : REEVE_PROGRESS_PAGE;
}

static uint64_t bit_of(uint32_t target)
{
    return (uint64_t)1 << target % 64;
}

bool reeve_visit_was_told(const reeve_visit *visit, uint32_t target, reeve_time now)
{
    return (visit->told_targets & bit_of(target)) &&
           reeve_second_within(visit->told_from, RETURN_WINDOW, now);
}

unsigned reeve_visit_tries(const reeve_visit *visit, uint32_t target, reeve_time now)
{
    bool among_last = false;
    for (int shift = 0; shift < 64; shift += 16) {
        among_last = among_last || (uint16_t)(visit->told_last >> shift) == (uint16_t)target;
    }
    bool as_told = among_last && reeve_visit_was_told(visit, target, now) &&
                   reeve_second_of(now) >= visit->told_from;
    return as_told ? visit->tries : 0;
}

void reeve_visit_forget_telling(reeve_visit *visit, uint32_t target)
{
    visit->told_targets &= ~bit_of(target);
}

/* A page or a tool may have several requests waiting at once. */
void reeve_visit_tell_to_return(reeve_visit *visit, uint32_t target, unsigned tries,
                                unsigned seconds, reeve_time now)
{
    if (!reeve_second_within(visit->told_from, RETURN_WINDOW, now) || visit->told_targets == 0) {
        visit->told_targets = 0;
        visit->tries = 0;
    }
    visit->told_targets |= bit_of(target);
    visit->told_last = visit->told_last << 16 | (uint16_t)target;
    visit->told_from = reeve_second_of(now) + seconds;
    visit->tries = (uint8_t)REEVE_MIN(REEVE_MAX(tries + 1, visit->tries), UINT8_MAX);
}

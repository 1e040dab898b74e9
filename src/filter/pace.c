/* How fast a visit reads, and how far it crawls. */
#include "filter/encounter.h"

#define NEIGHBOUR_MEMORY (30 * REEVE_MINUTE)
#define HASTY_READING (10 * REEVE_SECOND)

/* What each answer adds to the pace, in pages: for a new target, and for a repeat. */
static const float paces[][2] = {
    [REEVE_SORT_PAGE] = {1, 0.2F},
    [REEVE_SORT_MEDIA] = {0.005F, 0.005F},
    [REEVE_SORT_STORED_FILE] = {0.02F, 0.02F},
    [REEVE_SORT_DATA] = {0.15F, 0.02F},
    [REEVE_SORT_REDIRECT] = {0.15F, 0.05F},
    [REEVE_SORT_MISS] = {0.15F, 0.05F},
    [REEVE_SORT_REJECTION] = {0.15F, 0.05F},
    [REEVE_SORT_SUBMITTED] = {0.02F, 0.02F},
    [REEVE_SORT_EMPTY] = {0.02F, 0.02F},
};

static const struct {
    float fetched_page; /* a page's script often loads fragments of HTML */
    float leisurely;    /* on its address */
} weights = {.fetched_page = 0.5F, .leisurely = 0.1F};

/* Many people can share an address, but they read the same pages, which a crawler does not. */
bool reeve_filter_note_reading(reeve_filter *filter, uint64_t address_key, uint32_t target,
                               reeve_time now)
{
    return reeve_table_note_again(&filter->marks, reeve_reading_key(address_key, target),
                                  NEIGHBOUR_MEMORY, now);
}

static bool is_read_by_neighbours(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    decision->deeds.page = decision->context.target;
    return reeve_filter_note_reading(encounter->filter, decision->address_key,
                                     decision->context.target, encounter->now);
}

void reeve_encounter_charge_pace(const reeve_encounter *encounter, reeve_sort sort, bool repeated,
                                 float trust)
{
    float factor = trust * (sort == REEVE_SORT_PAGE && reeve_encounter_is_fetch_of_page(encounter)
                                ? weights.fetched_page
                                : 1);
    reeve_kind kind = encounter->decision->context.kind;
    bool navigates = kind == REEVE_KIND_NAVIGATION;
    bool scripted = sort == REEVE_SORT_PAGE && !reeve_kind_writes(kind) &&
                    !encounter->decision->crawler && !reeve_encounter_is_confirmed(encounter);
    /* One page is no crawl, and most visits end there. */
    bool may_crawl = scripted && encounter->visit->requests > 1;
    bool read_before = repeated || ((navigates || may_crawl) && is_read_by_neighbours(encounter));
    bool shared = repeated || (navigates && read_before);
    if (may_crawl && !read_before) {
        reeve_encounter_charge(encounter, REEVE_STRAIN_CRAWLING, factor);
    }
    /* An office's people each take their time, which a crawler with many clearances does not. */
    bool leisurely =
        encounter->decision->cleared && encounter->visit->paged_at != 0 &&
        !reeve_second_within(encounter->visit->paged_at, HASTY_READING, encounter->now);
    reeve_encounter_charge_apart(encounter, REEVE_STRAIN_PACE, paces[sort][repeated] * factor,
                                 paces[sort][shared] * factor *
                                     (leisurely ? weights.leisurely : 1));
}

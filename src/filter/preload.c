/*
 * A newcomer's table entries are all far from the processor. Loaded together, they take two waits
 * rather than ten. Nothing here changes a result.
 */
#include "base/prefetch.h"
#include "filter/encounter.h"

void reeve_encounter_preload(const reeve_encounter *encounter)
{
    reeve_decision *decision = encounter->decision;
    const reeve_filter *filter = encounter->filter;
    reeve_conduct_scopes scopes = reeve_encounter_scopes(encounter);
    reeve_preloaded *entry = decision->preloaded;
    *entry++ = (reeve_preloaded){.table = &filter->visits, .key = decision->visit_key};
    for (int scope = 0; scope < REEVE_SCOPES; scope++) {
        *entry++ = (reeve_preloaded){.table = scopes.table, .key = scopes.keys[scope]};
    }
    if (decision->context.kind == REEVE_KIND_NAVIGATION) {
        *entry++ = (reeve_preloaded){
            .table = &filter->marks,
            .key = reeve_reading_key(decision->address_key, decision->context.target)};
    }
    const reeve_preloaded *end = entry;
    for (entry = decision->preloaded; entry < end; entry++) {
        reeve_table_prefetch(entry->table, entry->key);
    }
    for (entry = decision->preloaded; entry < end; entry++) {
        entry->value = reeve_table_prefetch_value(entry->table, entry->key);
    }
}

void reeve_filter_expect_response(const reeve_decision *decision)
{
    const reeve_preloaded *end = decision->preloaded + REEVE_COUNT(decision->preloaded);
    for (const reeve_preloaded *entry = decision->preloaded; entry < end && entry->table; entry++) {
        reeve_table_prefetch(entry->table, entry->key);
        reeve_prefetch(entry->value, entry->table->value_size);
    }
}

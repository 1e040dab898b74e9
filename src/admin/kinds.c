#include "admin/kinds.h"

#include <stdlib.h>

#include "admin/portrait.h"
#include "filter/traits.h"
#include "store/kind_overrides.h"
#include "store/outcomes.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

/* A kind's present policy is the commonest within this long before its last visit. */
#define POLICY_WINDOW (5 * REEVE_SECOND)

enum {
    OUTCOMES_PER_SHELF = 1000, /* bounds the work, and no flood hides the kinds that pass */
    KINDS_SHOWN = 20,
    AGENTS_SHOWN = 3
};

typedef struct {
    uint64_t kind_id;
    char policy[sizeof((reeve_own_policy *)0)->name];
    reeve_outcome outcome;
} entry;

/* Entries side by side: all that were read, or those of one kind, newest first. */
typedef struct {
    entry *items;
    size_t count;
} entries;

static void collect(const reeve_outcome *outcome, reeve_span policy, void *user)
{
    entries *all = user;
    entry *added = &all->items[all->count++];
    added->kind_id = reeve_context_kind_id(&outcome->report.context);
    added->outcome = *outcome;
    reeve_span_copy(policy, added->policy, sizeof added->policy);
}

static int compare_entries(const void *a, const void *b)
{
    const entry *left = a;
    const entry *right = b;
    if (left->kind_id != right->kind_id) {
        return left->kind_id < right->kind_id ? -1 : 1;
    }
    reeve_time later = right->outcome.report.time - left->outcome.report.time;
    return (later > 0) - (later < 0);
}

static int compare_sizes(const void *a, const void *b)
{
    const entries *left = a;
    const entries *right = b;
    return left->count != right->count ? (left->count < right->count ? 1 : -1)
                                       : compare_entries(left->items, right->items);
}

static void count_key(json_t *counts, const char *key)
{
    json_object_set_new_nocheck(counts, key, json_integer(reeve_json_get_integer(counts, key) + 1));
}

/* Removes the key with the highest count, and returns it as a string. */
static json_t *take_commonest(json_t *counts)
{
    const char *best = NULL;
    const char *key;
    json_t *count;
    json_object_foreach (counts, key, count) {
        best =
            best && reeve_json_get_integer(counts, best) >= json_integer_value(count) ? best : key;
    }
    json_t *text = reeve_json_text(best ? best : "");
    json_object_del(counts, best);
    return text;
}

static json_t *present_policy(const entries *kind)
{
    json_t *counts = json_object();
    reeve_time from = kind->items[0].outcome.report.time - POLICY_WINDOW;
    for (size_t i = 0; i < kind->count && kind->items[i].outcome.report.time >= from; i++) {
        count_key(counts, kind->items[i].policy);
    }
    json_t *policy = take_commonest(counts);
    json_decref(counts);
    return policy;
}

static json_t *origins_json(const entries *kind)
{
    json_t *agents = json_object();
    json_t *addresses = json_object();
    for (size_t i = 0; i < kind->count; i++) {
        const reeve_context *context = &kind->items[i].outcome.report.context;
        char address[REEVE_ADDRESS_TEXT_SIZE];
        reeve_address_format(&context->address, address);
        count_key(addresses, address);
        count_key(agents, context->agent);
    }
    json_t *commonest = json_array();
    json_t *origins = json_pack("{si si so}", "addresses", (int)json_object_size(addresses),
                                "agent_count", (int)json_object_size(agents), "agents", commonest);
    while (json_array_size(commonest) < AGENTS_SHOWN && json_object_size(agents) > 0) {
        json_array_append_new(commonest, take_commonest(agents));
    }
    json_decref(agents);
    json_decref(addresses);
    return origins;
}

static json_t *kind_json(const entries *kind)
{
    reeve_tally sum = {0};
    json_t *verdicts = json_pack("{si si si}", "wanted", 0, "unsure", 0, "unwanted", 0);
    for (size_t i = 0; i < kind->count; i++) {
        reeve_tally_add(&sum, &kind->items[i].outcome.report.tally);
        count_key(verdicts, reeve_verdict_name(kind->items[i].outcome.verdict));
    }
    const reeve_report *latest = &kind->items[0].outcome.report;
    char subject[REEVE_SUBJECT_SIZE];
    char time[REEVE_TIME_TEXT_SIZE];
    json_t *object = json_pack(
        "{ss so so so si so ss}", "subject", reeve_kind_subject(&latest->context, subject), "name",
        reeve_portrait_name(&latest->context, &sum), "policy", present_policy(kind), "evidence",
        reeve_portrait_evidence(&sum), "outcomes", (int)kind->count, "verdicts", verdicts, "last",
        reeve_clock_format(latest->time, time));
    json_object_update_new(object, origins_json(kind));
    return object;
}

static size_t split(const entries *all, entries *kinds)
{
    size_t count = 0;
    qsort(all->items, all->count, sizeof(entry), compare_entries);
    for (size_t i = 0; i < all->count; i++) {
        if (i == 0 || all->items[i].kind_id != all->items[i - 1].kind_id) {
            kinds[count++].items = &all->items[i];
        }
        kinds[count - 1].count++;
    }
    qsort(kinds, count, sizeof *kinds, compare_sizes);
    return count;
}

json_t *reeve_kinds_json(reeve_db *db, const char *site, reeve_time now)
{
    entries all = {reeve_allocate(sizeof(entry) * REEVE_SHELVES * OUTCOMES_PER_SHELF), 0};
    reeve_outcomes_each_latest(db, site, OUTCOMES_PER_SHELF, collect, &all);
    entries *kinds = reeve_allocate(all.count * sizeof *kinds);
    size_t count = split(&all, kinds);
    json_t *list = json_array();
    for (size_t i = 0; i < REEVE_MIN(count, KINDS_SHOWN); i++) {
        json_t *kind = kind_json(&kinds[i]);
        json_t *overrides =
            reeve_kind_overrides_json(db, reeve_json_get_text(kind, "subject"), site, now);
        json_object_set(kind, "override", json_array_get(overrides, 0));
        json_decref(overrides);
        json_array_append_new(list, kind);
    }
    free(kinds);
    free(all.items);
    return list;
}

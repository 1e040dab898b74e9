#include "patrol/writers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "filter/episodes.h"
#include "patrol/ledger.h"
#include "store/outcome_json.h"
#include "store/outcomes.h"

/* An outcome bears the time of its first request, which may precede its write by this much. */
#define OUTCOME_SPAN (REEVE_EPISODE_LENGTH + REEVE_SECOND)

static const reeve_settings no_own_policies;

typedef struct {
    json_t *sites;
    json_t *places; /* of each visit in the list */
    reeve_pool *pool;
    reeve_writers writers;
} search;

bool reeve_sites_include(const json_t *sites, const char *site)
{
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const char *name = json_string_value(json_array_get(sites, i));
        if (name && strcasecmp(name, site) == 0) {
            return true;
        }
    }
    return false;
}

static void consider(const reeve_outcome *outcome, void *user)
{
    search *s = user;
    if (!reeve_sites_include(s->sites, outcome->report.context.site)) {
        return;
    }
    char visit[2 * sizeof outcome->report.visit + 1];
    snprintf(visit, sizeof visit, "%" PRIx64, outcome->report.visit);
    json_t *place = json_object_get(s->places, visit);
    if (!place) {
        json_object_set_new(s->places, visit, json_integer((json_int_t)s->writers.count));
        *REEVE_LIST_ADD(s->pool, &s->writers) = *outcome;
    } else if (outcome->unwanted > s->writers.items[json_integer_value(place)].unwanted) {
        s->writers.items[json_integer_value(place)] = *outcome;
    }
}

static int compare_suspicion(const void *left, const void *right)
{
    const reeve_outcome *a = left;
    const reeve_outcome *b = right;
    return (a->unwanted < b->unwanted) - (a->unwanted > b->unwanted);
}

reeve_writers reeve_writers_find(reeve_db *ledger, reeve_db *store, int64_t incident,
                                 reeve_pool *pool)
{
    sqlite3_stmt *query = reeve_db_query(ledger,
                                         "SELECT sites, since, changed_at FROM incidents"
                                         " JOIN components ON name = component WHERE id = ?",
                                         REEVE_DB_VALUES(REEVE_DB_INTEGER(incident)));
    if (!reeve_db_row(ledger, query)) {
        return (reeve_writers){0};
    }
    search s = {reeve_ledger_json(query, 0), json_object(), pool, {0}};
    reeve_outcome_filter filter = {.since = sqlite3_column_int64(query, 1) - OUTCOME_SPAN,
                                   .until = sqlite3_column_int64(query, 2),
                                   .writing = true};
    reeve_outcomes_each(store, &filter, &no_own_policies, consider, &s);
    json_decref(s.sites);
    json_decref(s.places);
    if (s.writers.count > 0) {
        qsort(s.writers.items, s.writers.count, sizeof(reeve_outcome), compare_suspicion);
    }
    return s.writers;
}

void reeve_writers_describe(const reeve_writers *writers, size_t most, json_t *object)
{
    json_t *listed = json_array();
    for (size_t i = 0; i < REEVE_MIN(writers->count, most); i++) {
        json_array_append_new(listed, reeve_outcome_json(&writers->items[i], &no_own_policies));
    }
    json_object_update_new(object, json_pack("{sI so}", "writer_count", (json_int_t)writers->count,
                                             "writers", listed));
}

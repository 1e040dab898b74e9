/* Where filter and patrol meet: alerts steer the patrol, and findings teach the filter. */
#include "patrol/patrol.h"
#include "patrol/state.h"
#include "patrol/writers.h"
#include "system/clock.h"
#include "system/json.h"

enum {
    WRITERS_SENT_MAX = 10,
    /* Among more, each is too unlikely to be the one. */
    WRITERS_TO_BLAME_MAX = 10
};

void reeve_patrol_observe(reeve_patrol *patrol, const reeve_outcome *outcome)
{
    const uint32_t *counts = outcome->report.tally.counts;
    bool reached = counts[REEVE_SIGN_WRITES] + counts[REEVE_SIGN_MISSES] > 0;
    /* A break-in may be one request, which is too few for a verdict. */
    bool is_blind = counts[REEVE_SIGN_BLIND_WRITES] > 0 && outcome->verdict != REEVE_VERDICT_WANTED;
    if (!reached || !(outcome->verdict == REEVE_VERDICT_UNWANTED || is_blind)) {
        return;
    }
    size_t index;
    json_t *number;
    json_array_foreach (json_object_get(patrol->sites, outcome->report.context.site), index,
                        number) {
        reeve_pacing_alert(patrol, patrol->members[json_integer_value(number)]);
    }
}

static reeve_writers find_writers(reeve_patrol *patrol, int64_t incident, reeve_pool *pool)
{
    reeve_error error;
    reeve_db *store = patrol->store(patrol->user);
    reeve_writers writers = reeve_writers_find(patrol->db, store, incident, pool);
    if (!reeve_db_finish(store, &error)) {
        reeve_announce_trouble(patrol, error.text);
    }
    return writers;
}

void reeve_crossing_add_writers(reeve_patrol *patrol, int64_t incident, json_t *details)
{
    reeve_pool pool = {0};
    reeve_writers writers = find_writers(patrol, incident, &pool);
    reeve_writers_describe(&writers, WRITERS_SENT_MAX, details);
    reeve_pool_free(&pool);
}

static void blame(reeve_patrol *patrol, int64_t incident)
{
    reeve_pool pool = {0};
    reeve_writers writers = find_writers(patrol, incident, &pool);
    size_t count = writers.count <= WRITERS_TO_BLAME_MAX ? writers.count : 0;
    for (size_t i = 0; i < count; i++) {
        reeve_trainer_blame(patrol->trainer, &writers.items[i]);
    }
    reeve_db_run(patrol->db, "UPDATE incidents SET blamed = ? WHERE id = ?",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(count), REEVE_DB_INTEGER(incident)));
    reeve_pool_free(&pool);
}

/* A change that was accepted, or that turned out to be an update, says nothing of any visit. */
void reeve_crossing_blame(reeve_patrol *patrol)
{
    json_t *due =
        reeve_db_json(patrol->db,
                      "UPDATE incidents SET blame_at = NULL WHERE blame_at <= ? RETURNING id,"
                      " resolution IS 'accepted' OR fingerprint IN (SELECT fingerprint FROM "
                      "updates) AS is_excused",
                      REEVE_DB_VALUES(REEVE_DB_INTEGER(reeve_clock_now())));
    size_t index;
    json_t *row;
    json_array_foreach (due, index, row) {
        if (!reeve_json_get_integer(row, "is_excused")) {
            blame(patrol, reeve_json_get_integer(row, "id"));
        }
    }
    json_decref(due);
}

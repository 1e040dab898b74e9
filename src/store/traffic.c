#include "store/traffic.h"

/* The latest traffic is kept in short steps, so that a chart shows a swarm being learnt. */
#define SHORT_STEP (5 * REEVE_SECOND)
#define SHORT_STEPS_SPAN (30 * REEVE_MINUTE)

#define OF_ALL_SITES "SELECT time, counter, count FROM traffic WHERE time BETWEEN ?1 AND ?2"
#define OF_ONE_SITE                                                                \
    "WITH seen AS MATERIALIZED (SELECT time - time % ?4 AS step, policy, verdict," \
    " count(*) AS outcomes, total(json_extract(signs, '$.requests')) AS requests," \
    " total(json_extract(signs, '$.refused')) AS refused,"                         \
    " count(json_extract(signs, '$.refused')) AS bothered"                         \
    " FROM outcomes WHERE site = ?3 AND time BETWEEN ?1 AND ?2 GROUP BY 1, 2, 3)"  \
    " SELECT step, 'requests.' || policy, requests FROM seen"                      \
    " UNION ALL SELECT step, 'refused', refused FROM seen"                         \
    " UNION ALL SELECT step, verdict || '_outcomes', outcomes FROM seen"           \
    " UNION ALL SELECT step, 'bothered_outcomes', bothered FROM seen WHERE verdict = 'wanted'"

enum {
    STEPS_MAX = 360
};

void reeve_traffic_add(reeve_db *db, reeve_time time, const char *counter, uint64_t count)
{
    if (count > 0) {
        reeve_db_run(db,
                     "INSERT INTO traffic VALUES (?1, ?2, ?3)"
                     " ON CONFLICT DO UPDATE SET count = count + ?3",
                     REEVE_DB_VALUES(REEVE_DB_INTEGER(time - time % SHORT_STEP),
                                     REEVE_DB_TEXT(counter), REEVE_DB_INTEGER(count)));
    }
}

static json_t *sequence(int64_t first, int64_t step, int64_t length)
{
    json_t *numbers = json_array();
    for (int64_t i = 0; i < length; i++) {
        json_array_append_new(numbers, json_integer(first + i * step));
    }
    return numbers;
}

json_t *reeve_traffic_json(reeve_db *db, const char *site, reeve_time now, reeve_time span)
{
    reeve_time unit = span <= SHORT_STEPS_SPAN ? SHORT_STEP : REEVE_MINUTE;
    reeve_time step = (1 + (span - 1) / (STEPS_MAX * unit)) * unit;
    int64_t steps = 1 + (span - 1) / step;
    reeve_time first = now - now % step - (steps - 1) * step;
    json_t *counters = json_object();
    sqlite3_stmt *row =
        reeve_db_query(db, *site ? OF_ONE_SITE : OF_ALL_SITES,
                       REEVE_DB_VALUES(REEVE_DB_INTEGER(first), REEVE_DB_INTEGER(now),
                                       REEVE_DB_TEXT(site), REEVE_DB_INTEGER(step)));
    while (reeve_db_row(db, row)) {
        const char *name = (const char *)sqlite3_column_text(row, 1);
        if (!json_object_get(counters, name)) {
            json_object_set_new(counters, name, sequence(0, 0, steps));
        }
        size_t index = (size_t)((sqlite3_column_int64(row, 0) - first) / step);
        json_t *sum = json_array_get(json_object_get(counters, name), index);
        json_integer_set(sum, json_integer_value(sum) + sqlite3_column_int64(row, 2));
    }
    return json_pack("{sI so so}", "step", (json_int_t)(step / REEVE_SECOND), "times",
                     sequence(first / REEVE_SECOND, step / REEVE_SECOND, steps), "counters",
                     counters);
}

void reeve_traffic_expire(reeve_db *db, reeve_time before, reeve_time now)
{
    const reeve_db_value *values =
        REEVE_DB_VALUES(REEVE_DB_INTEGER(now - SHORT_STEPS_SPAN), REEVE_DB_INTEGER(REEVE_MINUTE),
                        REEVE_DB_INTEGER(before));
    reeve_db_run(db,
                 "INSERT INTO traffic SELECT time - time % ?2, counter, count FROM traffic"
                 " WHERE time < ?1 AND time % ?2 != 0"
                 " ON CONFLICT DO UPDATE SET count = count + excluded.count",
                 values);
    reeve_db_run(db, "DELETE FROM traffic WHERE time < ?3 OR (time < ?1 AND time % ?2 != 0)",
                 values);
}

/* Finds stored outcomes. */
#include "store/outcome_json.h"
#include "store/outcome_row.h"
#include "system/json.h"

static reeve_db_value text_or_null(const char *text)
{
    return text && *text ? (reeve_db_value)REEVE_DB_TEXT(text) : (reeve_db_value){0};
}

/* It scans the table, which is bounded: an index on visitors' keys would slow every write. */
#define MATCHING_ROWS                                                            \
    "SELECT * FROM outcomes NOT INDEXED WHERE address BETWEEN ?1 AND ?2"         \
    " AND (?3 < 0 OR visit & 0xffffffff = ?3) AND (?4 IS NULL OR site = ?4)"     \
    " AND (?5 IS NULL OR policy = ?5) AND (?6 IS NULL OR verdict = ?6)"          \
    " AND (?7 IS NULL OR agent LIKE ?7 ESCAPE '\\' OR path LIKE ?7 ESCAPE '\\')" \
    " AND time BETWEEN ?8 AND ?9 AND (?10 < 0 OR shelf = ?10) AND ?11 IN (0, kind_id)"

static void each_row(reeve_db *db, const reeve_outcome_filter *filter,
                     void (*take)(sqlite3_stmt *row, void *user), void *user)
{
    const reeve_network *network = filter->network ? filter->network : &(reeve_network){0};
    reeve_address last = reeve_outcomes_last_address(network);
    char pattern[2 * sizeof((reeve_context *)0)->agent + 4] = "";
    size_t length = 0;
    for (const char *byte = filter->text; byte && *byte && length + 4 < sizeof pattern; byte++) {
        pattern[0] = '%';
        length = REEVE_MAX(length, 1);
        if (strchr("%_\\", *byte)) {
            pattern[length++] = '\\';
        }
        pattern[length++] = *byte;
        pattern[length] = '%';
    }
    const reeve_db_value values[] = {
        REEVE_DB_BLOB(&network->address, sizeof last),
        REEVE_DB_BLOB(&last, sizeof last),
        REEVE_DB_INTEGER(filter->visit ? (int64_t)*filter->visit : -1),
        text_or_null(filter->site),
        text_or_null(filter->policy),
        text_or_null(filter->verdict),
        text_or_null(pattern),
        REEVE_DB_INTEGER(filter->since),
        REEVE_DB_INTEGER(filter->until ? filter->until : INT64_MAX),
        REEVE_DB_INTEGER(filter->writing ? REEVE_SHELF_WRITING : -1),
        REEVE_DB_INTEGER(filter->kind_id),
        REEVE_DB_INTEGER(filter->limit),
    };
    const char *sql = filter->limit ? "SELECT * FROM (" MATCHING_ROWS
                                      " ORDER BY id DESC LIMIT ?12) ORDER BY time, id"
                                    : MATCHING_ROWS " ORDER BY id";
    for (sqlite3_stmt *row = reeve_db_query(db, sql, values); reeve_db_row(db, row);) {
        take(row, user);
    }
}

typedef struct {
    const reeve_settings *settings;
    void (*take)(const reeve_outcome *outcome, void *user);
    void *user;
} reader;

static void take_outcome(sqlite3_stmt *row, void *user)
{
    const reader *self = user;
    reeve_outcome outcome = reeve_outcome_row_read(row, self->settings);
    self->take(&outcome, self->user);
}

void reeve_outcomes_each(reeve_db *db, const reeve_outcome_filter *filter,
                         const reeve_settings *settings,
                         void (*take)(const reeve_outcome *outcome, void *user), void *user)
{
    each_row(db, filter, take_outcome, &(reader){settings, take, user});
}

/* For readers that take a policy's name from the row. */
static const reeve_settings unknown;

void reeve_outcomes_each_latest(reeve_db *db, const char *site, size_t per_shelf,
                                reeve_latest_taker *take, void *user)
{
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        sqlite3_stmt *row = reeve_db_query(
            db,
            "SELECT * FROM outcomes WHERE shelf = ? AND ? IN ('', site) ORDER BY id DESC LIMIT ?",
            REEVE_DB_VALUES(REEVE_DB_INTEGER(shelf), REEVE_DB_TEXT(site),
                            REEVE_DB_INTEGER(per_shelf)));
        while (reeve_db_row(db, row)) {
            reeve_outcome outcome = reeve_outcome_row_read(row, &unknown);
            take(&outcome, reeve_outcome_row_policy(row), user);
        }
    }
}

static void take_json(sqlite3_stmt *row, void *list)
{
    reeve_outcome outcome = reeve_outcome_row_read(row, &unknown);
    json_t *object = reeve_outcome_json(&outcome, &unknown);
    json_object_set_new(object, "policy", reeve_json_span(reeve_outcome_row_policy(row)));
    json_object_set_new(object, "applied", reeve_json_span(reeve_outcome_row_applied(row)));
    json_array_insert_new(list, 0, object);
}

json_t *reeve_outcomes_json(reeve_db *db, const reeve_outcome_filter *filter)
{
    json_t *list = json_array();
    each_row(db, filter, take_json, list);
    return list;
}

static void increase(json_t *object, const char *key, int amount)
{
    json_integer_set(json_object_get(object, key), reeve_json_get_integer(object, key) + amount);
}

/* GROUP BY would sort every row, which takes five times as long. */
json_t *reeve_outcomes_sites(reeve_db *db)
{
    json_t *sites = json_array();
    json_t *by_name = json_object();
    sqlite3_stmt *row = reeve_db_query(
        db, "SELECT site, policy != 'pass', verdict = 'unwanted' FROM outcomes", NULL);
    while (reeve_db_row(db, row)) {
        reeve_span name = reeve_db_bytes(row, 0);
        json_t *site = json_object_getn(by_name, name.data, name.length);
        if (!site) {
            site = json_pack("{so si si si}", "site", reeve_json_span(name), "outcomes", 0,
                             "restricted", 0, "unwanted", 0);
            json_object_setn_nocheck(by_name, name.data, name.length, site);
            json_array_append_new(sites, site);
        }
        increase(site, "outcomes", 1);
        increase(site, "restricted", sqlite3_column_int(row, 1));
        increase(site, "unwanted", sqlite3_column_int(row, 2));
    }
    json_decref(by_name);
    return sites;
}

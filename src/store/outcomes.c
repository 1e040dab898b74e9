#include "store/outcomes.h"

#include "filter/traits.h"
#include "store/json.h"
#include "store/outcome_json.h"

/* The columns of the table, in its order. */
enum {
    ID,
    SHELF,
    TIME,
    VISIT,
    RECORD,
    ADDRESS,
    SITE,
    METHOD,
    PATH,
    AGENT,
    KIND,
    STANDING,
    PROGRESS,
    REFERRER,
    SHAPE,
    LANGUAGE,
    FIT,
    HAS_COOKIES,
    HAS_CREDENTIALS,
    HAS_QUERY,
    SENSITIVE,
    FORWARDED,
    POLICY,
    APPLIED,
    REASON,
    VERDICT,
    UNWANTED,
    SIGNS,
    KIND_ID,
    COLUMNS
};

/* The name of a column's value; NULL past the last. */
static const char *name_of(int column, unsigned value, const reeve_settings *settings)
{
    static const char *const progress[] = {"none", "page", "assets", "misses", "habit"};
    static const char *const referrers[] = {"none", "own", "foreign"};
    _Static_assert(REEVE_COUNT(progress) == REEVE_PROGRESS_STEPS, "each step has a name");
    _Static_assert(REEVE_COUNT(referrers) == REEVE_REFERRER_KINDS, "each referrer has a name");
    switch (column) {
    case KIND:
        return value < REEVE_KINDS ? reeve_kind_name(value) : NULL;
    case STANDING:
        return value < REEVE_STANDINGS ? reeve_standing_name(value) : NULL;
    case PROGRESS:
        return value < REEVE_PROGRESS_STEPS ? progress[value] : NULL;
    case REFERRER:
        return value < REEVE_REFERRER_KINDS ? referrers[value] : NULL;
    case REASON:
        return value < REEVE_REASONS ? reeve_reason_name(value) : NULL;
    case VERDICT:
        return value <= REEVE_VERDICT_UNWANTED ? reeve_verdict_name(value) : NULL;
    default:
        return value < REEVE_POLICIES_MAX ? reeve_settings_policy_name(settings, value) : NULL;
    }
}

/* A name that this release does not know reads as the column's first value. */
static uint8_t value_of(sqlite3_stmt *row, int column, const reeve_settings *settings)
{
    const char *name;
    for (uint8_t value = 0; (name = name_of(column, value, settings)); value++) {
        if (reeve_span_equals(reeve_db_bytes(row, column), reeve_span_of(name))) {
            return value;
        }
    }
    return 0;
}

reeve_shelf reeve_outcome_shelf(const reeve_outcome *outcome)
{
    if (outcome->report.tally.counts[REEVE_SIGN_WRITES] > 0) {
        return REEVE_SHELF_WRITING;
    }
    if (outcome->report.policy == REEVE_POLICY_PASS) {
        return REEVE_SHELF_PASSED;
    }
    return outcome->verdict == REEVE_VERDICT_UNWANTED ? REEVE_SHELF_HELD_OFF : REEVE_SHELF_BOTHERED;
}

void reeve_outcomes_add(reeve_db *db, const reeve_outcome *outcome, const reeve_settings *settings)
{
    const reeve_report *report = &outcome->report;
    const reeve_context *context = &report->context;
    char signs[REEVE_SIGNS * 48];
    json_t *counts = reeve_tally_json(&report->tally);
    signs[json_dumpb(counts, signs, sizeof signs - 1, JSON_COMPACT)] = '\0';
    json_decref(counts);
    const reeve_db_value values[COLUMNS] = {
        [SHELF] = REEVE_DB_INTEGER(reeve_outcome_shelf(outcome)),
        [TIME] = REEVE_DB_INTEGER(report->time),
        [VISIT] = REEVE_DB_INTEGER(report->visit),
        [RECORD] = REEVE_DB_INTEGER(report->record),
        [ADDRESS] = REEVE_DB_BLOB(&context->address, sizeof context->address),
        [SITE] = REEVE_DB_TEXT(context->site),
        [METHOD] = REEVE_DB_TEXT(context->method),
        [PATH] = REEVE_DB_TEXT(context->path),
        [AGENT] = REEVE_DB_TEXT(context->agent),
        [KIND] = REEVE_DB_TEXT(name_of(KIND, context->kind, settings)),
        [STANDING] = REEVE_DB_TEXT(name_of(STANDING, context->standing, settings)),
        [PROGRESS] = REEVE_DB_TEXT(name_of(PROGRESS, context->progress, settings)),
        [REFERRER] = REEVE_DB_TEXT(name_of(REFERRER, context->referrer, settings)),
        [SHAPE] = REEVE_DB_INTEGER(context->shape),
        [LANGUAGE] = REEVE_DB_INTEGER(context->language),
        [FIT] = REEVE_DB_INTEGER(context->fit),
        [HAS_COOKIES] = REEVE_DB_INTEGER(context->has_cookies),
        [HAS_CREDENTIALS] = REEVE_DB_INTEGER(context->has_credentials),
        [HAS_QUERY] = REEVE_DB_INTEGER(context->has_query),
        [SENSITIVE] = REEVE_DB_INTEGER(context->sensitive),
        [FORWARDED] = REEVE_DB_INTEGER(context->forwarded),
        [POLICY] = REEVE_DB_TEXT(name_of(POLICY, report->policy, settings)),
        [APPLIED] = REEVE_DB_TEXT(name_of(APPLIED, report->applied, settings)),
        [REASON] = REEVE_DB_TEXT(name_of(REASON, report->reason, settings)),
        [VERDICT] = REEVE_DB_TEXT(name_of(VERDICT, outcome->verdict, settings)),
        [UNWANTED] = REEVE_DB_REAL(outcome->unwanted),
        [SIGNS] = REEVE_DB_TEXT(signs),
        [KIND_ID] = REEVE_DB_INTEGER(reeve_context_kind_id(context)),
    };
    reeve_db_run(
        db,
        "INSERT INTO outcomes VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
        values);
}

void reeve_outcomes_trim(reeve_db *db, reeve_shelf shelf)
{
    reeve_db_run(db,
                 "DELETE FROM outcomes WHERE shelf = ?1 AND id <="
                 " (SELECT id FROM outcomes WHERE shelf = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(shelf), REEVE_DB_INTEGER(REEVE_SHELF_ROWS_MAX)));
}

int64_t reeve_outcomes_expire(reeve_db *db, reeve_time before)
{
    return reeve_db_run(db, "DELETE FROM outcomes WHERE time < ?",
                        REEVE_DB_VALUES(REEVE_DB_INTEGER(before)));
}

static reeve_address last_address(const reeve_network *network)
{
    reeve_address last = network->address;
    for (unsigned bit = network->bits; bit < 8 * sizeof last; bit++) {
        last.bytes[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
    }
    return last;
}

int64_t reeve_outcomes_forget(reeve_db *db, const reeve_network *network, const char *site)
{
    reeve_address last = last_address(network);
    return reeve_db_run(db,
                        "DELETE FROM outcomes WHERE address BETWEEN ? AND ? AND ? IN ('', site)",
                        REEVE_DB_VALUES(REEVE_DB_BLOB(&network->address, sizeof last),
                                        REEVE_DB_BLOB(&last, sizeof last), REEVE_DB_TEXT(site)));
}

static void read_context(sqlite3_stmt *row, reeve_context *context)
{
    reeve_span address = reeve_db_bytes(row, ADDRESS);
    memcpy(&context->address, address.data, REEVE_MIN(address.length, sizeof context->address));
    reeve_span_copy(reeve_db_bytes(row, SITE), context->site, sizeof context->site);
    reeve_span_copy(reeve_db_bytes(row, METHOD), context->method, sizeof context->method);
    reeve_span_copy(reeve_db_bytes(row, PATH), context->path, sizeof context->path);
    reeve_span_copy(reeve_db_bytes(row, AGENT), context->agent, sizeof context->agent);
    context->kind = value_of(row, KIND, NULL);
    context->standing = value_of(row, STANDING, NULL);
    context->progress = value_of(row, PROGRESS, NULL);
    context->referrer = value_of(row, REFERRER, NULL);
    context->shape = (uint32_t)sqlite3_column_int64(row, SHAPE);
    context->language = (uint32_t)sqlite3_column_int64(row, LANGUAGE);
    context->fit = (uint8_t)sqlite3_column_int(row, FIT);
    context->has_cookies = sqlite3_column_int(row, HAS_COOKIES) != 0;
    context->has_credentials = sqlite3_column_int(row, HAS_CREDENTIALS) != 0;
    context->has_query = sqlite3_column_int(row, HAS_QUERY) != 0;
    context->sensitive = sqlite3_column_int(row, SENSITIVE) != 0;
    context->forwarded = sqlite3_column_int(row, FORWARDED) != 0;
}

static reeve_outcome read_outcome(sqlite3_stmt *row, const reeve_settings *settings)
{
    reeve_outcome outcome = {
        .report = {.visit = (uint64_t)sqlite3_column_int64(row, VISIT),
                   .record = (uint64_t)sqlite3_column_int64(row, RECORD),
                   .time = sqlite3_column_int64(row, TIME),
                   .policy = value_of(row, POLICY, settings),
                   .applied = value_of(row, APPLIED, settings),
                   .reason = value_of(row, REASON, settings)},
        .verdict = value_of(row, VERDICT, settings),
        .unwanted = (float)sqlite3_column_double(row, UNWANTED),
    };
    read_context(row, &outcome.report.context);
    reeve_span text = reeve_db_bytes(row, SIGNS);
    json_t *signs = json_loadb(text.data, text.length, 0, NULL);
    for (reeve_sign sign = 0; sign < REEVE_SIGNS; sign++) {
        outcome.report.tally.counts[sign] =
            (uint32_t)json_integer_value(json_object_get(signs, reeve_sign_name(sign)));
    }
    json_decref(signs);
    return outcome;
}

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
    reeve_address last = last_address(network);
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
    reeve_outcome outcome = read_outcome(row, self->settings);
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
            reeve_outcome outcome = read_outcome(row, &unknown);
            take(&outcome, reeve_db_bytes(row, POLICY), user);
        }
    }
}

static void take_json(sqlite3_stmt *row, void *list)
{
    reeve_outcome outcome = read_outcome(row, &unknown);
    json_t *object = reeve_outcome_json(&outcome, &unknown);
    /* The stored names hold even for a policy that has since left the config. */
    json_object_set_new(object, "policy", reeve_json_span(reeve_db_bytes(row, POLICY)));
    json_object_set_new(object, "applied", reeve_json_span(reeve_db_bytes(row, APPLIED)));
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

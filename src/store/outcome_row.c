#include "store/outcome_row.h"

#include "filter/traits.h"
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
    CREDENTIALS_COUNT,
    HAS_FETCHED_BEACON,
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
        [CREDENTIALS_COUNT] = REEVE_DB_INTEGER(context->credentials_count),
        [HAS_FETCHED_BEACON] = REEVE_DB_INTEGER(context->has_fetched_beacon),
    };
    reeve_db_run(db,
                 "INSERT INTO outcomes VALUES"
                 " (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                 values);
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
    context->credentials_count = sqlite3_column_int(row, CREDENTIALS_COUNT) != 0;
    context->has_fetched_beacon = sqlite3_column_int(row, HAS_FETCHED_BEACON) != 0;
}

reeve_outcome reeve_outcome_row_read(sqlite3_stmt *row, const reeve_settings *settings)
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

reeve_span reeve_outcome_row_policy(sqlite3_stmt *row)
{
    return reeve_db_bytes(row, POLICY);
}

reeve_span reeve_outcome_row_applied(sqlite3_stmt *row)
{
    return reeve_db_bytes(row, APPLIED);
}

/* Statements and transactions. */
#include "store/connection.h"
#include "system/json.h"

const char *reeve_db_cure(int code)
{
    switch (code) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "move it and its -wal file away, then restore a backup or start afresh";
    case SQLITE_BUSY:
        return "another process holds it, so try again";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return "run this as its owner or as root";
    default:
        return "check the disk and its free space";
    }
}

bool reeve_db_check(reeve_db *db, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !db->failed) {
        db->failed = true;
        /* A backup's step, for one, leaves no message on the connection. */
        const char *cause = sqlite3_errcode(db->connection) == code ? sqlite3_errmsg(db->connection)
                                                                    : sqlite3_errstr(code);
        reeve_error_set(&db->failure, "cannot use %s: %s; %s", db->path, cause,
                        reeve_db_cure(code));
    }
    return !db->failed;
}

void reeve_db_execute(reeve_db *db, const char *script)
{
    if (!db->failed) {
        reeve_db_check(db, sqlite3_exec(db->connection, script, NULL, NULL, NULL));
    }
}

static sqlite3_stmt *prepare(reeve_db *db, const char *sql)
{
    for (size_t i = 0; i < db->statement_count; i++) {
        if (db->statements[i].sql == sql) {
            sqlite3_reset(db->statements[i].statement);
            return db->statements[i].statement;
        }
    }
    sqlite3_stmt *statement = NULL;
    if (reeve_db_check(db, db->statement_count < REEVE_DB_STATEMENTS_MAX
                               ? sqlite3_prepare_v2(db->connection, sql, -1, &statement, NULL)
                               : SQLITE_MISUSE)) {
        db->statements[db->statement_count].sql = sql;
        db->statements[db->statement_count++].statement = statement;
    }
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const reeve_db_value *value)
{
    const char *data = value->bytes.data ? value->bytes.data : "";
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, data, value->bytes.length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, data, value->bytes.length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *reeve_db_query(reeve_db *db, const char *sql, const reeve_db_value *values)
{
    sqlite3_stmt *statement = db->failed ? NULL : prepare(db, sql);
    for (int i = 0; statement && values && i < sqlite3_bind_parameter_count(statement); i++) {
        reeve_db_check(db, bind_value(statement, i + 1, &values[i]));
    }
    return statement;
}

bool reeve_db_row(reeve_db *db, sqlite3_stmt *query)
{
    if (db->failed) {
        return false;
    }
    int code = sqlite3_step(query);
    return reeve_db_check(db, code) && code == SQLITE_ROW;
}

reeve_span reeve_db_bytes(sqlite3_stmt *query, int column)
{
    const char *data = sqlite3_column_blob(query, column);
    return (reeve_span){data ? data : "", (size_t)sqlite3_column_bytes(query, column)};
}

int64_t reeve_db_run(reeve_db *db, const char *sql, const reeve_db_value *values)
{
    sqlite3_stmt *query = reeve_db_query(db, sql, values);
    while (reeve_db_row(db, query)) {
    }
    return db->failed ? 0 : sqlite3_changes64(db->connection);
}

int64_t reeve_db_integer(reeve_db *db, const char *sql, const reeve_db_value *values)
{
    sqlite3_stmt *query = reeve_db_query(db, sql, values);
    int64_t value = reeve_db_row(db, query) ? sqlite3_column_int64(query, 0) : 0;
    reeve_db_check(db, sqlite3_reset(query));
    return value;
}

static json_t *column_json(sqlite3_stmt *query, int column)
{
    switch (sqlite3_column_type(query, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(query, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query, column));
    case SQLITE_NULL:
        return json_null();
    default:
        return reeve_json_span(reeve_db_bytes(query, column));
    }
}

json_t *reeve_db_json(reeve_db *db, const char *sql, const reeve_db_value *values)
{
    json_t *rows = json_array();
    for (sqlite3_stmt *query = reeve_db_query(db, sql, values); reeve_db_row(db, query);) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(query); i++) {
            json_object_set_new(row, sqlite3_column_name(query, i), column_json(query, i));
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

static const char *beginning(reeve_db_safety safety)
{
    return safety == REEVE_DB_DURABLE ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                                      : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE";
}

void reeve_db_begin(reeve_db *db, reeve_db_safety safety)
{
    reeve_db_execute(db, beginning(safety));
}

bool reeve_db_begin_if_free(reeve_db *db)
{
    sqlite3_busy_timeout(db->connection, 0);
    int code = sqlite3_exec(db->connection, beginning(REEVE_DB_QUICK), NULL, NULL, NULL);
    reeve_db_check(db, code == SQLITE_BUSY ? SQLITE_OK : code);
    sqlite3_busy_timeout(db->connection, db->patience);
    return code != SQLITE_BUSY;
}

bool reeve_db_finish(reeve_db *db, reeve_error *error)
{
    /* A query left half read would hold its snapshot, and the write-ahead log would grow. */
    for (size_t i = 0; i < db->statement_count; i++) {
        sqlite3_reset(db->statements[i].statement);
    }
    if (!sqlite3_get_autocommit(db->connection)) {
        reeve_db_execute(db, "COMMIT");
    }
    if (!db->failed) {
        return true;
    }
    sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL);
    db->failed = false;
    *error = db->failure;
    return false;
}

json_t *reeve_db_finish_with(reeve_db *db, json_t *result, reeve_error *error)
{
    if (reeve_db_finish(db, error)) {
        return result;
    }
    json_decref(result);
    return NULL;
}

bool reeve_db_is_idle(const reeve_db *db)
{
    return !db->failed && sqlite3_txn_state(db->connection, NULL) == SQLITE_TXN_NONE;
}

bool reeve_db_has_failed(const reeve_db *db)
{
    return db->failed;
}

void reeve_db_abandon(reeve_db *db, const reeve_error *reason)
{
    if (!db->failed) {
        db->failed = true;
        db->failure = *reason;
    }
}

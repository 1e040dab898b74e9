#include "store/db.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "store/json.h"
#include "store/memory.h"

enum {
    STATEMENTS_MAX = 128,
    BUSY_TIMEOUT_MS = 3000
};

struct reeve_db {
    sqlite3 *connection;
    char path[PATH_MAX + NAME_MAX];
    bool failed;
    reeve_error failure;
    size_t statement_count;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } statements[STATEMENTS_MAX];
};

/* Deleted addresses are overwritten, and a file of another user runs nothing in root's process. */
static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;"
                               "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
                               "PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF";

static const char *cure_for(int code)
{
    switch (code) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "restore it from a backup, or move it away to start afresh";
    case SQLITE_BUSY:
        return "another process holds it, so try again";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return "run this as its owner or as root";
    default:
        return "check the disk and its free space";
    }
}

static bool check(reeve_db *db, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !db->failed) {
        db->failed = true;
        reeve_error_set(&db->failure, "cannot use %s: %s; %s", db->path,
                        sqlite3_errmsg(db->connection), cure_for(code));
    }
    return !db->failed;
}

static void execute(reeve_db *db, const char *script)
{
    if (!db->failed) {
        check(db, sqlite3_exec(db->connection, script, NULL, NULL, NULL));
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
    if (check(db, db->statement_count < STATEMENTS_MAX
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
        check(db, bind_value(statement, i + 1, &values[i]));
    }
    return statement;
}

bool reeve_db_row(reeve_db *db, sqlite3_stmt *query)
{
    if (db->failed) {
        return false;
    }
    int code = sqlite3_step(query);
    return check(db, code) && code == SQLITE_ROW;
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
    check(db, sqlite3_reset(query));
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

void reeve_db_begin(reeve_db *db, reeve_db_safety safety)
{
    execute(db, safety == REEVE_DB_DURABLE ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                                           : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE");
}

bool reeve_db_finish(reeve_db *db, reeve_error *error)
{
    /* A query left half read would hold its snapshot, and the write-ahead log would grow. */
    for (size_t i = 0; i < db->statement_count; i++) {
        sqlite3_reset(db->statements[i].statement);
    }
    if (!sqlite3_get_autocommit(db->connection)) {
        execute(db, "COMMIT");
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

void reeve_db_copy(reeve_db *from, reeve_db *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to->connection, "main", from->connection, "main");
    check(to, backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR);
    check(to, sqlite3_backup_finish(backup));
}

void reeve_db_scrub(reeve_db *db)
{
    /* With a reader in the way it is left for the next time, rather than waited for. */
    sqlite3_busy_timeout(db->connection, 0);
    sqlite3_wal_checkpoint_v2(db->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
}

static void iso_time(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    char text[REEVE_TIME_TEXT_SIZE];
    if (count == 1 && sqlite3_value_int64(arguments[0]) != 0) {
        reeve_clock_format(sqlite3_value_int64(arguments[0]), text);
        sqlite3_result_text(call, text, -1, SQLITE_TRANSIENT);
    }
}

static bool migrate(reeve_db *db, const char *const *migrations, reeve_error *error)
{
    static const char read_version[] = "PRAGMA user_version";
    int64_t newest = 0;
    while (migrations[newest]) {
        newest++;
    }
    int64_t version = reeve_db_integer(db, read_version, NULL);
    if (version < 0 || version > newest) {
        sqlite3_db_config(db->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        return REEVE_FAIL(error,
                          "%s has schema version %lld, but this release knows only up to %lld; "
                          "run the newer release that wrote it, or name another state folder",
                          db->path, (long long)version, (long long)newest);
    }
    execute(db, settings);
    if (version < newest) {
        reeve_db_begin(db, REEVE_DB_DURABLE);
        /* Read again, since another process may have migrated before we had the lock. */
        for (version = reeve_db_integer(db, read_version, NULL); version < newest; version++) {
            char write_version[64];
            snprintf(write_version, sizeof write_version, "PRAGMA user_version = %lld",
                     (long long)version + 1);
            execute(db, migrations[version]);
            execute(db, write_version);
        }
    }
    /* This read opens the write-ahead log, which may be out of reach once root is given up. */
    reeve_db_integer(db, read_version, NULL);
    return reeve_db_finish(db, error);
}

/*
 * SQLite gives its side files the owner and mode of the main one. An existing file is never opened
 * here, since closing it would drop the locks of this process's other connections.
 */
static bool find_or_create(const char *path, const reeve_account *creator)
{
    int file = creator ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file < 0) {
        return (!creator || errno == EEXIST) && access(path, R_OK | W_OK) == 0;
    }
    bool given = geteuid() != 0 || fchown(file, creator->user, creator->group) == 0;
    return close(file) == 0 && given;
}

static bool connect_to(reeve_db *db, const reeve_db_options *options, reeve_error *error)
{
    /* The folder may be reached by a link, but the file must not be one. */
    char folder[PATH_MAX];
    bool found = realpath(options->folder, folder) != NULL;
    snprintf(db->path, sizeof db->path, "%s/%s", found ? folder : options->folder, options->name);
    if (!found || !find_or_create(db->path, options->creator)) {
        return REEVE_FAIL(error, "cannot open %s: %s; %s", db->path, strerror(errno),
                          errno == EACCES ? cure_for(SQLITE_CANTOPEN)
                                          : "give --state the folder that Portreeve runs with");
    }
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX;
    if (!check(db, sqlite3_open_v2(db->path, &db->connection, flags, NULL))) {
        *error = db->failure;
        return false;
    }
    sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
    sqlite3_db_config(db->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_create_function(db->connection, "iso_time", 1, SQLITE_UTF8, NULL, iso_time, NULL, NULL);
    return true;
}

reeve_db *reeve_db_open(const reeve_db_options *options, reeve_error *error)
{
    reeve_db *db = reeve_allocate(sizeof *db);
    if (!connect_to(db, options, error) || !migrate(db, options->migrations, error)) {
        reeve_db_close(db);
        return NULL;
    }
    return db;
}

void reeve_db_close(reeve_db *db)
{
    if (!db) {
        return;
    }
    for (size_t i = 0; i < db->statement_count; i++) {
        sqlite3_finalize(db->statements[i].statement);
    }
    sqlite3_close(db->connection);
    free(db);
}

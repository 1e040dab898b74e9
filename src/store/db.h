/*
 * A SQLite file with a schema version. A failed statement marks the connection, and later ones do
 * nothing until reeve_db_finish reports it, so that callers check once for a run of statements.
 */
#pragma once

#include <jansson.h>
#include <sqlite3.h>
#include <stdint.h>

#include "base/time.h"
#include "system/account.h"

typedef struct reeve_db reeve_db;

typedef struct {
    const char *folder, *name;
    /* Entry n turns schema version n into n + 1. Ends with NULL. A newer file is left untouched. */
    const char *const *migrations;
    /* Creates a missing file, private to this account; NULL if it must exist. */
    const reeve_account *creator;
} reeve_db_options;

/* Root may open another user's file, and keep using it after giving up root. NULL on failure. */
reeve_db *reeve_db_open(const reeve_db_options *options, reeve_error *error);
void reeve_db_close(reeve_db *db);

/* How long a write waits for another process's lock; 3 s at first. `db` may be NULL. */
void reeve_db_set_patience(reeve_db *db, reeve_time patience);

/* The file's name within its folder. */
const char *reeve_db_name(const reeve_db *db);

/* For a file that was deleted, which the connection still reads: writes it anew and moves to it. */
REEVE_MUST_CHECK bool reeve_db_write_again(reeve_db *db, const char *folder,
                                           const reeve_account *creator, reeve_error *error);

/*
 * Empties the write-ahead log, which may hold rows that were deleted. Not within a transaction.
 * It does not wait: false if another process is in the way.
 */
bool reeve_db_scrub(reeve_db *db);

/* A parameter. Texts and blobs must outlive the statement's run; a zeroed value is NULL. */
typedef struct {
    int type;
    int64_t integer;
    double real;
    reeve_span bytes;
} reeve_db_value;

#define REEVE_DB_INTEGER(value)                             \
    {                                                       \
        .type = SQLITE_INTEGER, .integer = (int64_t)(value) \
    }
#define REEVE_DB_REAL(value)                  \
    {                                         \
        .type = SQLITE_FLOAT, .real = (value) \
    }
#define REEVE_DB_TEXT(text)                               \
    {                                                     \
        .type = SQLITE_TEXT, .bytes = reeve_span_of(text) \
    }
#define REEVE_DB_BLOB(data, size)                                     \
    {                                                                 \
        .type = SQLITE_BLOB, .bytes = {(const char *)(data), (size) } \
    }

/* The parameters of a call below, in the statement's order. NULL will do for none. */
#define REEVE_DB_VALUES(...) ((const reeve_db_value[]){__VA_ARGS__})

/*
 * Statements are cached by the address of `sql`, which must therefore be a constant. They may call
 * iso_time(), which turns a reeve_time into text, and 0 into NULL.
 */
sqlite3_stmt *reeve_db_query(reeve_db *db, const char *sql, const reeve_db_value *values);

/* Steps to the next row of a query, which may be NULL after a failure. */
bool reeve_db_row(reeve_db *db, sqlite3_stmt *query);

/* A text or blob of the current row. */
reeve_span reeve_db_bytes(sqlite3_stmt *query, int column);

/* Runs a statement to its end, and returns how many rows it changed. */
int64_t reeve_db_run(reeve_db *db, const char *sql, const reeve_db_value *values);

/* The first column of the first row; 0 if there is none. */
int64_t reeve_db_integer(reeve_db *db, const char *sql, const reeve_db_value *values);

/* An array with an object for each row, keyed by column name, its texts made printable. */
json_t *reeve_db_json(reeve_db *db, const char *sql, const reeve_db_value *values);

typedef enum {
    REEVE_DB_QUICK,  /* survives kill -9 */
    REEVE_DB_DURABLE /* survives a power cut too, at the price of a sync */
} reeve_db_safety;

void reeve_db_begin(reeve_db *db, reeve_db_safety safety);

/* Begins a quick transaction, unless that would mean waiting for another process's lock. */
REEVE_MUST_CHECK bool reeve_db_begin_if_free(reeve_db *db);

/*
 * Ends a run of statements, reads included: commits if all went well, and otherwise rolls back and
 * reports the first failure.
 */
REEVE_MUST_CHECK bool reeve_db_finish(reeve_db *db, reeve_error *error);

/* As reeve_db_finish, for reads that built `result`: returns that, or frees it and returns NULL. */
json_t *reeve_db_finish_with(reeve_db *db, json_t *result, reeve_error *error);

/* Whether no run of statements is under way, so that the caller may make one of its own. */
bool reeve_db_is_idle(const reeve_db *db);

/* For a caller about to act on what it has read, within a transaction. */
bool reeve_db_has_failed(const reeve_db *db);

/* Fails the run for a reason of the caller's, unless it has failed already. */
void reeve_db_abandon(reeve_db *db, const reeve_error *reason);

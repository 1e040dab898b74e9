/* The inside of a reeve_db, shared by db.c and db_file.c alone. */
#pragma once

#include <limits.h>

#include "store/db.h"

enum {
    REEVE_DB_STATEMENTS_MAX = 128
};

struct reeve_db {
    sqlite3 *connection;
    char path[PATH_MAX + NAME_MAX];
    const char *const *migrations;
    int patience; /* milliseconds */
    bool failed;
    reeve_error failure;
    size_t statement_count;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } statements[REEVE_DB_STATEMENTS_MAX];
};

/* Notes the result of a call to SQLite. False once any has failed. */
bool reeve_db_check(reeve_db *db, int code);

void reeve_db_execute(reeve_db *db, const char *script);

/* What the operator can do about a result code. */
const char *reeve_db_cure(int code);

#include "store/state.h"

#include <sodium.h>

/* Times are milliseconds since the epoch. A released entry never changes: add another. */
static const char *const migrations[] = {
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL);"
    "CREATE TABLE snapshot (chunk INTEGER PRIMARY KEY, size INTEGER NOT NULL, head BLOB NOT NULL);"
    "CREATE TABLE outcomes (id INTEGER PRIMARY KEY AUTOINCREMENT, shelf INTEGER NOT NULL,"
    " time INTEGER NOT NULL,"
    " visit INTEGER, record INTEGER, address BLOB, site TEXT, method TEXT, path TEXT, agent TEXT,"
    " kind TEXT, standing TEXT, progress TEXT, referrer TEXT, shape INTEGER, language INTEGER,"
    " fit INTEGER, has_cookies INTEGER, has_credentials INTEGER, has_query INTEGER,"
    " sensitive INTEGER, forwarded INTEGER, policy TEXT, applied TEXT, reason TEXT, verdict TEXT,"
    " unwanted REAL, signs TEXT, kind_id INTEGER, credentials_count INTEGER,"
    " has_fetched_beacon INTEGER);"
    "CREATE INDEX outcomes_by_shelf ON outcomes (shelf);"
    "CREATE TABLE overrides (subject TEXT, site TEXT, effect TEXT NOT NULL, time INTEGER NOT NULL,"
    " expires INTEGER NOT NULL, PRIMARY KEY (subject, site));"
    "CREATE TABLE modes (site TEXT PRIMARY KEY, mode TEXT NOT NULL, time INTEGER NOT NULL);"
    "CREATE TABLE actions (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL,"
    " actor TEXT, action TEXT, subject TEXT, site TEXT, expires INTEGER);"
    "CREATE TABLE shared_orders (slot TEXT PRIMARY KEY, time INTEGER NOT NULL, action TEXT,"
    " subject TEXT, site TEXT, expires INTEGER);"
    "CREATE TABLE traffic (time INTEGER, counter TEXT, count INTEGER NOT NULL,"
    " PRIMARY KEY (time, counter)) WITHOUT ROWID;",

    "CREATE TABLE backlog (channel TEXT, id INTEGER, message TEXT NOT NULL,"
    " PRIMARY KEY (channel, id));",
    NULL,
};

reeve_db *reeve_state_open(const char *folder, const reeve_account *creator, reeve_error *error)
{
    return reeve_db_open(&(reeve_db_options){folder, REEVE_STATE_STORE, migrations, creator},
                         error);
}

bool reeve_state_key(reeve_db *db, const char *name, void *key, size_t size, reeve_error *error)
{
    sqlite3_stmt *query =
        reeve_db_query(db, "SELECT value FROM facts WHERE name = ? AND length(value) = ?",
                       REEVE_DB_VALUES(REEVE_DB_TEXT(name), REEVE_DB_INTEGER(size)));
    if (reeve_db_row(db, query)) {
        memcpy(key, reeve_db_bytes(query, 0).data, size);
    } else {
        randombytes_buf(key, size);
        reeve_db_begin(db, REEVE_DB_DURABLE);
        reeve_db_run(db, "REPLACE INTO facts VALUES (?, ?)",
                     REEVE_DB_VALUES(REEVE_DB_TEXT(name), REEVE_DB_BLOB(key, size)));
    }
    return reeve_db_finish(db, error);
}

bool reeve_state_admin_token(reeve_db *db, char token[REEVE_ADMIN_TOKEN_LENGTH + 1],
                             reeve_error *error)
{
    uint8_t key[REEVE_ADMIN_TOKEN_LENGTH / 2];
    bool read = reeve_state_key(db, "admin_token", key, sizeof key, error);
    sodium_bin2hex(token, REEVE_ADMIN_TOKEN_LENGTH + 1, key, sizeof key);
    return read;
}

void reeve_state_set_link(reeve_db *db, const char *folder, const reeve_link_name *name)
{
    reeve_db_run(db, "REPLACE INTO facts VALUES ('link', ?), ('link_name', ?)",
                 REEVE_DB_VALUES(REEVE_DB_TEXT(folder), REEVE_DB_TEXT(name->text)));
}

reeve_link_name reeve_state_link_name(reeve_db *db)
{
    reeve_link_name name = {""};
    sqlite3_stmt *row =
        reeve_db_query(db, "SELECT value FROM facts WHERE name = 'link_name'", NULL);
    while (reeve_db_row(db, row)) {
        reeve_span_copy(reeve_db_bytes(row, 0), name.text, sizeof name.text);
    }
    return name;
}

int reeve_state_open_link(reeve_db *db)
{
    sqlite3_stmt *row = reeve_db_query(db, "SELECT value FROM facts WHERE name = 'link'", NULL);
    return reeve_db_row(db, row) ? reeve_link_folder_open((const char *)sqlite3_column_text(row, 0))
                                 : -1;
}

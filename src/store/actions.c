#include "store/actions.h"

enum {
    ACTIONS_KEPT = 10000
};

void reeve_actions_add(reeve_db *db, const reeve_action_record *action)
{
    reeve_db_run(db, "INSERT INTO actions VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(action->time), REEVE_DB_TEXT(action->actor),
                                 REEVE_DB_TEXT(action->name), REEVE_DB_TEXT(action->subject),
                                 REEVE_DB_TEXT(action->site), REEVE_DB_INTEGER(action->expires)));
    reeve_db_run(db, "DELETE FROM actions WHERE id <= last_insert_rowid() - ?",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(ACTIONS_KEPT)));
}

json_t *reeve_actions_json(reeve_db *db, size_t limit)
{
    return reeve_db_json(db,
                         "SELECT iso_time(time) AS time, actor, action, subject, site,"
                         " iso_time(expires) AS expires FROM actions ORDER BY id DESC LIMIT ?",
                         REEVE_DB_VALUES(REEVE_DB_INTEGER(limit)));
}

int64_t reeve_actions_last(reeve_db *db)
{
    return reeve_db_integer(db, "SELECT seq FROM sqlite_sequence WHERE name = 'actions'", NULL);
}

void reeve_actions_each_forget(reeve_db *db, int64_t after, reeve_time since,
                               void (*take)(const reeve_network *, reeve_time, void *), void *user)
{
    sqlite3_stmt *row =
        reeve_db_query(db,
                       "SELECT subject, time FROM actions"
                       " WHERE id > ? AND time >= ? AND action = 'forget'",
                       REEVE_DB_VALUES(REEVE_DB_INTEGER(after), REEVE_DB_INTEGER(since)));
    while (reeve_db_row(db, row)) {
        reeve_network network;
        if (reeve_network_parse(reeve_db_bytes(row, 0), &network)) {
            take(&network, sqlite3_column_int64(row, 1), user);
        }
    }
}

int64_t reeve_actions_expire(reeve_db *db, reeve_time before)
{
    return reeve_db_run(db, "DELETE FROM actions WHERE time < ?",
                        REEVE_DB_VALUES(REEVE_DB_INTEGER(before)));
}

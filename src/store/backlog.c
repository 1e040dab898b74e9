#include "store/backlog.h"

#include <stdlib.h>

void reeve_backlog_load(reeve_backlog *backlog, reeve_db *db)
{
    sqlite3_stmt *row =
        reeve_db_query(db, "SELECT id, message FROM backlog WHERE channel = ? ORDER BY id",
                       REEVE_DB_VALUES(REEVE_DB_TEXT(backlog->channel)));
    while (reeve_db_row(db, row)) {
        reeve_span text = reeve_db_bytes(row, 1);
        json_t *message = json_loadb(text.data, text.length, 0, NULL);
        if (message) {
            backlog->last_id = sqlite3_column_int64(row, 0) - 1;
            reeve_backlog_add(backlog, message);
        }
        json_decref(message);
    }
    backlog->last_saved_id = backlog->last_id;
}

static int64_t id_at(const reeve_backlog *backlog, size_t index)
{
    return index < backlog->count ? backlog->entries[index].id : INT64_MAX;
}

void reeve_backlog_save(reeve_backlog *backlog, reeve_db *db)
{
    if (!backlog->is_unsaved || !reeve_db_is_idle(db) || !reeve_db_begin_if_free(db)) {
        return;
    }
    reeve_db_run(db, "DELETE FROM backlog WHERE channel = ? AND id != ? AND id < ?",
                 REEVE_DB_VALUES(REEVE_DB_TEXT(backlog->channel),
                                 REEVE_DB_INTEGER(id_at(backlog, 0)),
                                 REEVE_DB_INTEGER(id_at(backlog, 1))));
    for (size_t i = backlog->count; i-- > 0 && id_at(backlog, i) > backlog->last_saved_id;) {
        char *text = json_dumps(backlog->entries[i].message, JSON_COMPACT);
        reeve_db_run(db, "REPLACE INTO backlog VALUES (?, ?, ?)",
                     REEVE_DB_VALUES(REEVE_DB_TEXT(backlog->channel),
                                     REEVE_DB_INTEGER(id_at(backlog, i)),
                                     REEVE_DB_TEXT(text ? text : "")));
        free(text);
    }
    reeve_error ignored; /* the daemon's other writes report a store that fails */
    if (reeve_db_finish(db, &ignored)) {
        backlog->last_saved_id = backlog->last_id;
        backlog->is_unsaved = false;
    }
}

static void remove_at(reeve_backlog *backlog, size_t index)
{
    json_decref(backlog->entries[index].message);
    memmove(backlog->entries + index, backlog->entries + index + 1,
            (--backlog->count - index) * sizeof *backlog->entries);
    backlog->is_unsaved = true;
}

void reeve_backlog_add(reeve_backlog *backlog, json_t *message)
{
    if (backlog->count == REEVE_BACKLOG_SIZE) {
        remove_at(backlog, 1);
    }
    backlog->entries[backlog->count].id = ++backlog->last_id;
    backlog->entries[backlog->count++].message = json_incref(message);
    backlog->is_unsaved = true;
}

void reeve_backlog_remove_first(reeve_backlog *backlog)
{
    remove_at(backlog, 0);
}

void reeve_backlog_clear(reeve_backlog *backlog)
{
    while (backlog->count > 0) {
        remove_at(backlog, backlog->count - 1);
    }
}

#include "store/learnt.h"

#include <stdlib.h>

#include "store/outcome_row.h"

void reeve_learnt_save(reeve_snapshot *snapshot, reeve_db *db, reeve_trainer *trainer,
                       reeve_time now)
{
    reeve_snapshot_write(snapshot, db, reeve_trainer_save(trainer, now));
    reeve_db_run(db,
                 "REPLACE INTO facts SELECT 'last_saved_outcome', ifnull(max(id), 0) FROM outcomes",
                 NULL);
}

static int64_t last_saved_outcome(reeve_db *db)
{
    return reeve_db_integer(db, "SELECT value FROM facts WHERE name = 'last_saved_outcome'", NULL);
}

bool reeve_learnt_is_behind(reeve_db *db)
{
    return reeve_db_integer(db, "SELECT max(id) FROM outcomes", NULL) > last_saved_outcome(db);
}

reeve_loaded reeve_learnt_load(reeve_snapshot *snapshot, reeve_db *db, reeve_trainer *trainer,
                               const reeve_settings *settings, reeve_time now)
{
    size_t size;
    char *saved = reeve_snapshot_read(snapshot, db, &size);
    reeve_loaded loaded =
        saved ? reeve_trainer_load(trainer, (reeve_span){saved, size}) : REEVE_LOADED_ALL;
    free(saved);
    int64_t last_saved = last_saved_outcome(db);
    sqlite3_stmt *row = reeve_db_query(
        db, "SELECT * FROM outcomes WHERE id > ? ORDER BY id",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(loaded == REEVE_LOADED_ALL ? last_saved : 0)));
    while (reeve_db_row(db, row)) {
        reeve_outcome outcome = reeve_outcome_row_read(row, settings);
        if (sqlite3_column_int64(row, 0) > last_saved) {
            reeve_trainer_retrace(trainer, &outcome);
        } else {
            reeve_trainer_relearn(trainer, &outcome);
        }
    }
    reeve_trainer_resume(trainer, now);
    return loaded;
}

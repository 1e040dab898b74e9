/* What a node keeps of the fleet in its own store. */
#include "fleet/state.h"

bool reeve_fleet_finish(reeve_fleet *fleet)
{
    reeve_error error;
    return reeve_db_finish(fleet->host.home->db, &error) ||
           reeve_troubles_note(fleet->host.troubles, REEVE_TROUBLE_STORE, false, &error);
}

static int64_t load_number(reeve_db *db, const char *name)
{
    return reeve_db_integer(db, "SELECT value FROM facts WHERE name = ?",
                            REEVE_DB_VALUES(REEVE_DB_TEXT(name)));
}

void reeve_facts_load(reeve_fleet *fleet)
{
    reeve_db *db = fleet->host.home->db;
    /* The node that has seen traffic for longest has most to lose, so its secret prevails. */
    reeve_time first_traffic = reeve_db_integer(db, "SELECT min(time) FROM outcomes", NULL);
    fleet->first_traffic = first_traffic ? first_traffic : fleet->started;
    fleet->charter = reeve_charter_found(&fleet->host.secret, fleet->first_traffic, fleet->started);
    sqlite3_stmt *row =
        reeve_db_query(db, "SELECT value FROM facts WHERE name = 'charter' AND length(value) = ?",
                       REEVE_DB_VALUES(REEVE_DB_INTEGER(sizeof fleet->charter)));
    if (reeve_db_row(db, row)) {
        memcpy(&fleet->charter, reeve_db_bytes(row, 0).data, sizeof fleet->charter);
        fleet->is_founded = true;
    }
    /* Without Redis the balancer still spreads the traffic, so the last count stands. */
    int64_t nodes = load_number(db, "nodes");
    fleet->node_count = REEVE_MAX(nodes, 1);
    fleet->learning_since = load_number(db, "learning_since");
    fleet->in_touch_at = load_number(db, "in_touch_at");
    reeve_fleet_finish(fleet);
}

void reeve_facts_save(reeve_fleet *fleet)
{
    reeve_db *db = fleet->host.home->db;
    const reeve_charter *charter = &fleet->charter;
    fleet->is_unsaved = !reeve_db_begin_if_free(db);
    if (fleet->is_unsaved) {
        return;
    }
    fleet->saved_at = fleet->in_touch_at;
    reeve_db_run(db,
                 "REPLACE INTO facts VALUES ('charter', ?), ('secret', ?), ('nodes', ?),"
                 " ('learning_since', ?), ('in_touch_at', ?)",
                 REEVE_DB_VALUES(REEVE_DB_BLOB(charter, sizeof *charter),
                                 REEVE_DB_BLOB(&charter->secret, sizeof charter->secret),
                                 REEVE_DB_INTEGER(fleet->node_count),
                                 REEVE_DB_INTEGER(fleet->learning_since),
                                 REEVE_DB_INTEGER(fleet->in_touch_at)));
    reeve_fleet_finish(fleet);
}

#include "admin/token.h"

#include <sodium.h>

#include "store/state.h"

bool reeve_token_renew(reeve_db *db, reeve_error *error)
{
    uint8_t key[REEVE_ADMIN_TOKEN_LENGTH / 2];
    randombytes_buf(key, sizeof key);
    reeve_db_begin(db, REEVE_DB_DURABLE);
    reeve_db_run(db, "REPLACE INTO facts VALUES ('admin_token', ?)",
                 REEVE_DB_VALUES(REEVE_DB_BLOB(key, sizeof key)));
    return reeve_db_finish(db, error);
}

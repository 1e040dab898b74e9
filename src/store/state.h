/* The filter's store in the state folder: its schema, and the keys that outlive restarts. */
#pragma once

#include "store/db.h"
#include "system/link_folder.h"

#define REEVE_STATE_STORE "filter.db"
#define REEVE_STATE_LEDGER "patrol.db"

/* On each connection the daemon catches up with the store, and writes its status as JSON. */
#define REEVE_STATE_SOCKET "control.sock"

/* `creator` is as in reeve_db_options. */
reeve_db *reeve_state_open(const char *folder, const reeve_account *creator, reeve_error *error);

/* Reads the key of that name, which is drawn at random and stored when first asked for. */
REEVE_MUST_CHECK bool reeve_state_key(reeve_db *db, const char *name, void *key, size_t size,
                                      reeve_error *error);

enum {
    REEVE_ADMIN_TOKEN_LENGTH = 32
};

REEVE_MUST_CHECK bool
reeve_state_admin_token(reeve_db *db, char token[REEVE_ADMIN_TOKEN_LENGTH + 1], reeve_error *error);

/* Where the daemon last published, so that commands can reach nginx without it. */
void reeve_state_set_link(reeve_db *db, const char *folder, const reeve_link_name *name);

/* The name that a running nginx knows, should the folder have been removed since. */
reeve_link_name reeve_state_link_name(reeve_db *db);

/* The inner folder, opened; -1 if there is none. */
int reeve_state_open_link(reeve_db *db);

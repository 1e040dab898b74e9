/* Asks the daemon of a state folder for its status, which also makes it take up new orders. */
#pragma once

#include "store/db.h"

/* NULL, with the error saying why, if no daemon runs or it does not answer in time. */
json_t *reeve_client_status(const char *state_folder, reeve_error *error);

/* Whether a daemon listens, however busy it is. */
bool reeve_client_finds_daemon(const char *state_folder);

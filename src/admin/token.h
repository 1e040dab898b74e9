/* Replaces an admin token that has leaked. The listener follows the store. */
#pragma once

#include "store/db.h"

REEVE_MUST_CHECK bool reeve_token_renew(reeve_db *db, reeve_error *error);

/* The unprivileged user who owns the state and runs the daemon. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/span.h"

typedef struct {
    uid_t user;
    gid_t group;
} reeve_account;

/*
 * The caller's own account, unless the caller is root. Then it is the user called `name`, if that
 * is neither NULL nor empty; else the owner of `state_folder`, if not root; else "portreeve", if
 * there is such a user; else a number that no user or group has.
 */
REEVE_MUST_CHECK bool reeve_account_choose(const char *name, const char *state_folder,
                                           reeve_account *account, reeve_error *error);

/* Gives up root for good, and keeps the parent-death signal. Does nothing for other users. */
REEVE_MUST_CHECK bool reeve_account_become(const reeve_account *account, reeve_error *error);

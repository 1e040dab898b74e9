/*
 * Keeps the stores' files open, so that the supervisor can put them back if the state folder is
 * removed. The daemon may not be able to: the folders above it can be closed to its user.
 */
#pragma once

#include "daemon/claim.h"

enum {
    REEVE_RESCUED_STORES = 2
};

/* Starts zeroed. */
typedef struct {
    struct {
        bool is_held;
        int file, log;
    } stores[REEVE_RESCUED_STORES];
} reeve_rescue;

/* Takes hold of the stores that are now in the claimed folder. */
void reeve_rescue_hold(reeve_rescue *rescue, const reeve_claim *claim);

/* Whether that folder has since lost one of them. */
bool reeve_rescue_is_needed(const reeve_rescue *rescue, const reeve_claim *claim);

/* Claims whatever folder is at `path`, and writes the stores that it lacks. No daemon may run. */
REEVE_MUST_CHECK bool reeve_rescue_put_back(const reeve_rescue *rescue, reeve_claim *claim,
                                            const char *path, reeve_error *error);

void reeve_rescue_let_go(reeve_rescue *rescue);

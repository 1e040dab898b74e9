/*
 * What only one Portreeve can have: the state folder and the admin port. A supervisor takes the
 * claim once and forks each daemon with it, so that both stay taken across restarts.
 */
#pragma once

#include "config/config.h"
#include "store/state.h"

enum {
    REEVE_STATE_FOLDER_MODE = 0700
};

/* The descriptors close on exec. */
typedef struct {
    reeve_account account; /* who owns the files and runs the daemon */
    int lock;              /* the state folder itself */
    int admin;             /* listening */
    char admin_url[128];   /* such as "http://127.0.0.1:8081", with the port really bound */
    char admin_token[REEVE_ADMIN_TOKEN_LENGTH + 1];
} reeve_claim;

/* Creates and locks the state folder, checks its store, and binds the admin port. */
REEVE_MUST_CHECK bool reeve_claim_take(const reeve_config *config, reeve_claim *claim,
                                       reeve_error *error);
void reeve_claim_release(reeve_claim *claim);

/* Locks an open state folder, waiting up to `patience` for an earlier holder to finish. */
REEVE_MUST_CHECK bool reeve_claim_lock(int folder, const char *path, reeve_time patience,
                                       reeve_error *error);

/* Whatever folder is now at `path`, made if need be and locked unless it is `held`; else -1. */
int reeve_claim_folder(const reeve_claim *claim, int held, const char *path, reeve_error *error);

/* Moves the claim to that folder. */
REEVE_MUST_CHECK bool reeve_claim_renew(reeve_claim *claim, const char *path, reeve_error *error);

/* Takes over a link folder that nginx's master entered first, and that holds nothing else. */
void reeve_claim_link_from_nginx(const char *path, const reeve_account *owner);

/* Makes the state and link folders where they are missing, for a daemon that may not. */
void reeve_claim_make_folders(const reeve_claim *claim, const reeve_config *config);

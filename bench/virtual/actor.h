/* People, honest tools and abusers, each a script of steps in virtual time. */
#pragma once

#include "virtual/stage.h"

typedef enum {
    ERRAND_PAGES,
    ERRAND_API,
    ERRAND_PROBES,
    ERRAND_LOG_IN,
    ERRAND_GUESSES,
    ERRAND_FEED,
    ERRAND_CLONE
} virtual_errand;

/* What the client does besides asking. */
enum {
    ABLE_ASSETS = 1,
    ABLE_BEACON = 2,
    ABLE_SOLVE = 4,
    ABLE_WAIT = 8,
    ABLE_RESEND = 16,
    ABLE_RETRY = 32, /* comes back after Retry-After */
    ABLE_BROWSER = ABLE_ASSETS | ABLE_BEACON | ABLE_SOLVE | ABLE_WAIT | ABLE_RESEND | ABLE_RETRY
};

typedef enum {
    STEP_ASK,
    STEP_FOLLOW_UP,
    STEP_SOLVE,
    STEP_WAIT
} virtual_step;

typedef struct {
    virtual_client client;
    virtual_errand errand;
    unsigned abilities;
    unsigned asks_left;
    unsigned popular_pages; /* if not 0, it keeps to that many */
    reeve_time pause;       /* between asks, on average */
    unsigned group;         /* for the caller */

    reeve_time next;
    virtual_step step;
    reeve_time asking_since; /* 0 between asks */
    bool beacon_offered;
    unsigned asks_made;
    char target[48], token[REEVE_TOKEN_SIZE];

    /* What it met. */
    unsigned requests, reached, checks, refusals, failures;
    reeve_time longest_wait;
} virtual_actor;

/* Takes the actor's next step at the stage's time, and sets `next`. False once it is done. */
bool actor_act(virtual_actor *actor, virtual_stage *stage);

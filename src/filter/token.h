/* Signed tokens: the challenge in a check page, and the clearance in a cookie. */
#pragma once

#include "filter/keys.h"
#include "filter/seconds.h"

#define REEVE_CHALLENGE_LIFETIME REEVE_HOUR
#define REEVE_CLEARANCE_LIFETIME (7 * REEVE_DAY)
#define REEVE_CLEARANCE_COOKIE "portreeve"

enum {
    REEVE_CHALLENGE_BITS = 14,
    REEVE_WAIT_SECONDS = 5, /* the way without JavaScript */
    REEVE_TOKEN_SIZE = 80
};

typedef struct {
    uint64_t clearance; /* the visit that passing creates: however often it is redeemed, one */
    uint64_t visit;     /* the visit that met the check */
    uint64_t budget;    /* whose budget a pass draws on; 0 for none */
    uint32_t target;
    reeve_second issued;
    uint32_t bits;
    uint32_t under_block;
} reeve_challenge;

typedef struct {
    uint64_t visit;
    uint64_t issued;
} reeve_clearance;

/* A token is good for one site and one purpose. */
typedef struct {
    const reeve_key *key;
    uint64_t site;
    const reeve_key *also_accepted; /* NULL, or REEVE_OTHER_KEYS of them */
} reeve_signer;

void reeve_challenge_seal(reeve_signer signer, const reeve_challenge *challenge,
                          char token[REEVE_TOKEN_SIZE]);
REEVE_MUST_CHECK bool reeve_challenge_open(reeve_signer signer, reeve_span token, reeve_time now,
                                           reeve_challenge *challenge);

/* Whether SHA-256 of the token followed by the nonce starts with `bits` zero bits. */
REEVE_MUST_CHECK bool reeve_challenge_is_solved(reeve_span token, reeve_span nonce, uint32_t bits);

void reeve_clearance_seal(reeve_signer signer, const reeve_clearance *clearance,
                          char token[REEVE_TOKEN_SIZE]);
REEVE_MUST_CHECK bool reeve_clearance_open(reeve_signer signer, reeve_span token, reeve_time now,
                                           reeve_clearance *clearance);
bool reeve_clearance_is_current(const reeve_clearance *clearance, reeve_time now);

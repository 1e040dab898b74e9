/*
 * A client's own conduct: the only thing, besides the operator, that leads to a block. It is kept
 * in nginx, so it needs no daemon.
 */
#pragma once

#include "filter/model.h"

typedef enum {
    REEVE_STRAIN_PROBING,  /* in missing paths */
    REEVE_STRAIN_PACE,     /* in pages */
    REEVE_STRAIN_WRITING,  /* in forms */
    REEVE_STRAIN_CRAWLING, /* in pages over hours, for clients that are no browser */
    REEVE_STRAINS
} reeve_strain;

/* Wider scopes catch a client that changes its agent or headers, and tolerate more. */
typedef enum {
    REEVE_SCOPE_VISIT,
    REEVE_SCOPE_CLIENT, /* address and header shape */
    REEVE_SCOPE_ADDRESS,
    REEVE_SCOPES
} reeve_scope;

typedef struct {
    reeve_time updated;
    float levels[REEVE_STRAINS];
    reeve_second rising_since;
    reeve_second blocked_at;
    reeve_second pardoned;
    uint8_t offences;
    uint8_t knocks; /* during its latest block */
    uint8_t strain; /* of the latest offence */
} reeve_conduct;

typedef struct {
    const reeve_table *table;
    uint64_t keys[REEVE_SCOPES];
    const reeve_model *model; /* for the operator's pardons of the address */
    const reeve_address *address;
    bool lenient; /* blocks do not grow */
} reeve_conduct_scopes;

typedef struct {
    reeve_time left; /* 0 if not blocked */
    reeve_strain strain;
    reeve_second since;
    reeve_second onset; /* when the misconduct began */
} reeve_block;

/* The block in force in that scope. Asking is knocking, which keeps its level from falling. */
reeve_block reeve_conduct_knock(const reeve_conduct_scopes *scopes, reeve_scope scope,
                                reeve_time now);

/* Adds `amount`, which may be negative, in one scope. True if that earns a block. */
bool reeve_conduct_charge(const reeve_conduct_scopes *scopes, reeve_scope scope,
                          reeve_strain strain, float amount, reeve_time now);

/* Starts a visit close to its limits, for a clearance that was won under a block. */
void reeve_conduct_put_on_probation(const reeve_table *table, uint64_t key, reeve_time now);

reeve_reason reeve_strain_reason(reeve_strain strain);

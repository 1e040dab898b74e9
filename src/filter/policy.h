/* The policies, the reasons for applying them, and the id that tells a visitor both. */
#pragma once

#include "base/span.h"
#include "base/time.h"

typedef enum {
    REEVE_POLICY_PASS,
    REEVE_POLICY_SANDBOX,
    REEVE_POLICY_THROTTLE,
    REEVE_POLICY_CHECK,
    REEVE_POLICY_BLOCK,
    REEVE_POLICY_OWN, /* the first of the operator's own */
    REEVE_POLICIES_MAX = 8
} reeve_policy;

/* Decision ids carry these numbers, so new reasons go at the end. */
typedef enum {
    REEVE_REASON_CALM,
    REEVE_REASON_EXEMPT,
    REEVE_REASON_ALLOWED,
    REEVE_REASON_DENIED,
    REEVE_REASON_DIFFERS,
    REEVE_REASON_RESEMBLES,
    REEVE_REASON_SAMPLED,
    REEVE_REASON_CLEARED,
    REEVE_REASON_PROBING,
    REEVE_REASON_PACE,
    REEVE_REASON_WRITING,
    REEVE_REASON_SHARED_ADDRESS,
    REEVE_REASON_CRAWLER,
    REEVE_REASON_KIND_ALLOWED,
    REEVE_REASON_KIND_DENIED,
    REEVE_REASON_KIND_CHECKED,
    REEVE_REASONS
} reeve_reason;

/* "pass" and so on; "own" for any of the operator's, whose names are in the rules. */
const char *reeve_policy_name(reeve_policy policy);
const char *reeve_reason_name(reeve_reason reason);

/* Sentences for the operator: why the policy was applied, and what would change that. */
const char *reeve_reason_cause(reeve_reason reason);
const char *reeve_reason_remedy(reeve_reason reason);

typedef struct {
    reeve_time time; /* kept to the second */
    reeve_policy policy;
    reeve_reason reason;
    uint32_t visit; /* the low 32 bits of the visit's key */
} reeve_decision_id;

enum {
    REEVE_DECISION_ID_LENGTH = 20
};

void reeve_decision_id_format(const reeve_decision_id *id, char text[REEVE_DECISION_ID_LENGTH + 1]);

/* Takes either case, and fails on nearly every mistyped id. */
REEVE_MUST_CHECK bool reeve_decision_id_parse(reeve_span text, reeve_decision_id *id);

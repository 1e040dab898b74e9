/*
 * nginx's half of the filter: it decides each request from the model and the visit's own record,
 * and reports what it saw. One reeve_filter belongs to one thread; several share one memory.
 */
#pragma once

#include "filter/echo.h"
#include "filter/model.h"
#include "filter/request.h"
#include "filter/token.h"
#include "filter/visit.h"

#define REEVE_OWN_PATHS "/.portreeve/"
#define REEVE_BEACON_LINK "<" REEVE_OWN_PATHS "seen>; rel=preload; as=image"

enum {
    REEVE_MEMORY_MIN = 1 << 20,
    REEVE_MEMORY_DEFAULT = 16 << 20,
    REEVE_CLEARANCES_REMEMBERED = 256,
    REEVE_KIND_MATCHES_REMEMBERED = 1024
};

typedef struct {
    reeve_table visits, conducts, budgets, marks;
    reeve_model model;
    const reeve_learner *learner;
    reeve_random random;
    /* Hands a batch to the daemon without waiting; false if it was dropped. */
    bool (*deliver)(const reeve_batch *batch, void *user);
    void (*deliver_echoes)(const reeve_echo_batch *batch, void *user); /* may be NULL */
    void *user;
    bool has_news;
    reeve_batch batch;
    uint64_t *echoes_claimed;
    reeve_echo_batch echoes;
    reeve_shapes shapes;
    reeve_agents agents;
    /* Opened under this model's keys. A page's requests come together, and opening is slow. */
    struct reeve_opened_clearance {
        uint64_t token; /* its keyed hash */
        reeve_clearance clearance;
    } clearances[REEVE_CLEARANCES_REMEMBERED];
    struct reeve_kind_match {
        uint64_t visitor;            /* all that a rule can ask about it, hashed */
        const reeve_kind_rule *rule; /* in this model; NULL for none */
    } kind_matches[REEVE_KIND_MATCHES_REMEMBERED];
} reeve_filter;

typedef enum {
    REEVE_ACTION_PROCEED, /* to the site; for all the others, send the reeve_answer */
    REEVE_ACTION_CHECK,
    REEVE_ACTION_RESEND, /* a redirect to the same URL that keeps method and body */
    REEVE_ACTION_LATER,
    REEVE_ACTION_DENY,
    REEVE_ACTION_CLEAR, /* the rest answer the filter's own URLs */
    REEVE_ACTION_CLEAR_AND_RETURN,
    REEVE_ACTION_KEEP_WAITING,
    REEVE_ACTION_START_OVER,
    REEVE_ACTION_BAD_SOLUTION,
    REEVE_ACTION_BEACON,
    REEVE_ACTION_SCRIPT,
    REEVE_ACTION_NOT_FOUND
} reeve_action;

/* A table entry that a request will need. */
typedef struct {
    const reeve_table *table;
    uint64_t key;
    const void *value; /* where it probably is */
} reeve_preloaded;

/* Lives as long as its request, into which it points. */
typedef struct {
    reeve_action action;
    reeve_decision_id id; /* with the policy chosen, also when observing */
    reeve_policy applied;
    uint32_t bytes_per_second; /* 0 for no limit */
    uint32_t retry_seconds;
    reeve_time delay; /* before acting, so that a fleet's other nodes know of it first */

    reeve_context context;
    reeve_reading reading;
    uint64_t site_key, address_key, agent_key, plain_key, visit_key;
    reeve_preloaded preloaded[REEVE_SCOPES + 2];
    uint64_t check_budget;
    uint64_t record;
    bool tests_cookies; /* its check sets a cookie, to learn whether a pass must await its echo */
    reeve_deeds deeds;  /* not echoed yet */
    uint8_t reports_one_in; /* of the visits that are refused along with it; 0 for all */
    bool cleared, observing, judged, crawler;
    bool tests_beacon; /* even if the browser has fetched it before */
    bool withheld;     /* or would have been, when observing */
    reeve_span way_back;
    char token[REEVE_TOKEN_SIZE];
} reeve_decision;

/* Prepares zeroed memory for sharing. The secret serves only until there is a model. */
void reeve_filter_prepare(void *memory, const reeve_secret *secret);

/* `size` is at least REEVE_MEMORY_MIN. The caller sets `deliver` and `user` afterwards. */
void reeve_filter_init(reeve_filter *filter, void *memory, size_t size, uint64_t seed);

/* The bytes must stay until the next model is taken. False, keeping the last, if damaged. */
REEVE_MUST_CHECK bool reeve_filter_take_model(reeve_filter *filter, reeve_span bytes);

/* The same, for a model that the caller has opened. */
void reeve_filter_use_model(reeve_filter *filter, const reeve_model *model);

void reeve_filter_decide(reeve_filter *filter, const reeve_request *request, reeve_time now,
                         reeve_decision *decision);

/* Starts loading what the response will need, which leaves the cache while the site works. */
void reeve_filter_expect_response(const reeve_decision *decision);

/*
 * Call it once for each request that proceeded, when the response's headers are known. True if
 * the response should get a Link header of REEVE_BEACON_LINK.
 */
bool reeve_filter_see_response(reeve_filter *filter, const reeve_request *request,
                               reeve_decision *decision, const reeve_response *response,
                               reeve_time now);

/* Delivers what has gathered. Call it about ten times a second. */
void reeve_filter_flush(reeve_filter *filter);

/* Takes on the echoes up to number `next` that no other worker has, and returns the first. */
uint64_t reeve_filter_claim_echoes(reeve_filter *filter, uint64_t next);

/* Applies what a visit did on another node. */
void reeve_filter_hear(reeve_filter *filter, const reeve_echo *echo, reeve_time now);

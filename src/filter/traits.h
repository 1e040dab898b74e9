/* What the gate and the learner see of a context: its cohort, its traits and its features. */
#pragma once

#include "filter/context.h"
#include "learn/learner.h"

typedef enum {
    REEVE_TRAIT_SHAPE,
    REEVE_TRAIT_AGENT,
    REEVE_TRAIT_PRODUCT, /* the agent without its version numbers */
    REEVE_TRAIT_LANGUAGE,
    REEVE_TRAIT_PATH,
    REEVE_TRAIT_ROUTE,    /* method, top folder and extension */
    REEVE_TRAIT_APPROACH, /* referrer, cookies and credentials */
    REEVE_TRAIT_PROGRESS,
    REEVE_TRAIT_NETWORK, /* an IPv4 /16 or an IPv6 /32 */
    REEVE_TRAITS
} reeve_trait;

enum {
    REEVE_AGENTS_REMEMBERED = 256
};

/* Starts zeroed. Parsing an agent costs more than all other traits, and most agents come back. */
typedef struct {
    struct reeve_known_agent {
        uint64_t product;
        reeve_parsed_agent parsed;
    } by_hash[REEVE_AGENTS_REMEMBERED];
} reeve_agents;

typedef struct {
    uint64_t values[REEVE_TRAITS];
    const reeve_parsed_agent *agent; /* until its reeve_agents are used again */
} reeve_traits;

/*
 * A cohort is the contexts of one site, kind, standing and header shape. Until a shape has proved
 * common or harmless it counts towards its family, so that inventing shapes hides nothing.
 */
typedef struct {
    uint64_t cohort, family, site;
} reeve_cohort_keys;

uint64_t reeve_site_key(const reeve_key *key, const char *site);
reeve_cohort_keys reeve_context_cohort(const reeve_context *context, uint64_t site_key);
/* A cohort's key without the site. */
uint64_t reeve_context_client(const reeve_context *context);

uint64_t reeve_context_route(const reeve_context *context, const reeve_key *key);

/* The operator's name for a kind of visitor: the sort of request and its headers, in 48 bits. */
uint64_t reeve_context_kind_id(const reeve_context *context);

reeve_traits reeve_context_traits(const reeve_context *context, const reeve_key *key,
                                  reeve_agents *agents);

void reeve_context_describe(const reeve_context *context, const reeve_traits *traits,
                            const reeve_cohort_keys *cohort, const reeve_learner *learner,
                            reeve_description *description);

uint64_t reeve_hash_without_numbers(const reeve_key *key, const char *text);

/* The path without its extension, if it has one. */
reeve_span reeve_path_stem(reeve_span path);

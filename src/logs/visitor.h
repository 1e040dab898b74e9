/* All that one visit did in the logs, and what that makes it. */
#pragma once

#include "filter/recent.h"
#include "logs/timeline.h"

enum {
    REEVE_VISITOR_AGENT_SIZE = 400
};

typedef struct {
    uint64_t requests, restricted, bytes;
    uint64_t withheld, withheld_bytes, withheld_ms; /* what would not have reached the site */
} reeve_load;

typedef struct {
    uint64_t key;
    reeve_time first, last;
    reeve_load load;
    uint32_t judged[REEVE_VERDICTS]; /* requests, by the verdict on their few seconds */
    uint32_t uncharted;              /* requests that are not on the timeline yet */
    reeve_time uncharted_since;
    reeve_tally tally;
    uint32_t blocked;  /* requests, for its own conduct */
    uint32_t failures; /* answers of 400 and up */
    uint32_t misses;   /* those of them that say there is no such thing */
    reeve_recent targets;
    uint32_t repeats; /* requests for what it had lately asked for */
    uint8_t reason;   /* of its latest restriction */
    bool claims_browser;
    reeve_address address;
    char site[REEVE_SITE_SIZE];
    char path[sizeof((reeve_context *)0)->path]; /* the first, or the first that was restricted */
    uint16_t agent_length;
    char agent[REEVE_VISITOR_AGENT_SIZE];
} reeve_visitor;

typedef enum {
    REEVE_VISITOR_SCANNER,
    REEVE_VISITOR_GUESSER,
    REEVE_VISITOR_RACER,
    REEVE_VISITOR_NEIGHBOUR,
    REEVE_VISITOR_SWARM,
    REEVE_VISITOR_DENIED,
    REEVE_VISITOR_STRAY,
    REEVE_VISITOR_SILENT,
    REEVE_VISITOR_TOOL,
    REEVE_VISITOR_POLLER,
    REEVE_VISITOR_PERSON,
    REEVE_VISITOR_KINDS
} reeve_visitor_kind;

typedef struct {
    const char *name, *title, *description;
} reeve_visitor_kind_texts;

const reeve_visitor_kind_texts *reeve_visitor_kind_describe(reeve_visitor_kind kind);

reeve_verdict reeve_visitor_verdict(const reeve_visitor *visitor);
reeve_visitor_kind reeve_visitor_kind_of(const reeve_visitor *visitor);

json_t *reeve_visitor_json(const reeve_visitor *visitor);

/* The signs that were seen, by name, but for those that a reeve_load counts exactly. */
json_t *reeve_evidence_json(const reeve_tally *tally);

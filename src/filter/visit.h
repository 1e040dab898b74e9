/* What nginx remembers of a visit between its requests. */
#pragma once

#include "filter/evidence.h"
#include "filter/seconds.h"

enum {
    REEVE_RECENT_TARGETS = 8,
    REEVE_SAME_ANSWERS_TELLING = 2, /* after so many, the next such answer counts as a miss */
    REEVE_PAGES_PER_BEACON = 4,     /* once it has fetched one */
    REEVE_TELLING_MISSES = 3        /* more than its successes */
};

typedef struct {
    /*
     * For a clearance, the visit that met the check. For a browser without cookies, the clearance
     * that its address and agent stand in for.
     */
    uint64_t partner;
    uint64_t told_targets; /* a bit for each target that it was told to ask for again */
    uint64_t told_last;    /* 16 bits each of the last four, since a crawler soon sets every bit */
    uint32_t partner_target; /* until the stand-in is first used, the only target it is good for */
    reeve_second partnered_at;

    reeve_second first_seen;
    reeve_second record_since; /* its first success since it last misbehaved */
    reeve_second member_at;
    reeve_second paged_at;
    reeve_second admitted_at; /* on an alarmed cohort's budget */
    reeve_second spared_at;   /* as unlike that cohort's abuse */
    reeve_second sandboxed_at;
    reeve_second reported_at;

    reeve_second told_from; /* when it may ask again */
    reeve_second checked_at;

    uint32_t last_answer;
    uint16_t challenged_folder; /* the top folder in which the site asked it for credentials */
    uint16_t record_ms;         /* within the second of record_since */
    uint16_t last_form;         /* of the path behind last_answer */
    uint16_t habit;             /* the route on which a tool earned its record */
    uint16_t cookie_search; /* a mark of when and what was last searched for a log-in's cookie */
    uint16_t recent[REEVE_RECENT_TARGETS];
    uint16_t pending[REEVE_SIGNS]; /* not reported yet */
    uint16_t admitted_requests;    /* left of its admission */
    uint8_t admitted_kind, admitted_on_return;
    uint8_t tries;
    uint8_t requests, successes, misses; /* each stops at its most */
    uint8_t just_missed;
    uint8_t fetched_pages;
    uint8_t won_under_block; /* for a clearance */
    uint8_t guesses;         /* blind writes in a row, to one target */
    uint8_t next_recent, same_answers;
    uint8_t reported_kind;
    uint8_t loaded_assets, beacon_pending, fetched_beacon;
    uint8_t beacon_early; /* it was fetched before another node's offer was known here */
    uint8_t assets_early; /* likewise, before another node's page was */
    uint8_t owes_check;   /* a request of its page was refused, which a check would have spared */
} reeve_visit;

void reeve_visit_count(reeve_visit *visit, reeve_sign sign, uint32_t amount);

/* Remembers `hash` among the visit's last few, and tells whether it was there already. */
bool reeve_visit_repeats(reeve_visit *visit, uint64_t hash);
bool reeve_visit_remembers(const reeve_visit *visit, uint64_t hash);

/* Whether it was served a page recently enough that its requests may be that page's. */
bool reeve_visit_has_page(const reeve_visit *visit, reeve_time now);

/* An offer and a fetch confirm the browser, in whichever order a node learns of them. */
void reeve_visit_offer_beacon(reeve_visit *visit);
void reeve_visit_fetch_beacon(reeve_visit *visit);

/* Whether it has done what a browser does unasked. */
bool reeve_visit_acts_as_browser(const reeve_visit *visit);

reeve_progress reeve_visit_progress(const reeve_visit *visit, reeve_time now);

/* How often in a row it has now come back for `target` as it was told to. */
unsigned reeve_visit_tries(const reeve_visit *visit, uint32_t target, reeve_time now);
bool reeve_visit_was_told(const reeve_visit *visit, uint32_t target, reeve_time now);
void reeve_visit_forget_telling(reeve_visit *visit, uint32_t target);
void reeve_visit_tell_to_return(reeve_visit *visit, uint32_t target, unsigned tries,
                                unsigned seconds, reeve_time now);

#include "logs/visitor.h"

#include "system/clock.h"
#include "system/json.h"

enum {
    POLLER_REPEATS = 2
};

#define COUNT(sign) ((uint64_t)visitor->tally.counts[REEVE_SIGN_##sign])

static const reeve_visitor_kind_texts kinds[REEVE_VISITOR_KINDS] = {
    [REEVE_VISITOR_SCANNER] = {"scanner", "Scanners",
                               "They ask for one path after another that is not there."},
    [REEVE_VISITOR_GUESSER] = {"guesser", "Password guessers and spammers",
                               "They send form after form without using the site's pages."},
    [REEVE_VISITOR_RACER] = {"racer", "Fast crawlers",
                             "They open pages faster, for longer, than a person can."},
    [REEVE_VISITOR_NEIGHBOUR] = {"neighbour", "Others at an abusive address",
                                 "Their address was blocked, often for changing its agent."},
    [REEVE_VISITOR_SWARM] = {"swarm", "Members of a swarm",
                             "Each does little, but many like them came at once."},
    [REEVE_VISITOR_DENIED] = {"denied", "Denied by you", "The configuration denies their address."},
    [REEVE_VISITOR_STRAY] =
        {"stray", "Stray probes",
         "They missed more than they found, but asked too little to be stopped."},
    [REEVE_VISITOR_SILENT] = {"silent", "Browsers that loaded no assets",
                              "People with a warm cache, or scripts under a browser's name."},
    [REEVE_VISITOR_TOOL] = {"tool", "Crawlers and other tools",
                            "They claim no browser and keep a modest pace."},
    [REEVE_VISITOR_POLLER] = {"poller", "Monitors and feed readers",
                              "They come back for the same few things."},
    [REEVE_VISITOR_PERSON] = {"person", "People's browsers",
                              "They load pages and then what those pages refer to."},
};

const reeve_visitor_kind_texts *reeve_visitor_kind_describe(reeve_visitor_kind kind)
{
    return &kinds[kind];
}

/* A short lapse does not condemn a long visit, and doubt does not outweigh a good sign. */
reeve_verdict reeve_visitor_verdict(const reeve_visitor *visitor)
{
    uint64_t wanted = visitor->judged[REEVE_VERDICT_WANTED];
    uint64_t unsure = visitor->judged[REEVE_VERDICT_UNSURE];
    /* A burst can be over before its first seconds are judged. */
    uint64_t unwanted = REEVE_MAX(visitor->judged[REEVE_VERDICT_UNWANTED], visitor->blocked);
    if (unwanted > 0 && unwanted >= wanted && 2 * unwanted >= unsure) {
        return REEVE_VERDICT_UNWANTED;
    }
    if (COUNT(ASSETS) > 0 && unwanted == 0) {
        return REEVE_VERDICT_WANTED;
    }
    bool strays = REEVE_MAX(visitor->failures, COUNT(BLIND_WRITES)) > visitor->load.requests / 2;
    return wanted > 4 * unwanted && 2 * wanted >= unsure && !strays ? REEVE_VERDICT_WANTED
                                                                    : REEVE_VERDICT_UNSURE;
}

static bool mostly_missed(const reeve_visitor *visitor)
{
    return 2 * (uint64_t)visitor->misses >= visitor->load.requests;
}

static reeve_visitor_kind kind_of_unwanted(const reeve_visitor *visitor)
{
    if (visitor->reason == REEVE_REASON_DENIED) {
        return REEVE_VISITOR_DENIED;
    }
    if (visitor->reason == REEVE_REASON_WRITING || 2 * COUNT(BLIND_WRITES) > COUNT(REQUESTS)) {
        return REEVE_VISITOR_GUESSER;
    }
    if (visitor->reason == REEVE_REASON_PROBING || 4 * COUNT(MISSES) > COUNT(REQUESTS) ||
        mostly_missed(visitor)) {
        return REEVE_VISITOR_SCANNER;
    }
    if (visitor->reason == REEVE_REASON_PACE) {
        return REEVE_VISITOR_RACER;
    }
    if (visitor->reason == REEVE_REASON_SHARED_ADDRESS) {
        return REEVE_VISITOR_NEIGHBOUR;
    }
    return REEVE_VISITOR_SWARM;
}

reeve_visitor_kind reeve_visitor_kind_of(const reeve_visitor *visitor)
{
    if (reeve_visitor_verdict(visitor) == REEVE_VERDICT_UNWANTED) {
        return kind_of_unwanted(visitor);
    }
    if (COUNT(ASSETS) > 0) {
        return REEVE_VISITOR_PERSON;
    }
    /* The filter forgives a repeated miss, but no monitor posts to one or poses as a browser. */
    if (2 * COUNT(MISSES) > COUNT(REQUESTS) ||
        (mostly_missed(visitor) && (visitor->claims_browser || COUNT(WRITES) > 0))) {
        return REEVE_VISITOR_STRAY;
    }
    if (visitor->repeats >= POLLER_REPEATS && visitor->repeats >= visitor->load.requests / 2) {
        return REEVE_VISITOR_POLLER;
    }
    return visitor->claims_browser ? REEVE_VISITOR_SILENT : REEVE_VISITOR_TOOL;
}

json_t *reeve_evidence_json(const reeve_tally *tally)
{
    json_t *evidence = json_object();
    for (reeve_sign sign = REEVE_SIGN_PAGES; sign < REEVE_SIGN_ORIGIN_MS; sign++) {
        bool imagined = sign >= REEVE_SIGN_CHECKS && sign <= REEVE_SIGN_WAITED;
        if (tally->counts[sign] > 0 && !imagined) {
            json_object_set_new(evidence, reeve_sign_name(sign), json_integer(tally->counts[sign]));
        }
    }
    return evidence;
}

json_t *reeve_visitor_json(const reeve_visitor *visitor)
{
    char address[REEVE_ADDRESS_TEXT_SIZE];
    char first[REEVE_TIME_TEXT_SIZE];
    char last[REEVE_TIME_TEXT_SIZE];
    reeve_address_format(&visitor->address, address);
    return json_pack("{ss so so sI sI ss ss ss? ss ss so sI so}", "address", address, "agent",
                     reeve_json_span((reeve_span){visitor->agent, visitor->agent_length}), "site",
                     reeve_json_text(visitor->site), "requests", (json_int_t)visitor->load.requests,
                     "restricted", (json_int_t)visitor->load.restricted, "verdict",
                     reeve_verdict_name(reeve_visitor_verdict(visitor)), "kind",
                     kinds[reeve_visitor_kind_of(visitor)].name, "reason",
                     visitor->load.restricted > 0 ? reeve_reason_name(visitor->reason) : NULL,
                     "first", reeve_clock_format(visitor->first, first), "last",
                     reeve_clock_format(visitor->last, last), "path",
                     reeve_json_text(visitor->path), "bytes", (json_int_t)visitor->load.bytes,
                     "evidence", reeve_evidence_json(&visitor->tally));
}

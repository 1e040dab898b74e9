#include "daemon/crawlers.h"

#include <sodium.h>
#include <stdlib.h>

#include "daemon/resolver.h"
#include "filter/clock_step.h"
#include "system/memory.h"

#define VERIFIED_FOR (2 * REEVE_DAY)
#define RECHECK_CONFIRMED_AFTER REEVE_DAY
#define RECHECK_REFUTED_AFTER REEVE_HOUR
#define RECHECK_FAILED_AFTER REEVE_MINUTE
#define LOOKUP_INTERVAL ((reeve_time)50) /* on average: 20 a second */

enum {
    LOOKUPS_MAX = 128, /* under way, and in one burst */
    /* Only for addresses that came back, so that a swarm of impostors cannot starve a crawler. */
    LOOKUPS_RESERVED = LOOKUPS_MAX / 2,
    CACHE_SIZE = 32768,
    ORDINARY_AGENTS = 4096,
    FAILURES_TO_WARN = 8 /* in a row: one may be the fault of the visitor's own name server */
};

typedef struct {
    uint64_t key; /* of the address and the crawler that it claims to be */
    reeve_time recheck;
} cache_entry;

typedef struct {
    reeve_address address;
    uint64_t crawler;
    reeve_time expires;
} verified_address;

typedef struct {
    reeve_lookup lookup;   /* first, so that one pointer is the other */
    reeve_crawlers *owner; /* NULL while vacant */
    uint64_t key, crawler;
} pending_lookup;

struct reeve_crawlers {
    struct event_base *events;
    reeve_totals *totals;
    reeve_troubles *troubles;
    const reeve_config *config;
    reeve_resolver *resolver;
    reeve_key key;
    reeve_time now;
    reeve_time spent_until; /* the lookups started so far use up the rate until then */
    unsigned failures;
    bool changed;
    size_t pending_count, verified_count;
    pending_lookup pending[LOOKUPS_MAX];
    verified_address verified[REEVE_CRAWLERS_VERIFIED_MAX];
    cache_entry cache[CACHE_SIZE];
    uint64_t ordinary_agents[ORDINARY_AGENTS]; /* hashes of agents that name no crawler */
};

reeve_crawlers *reeve_crawlers_new(struct event_base *events, reeve_totals *totals,
                                   reeve_troubles *troubles)
{
    reeve_crawlers *crawlers = reeve_allocate(sizeof *crawlers);
    crawlers->events = events;
    crawlers->totals = totals;
    crawlers->troubles = troubles;
    randombytes_buf(&crawlers->key, sizeof crawlers->key);
    return crawlers;
}

void reeve_crawlers_free(reeve_crawlers *crawlers)
{
    if (crawlers) {
        reeve_resolver_free(crawlers->resolver);
    }
    free(crawlers);
}

/* A crawler is known by its domains, since they are what an address was verified against. */
static uint64_t identify(const reeve_crawlers *crawlers, const reeve_config_crawler *crawler)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < crawler->domains.count; i++) {
        sum += reeve_hash_span(&crawlers->key, reeve_span_of(crawler->domains.items[i]));
    }
    return sum;
}

static bool is_configured(const reeve_crawlers *crawlers, uint64_t crawler)
{
    for (size_t i = 0; i < crawlers->config->crawlers.count; i++) {
        if (identify(crawlers, &crawlers->config->crawlers.items[i]) == crawler) {
            return true;
        }
    }
    return false;
}

static void remove_verified(reeve_crawlers *crawlers, size_t index)
{
    crawlers->verified[index] = crawlers->verified[--crawlers->verified_count];
    crawlers->changed = true;
}

static void renew_resolver(reeve_crawlers *crawlers)
{
    reeve_error error;
    reeve_resolver_free(crawlers->resolver);
    crawlers->resolver = reeve_resolver_new(crawlers->events, &crawlers->config->resolver, &error);
    if (!crawlers->resolver) {
        reeve_troubles_note(crawlers->troubles, REEVE_TROUBLE_RESOLVER, false, &error);
    }
}

void reeve_crawlers_configure(reeve_crawlers *crawlers, const reeve_config *config)
{
    crawlers->config = config;
    crawlers->failures = 0;
    reeve_troubles_note(crawlers->troubles, REEVE_TROUBLE_RESOLVER, true, NULL);
    renew_resolver(crawlers);
    memset(crawlers->cache, 0, sizeof crawlers->cache);
    memset(crawlers->ordinary_agents, 0, sizeof crawlers->ordinary_agents);
    for (size_t i = crawlers->verified_count; i-- > 0;) {
        if (!is_configured(crawlers, crawlers->verified[i].crawler)) {
            remove_verified(crawlers, i);
        }
    }
}

static void record_answer(reeve_crawlers *crawlers, const pending_lookup *pending, bool confirmed)
{
    size_t oldest = 0;
    for (size_t i = crawlers->verified_count; i-- > 0;) {
        const verified_address *entry = &crawlers->verified[i];
        if (entry->crawler == pending->crawler &&
            memcmp(&entry->address, &pending->lookup.address, sizeof entry->address) == 0) {
            remove_verified(crawlers, i);
        } else if (entry->expires < crawlers->verified[oldest].expires) {
            oldest = i;
        }
    }
    if (!confirmed) {
        crawlers->totals->counts[REEVE_COUNTER_CRAWLER_IMPOSTORS]++;
        return;
    }
    if (crawlers->verified_count == REEVE_CRAWLERS_VERIFIED_MAX) {
        remove_verified(crawlers, oldest);
    }
    crawlers->verified[crawlers->verified_count++] =
        (verified_address){pending->lookup.address, pending->crawler, crawlers->now + VERIFIED_FOR};
    crawlers->changed = true;
}

static void on_result(reeve_lookup *lookup, reeve_lookup_result result)
{
    static const reeve_error silent = {"DNS gives no answers, so no new crawler is verified; check "
                                       "`resolver` or /etc/resolv.conf"};
    pending_lookup *pending = (pending_lookup *)lookup;
    reeve_crawlers *crawlers = pending->owner;
    pending->owner = NULL;
    crawlers->pending_count--;
    if (result == REEVE_LOOKUP_CANCELLED) {
        return;
    }
    crawlers->failures = result == REEVE_LOOKUP_FAILED ? crawlers->failures + 1 : 0;
    reeve_troubles_note(crawlers->troubles, REEVE_TROUBLE_RESOLVER,
                        crawlers->failures < FAILURES_TO_WARN, &silent);
    if (result != REEVE_LOOKUP_FAILED) {
        bool confirmed = result == REEVE_LOOKUP_CONFIRMED;
        record_answer(crawlers, pending, confirmed);
        crawlers->cache[pending->key % CACHE_SIZE] =
            (cache_entry){pending->key, crawlers->now + (confirmed ? RECHECK_CONFIRMED_AFTER
                                                                   : RECHECK_REFUTED_AFTER)};
    }
}

static bool may_start(reeve_crawlers *crawlers, bool came_back)
{
    size_t allowed = came_back ? LOOKUPS_MAX : LOOKUPS_MAX - LOOKUPS_RESERVED;
    reeve_time spent = REEVE_MAX(crawlers->spent_until - crawlers->now, 0) + LOOKUP_INTERVAL;
    if (crawlers->pending_count >= allowed || spent > (reeve_time)allowed * LOOKUP_INTERVAL) {
        return false;
    }
    crawlers->spent_until = crawlers->now + spent;
    return true;
}

static void verify(reeve_crawlers *crawlers, const reeve_config_crawler *crawler,
                   const reeve_address *address)
{
    uint64_t identity = identify(crawlers, crawler);
    uint64_t key = reeve_hash_mix(
        reeve_hash_span(&crawlers->key, (reeve_span){(const char *)address, sizeof *address}),
        identity);
    cache_entry *entry = &crawlers->cache[key % CACHE_SIZE];
    bool came_back = entry->key == key;
    if (came_back && crawlers->now < entry->recheck) {
        return;
    }
    *entry = (cache_entry){.key = key};
    if (!may_start(crawlers, came_back)) {
        return;
    }
    entry->recheck = crawlers->now + RECHECK_FAILED_AFTER;
    pending_lookup *pending = crawlers->pending;
    while (pending->owner) {
        pending++;
    }
    *pending =
        (pending_lookup){{.address = *address, .domains = &crawler->domains, .done = on_result},
                         crawlers,
                         key,
                         identity};
    crawlers->pending_count++;
    crawlers->totals->counts[REEVE_COUNTER_CRAWLER_LOOKUPS]++;
    reeve_resolver_confirm(crawlers->resolver, &pending->lookup);
}

static void set_time(reeve_crawlers *crawlers, reeve_time now)
{
    if (now < crawlers->now) {
        crawlers->spent_until -= crawlers->now - now;
    }
    if (crawlers->now - now >= REEVE_CLOCK_STEP_LEAST) {
        memset(crawlers->cache, 0, sizeof crawlers->cache);
    }
    crawlers->now = now;
}

void reeve_crawlers_consider(reeve_crawlers *crawlers, const reeve_context *context, reeve_time now)
{
    set_time(crawlers, now);
    uint64_t agent = reeve_hash_span(&crawlers->key, reeve_span_of(context->agent));
    uint64_t *ordinary = &crawlers->ordinary_agents[agent % ORDINARY_AGENTS];
    if (!crawlers->resolver || *ordinary == agent) {
        return;
    }
    *ordinary = agent;
    for (size_t i = 0; i < crawlers->config->crawlers.count; i++) {
        const reeve_config_crawler *crawler = &crawlers->config->crawlers.items[i];
        if (crawler->agent && strcasestr(context->agent, crawler->agent)) {
            *ordinary = 0;
            verify(crawlers, crawler, &context->address);
        }
    }
}

bool reeve_crawlers_tick(reeve_crawlers *crawlers, reeve_time now)
{
    set_time(crawlers, now);
    if (crawlers->pending_count > 0) {
        reeve_resolver_tick(crawlers->resolver);
    }
    if (!crawlers->resolver || reeve_resolver_is_outdated(crawlers->resolver)) {
        renew_resolver(crawlers);
    }
    for (size_t i = crawlers->verified_count; i-- > 0;) {
        if (crawlers->verified[i].expires <= now) {
            remove_verified(crawlers, i);
        }
    }
    bool changed = crawlers->changed;
    crawlers->changed = false;
    return changed;
}

size_t reeve_crawlers_rules(const reeve_crawlers *crawlers,
                            reeve_network_rule rules[REEVE_CRAWLERS_VERIFIED_MAX])
{
    size_t count = crawlers->verified_count;
    for (size_t i = 0; i < count; i++) {
        rules[i] = (reeve_network_rule){.network = {crawlers->verified[i].address, 128},
                                        .effect = REEVE_NETWORK_CRAWLER,
                                        .expires = crawlers->verified[i].expires};
    }
    return count;
}

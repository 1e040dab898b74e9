#include "logs/census.h"

#include <stdlib.h>

#include "base/prefetch.h"
#include "logs/huge.h"
#include "system/clock.h"

enum {
    OPEN_VISITS = 65536,
    KEEP_RETURNING_SECONDS = 7 * 86400, /* so that a swarm of one-off visits ends only its own */
    EXAMPLES = 5
};

typedef struct {
    uint64_t visits;
    reeve_load load;
} sum;

typedef struct {
    sum sum;
    uint64_t visits_by_verdict[REEVE_VERDICTS];
    reeve_tally tally;
    reeve_visitor busiest[EXAMPLES];
} kind_sum;

struct reeve_census {
    FILE *visits;
    const reeve_filter *filter;
    reeve_timeline timeline;
    sum total, verdicts[REEVE_VERDICTS];
    kind_sum kinds[REEVE_VISITOR_KINDS];
    uint64_t policies[REEVE_POLICIES_MAX];
    uint64_t origin_ms;
    reeve_time first, last;
    const char *expected; /* the place of the request that is to be counted */
    /* The table only assigns places, since it would wipe a visit before it could be summed up. */
    reeve_table places;
    uint64_t place_memory[REEVE_TABLE_SIZE(OPEN_VISITS, 1) / sizeof(uint64_t)];
    reeve_visitor open[OPEN_VISITS];
};

reeve_census *reeve_census_new(const reeve_filter *filter, FILE *visits)
{
    reeve_census *census = reeve_allocate_huge(sizeof *census);
    census->visits = visits;
    census->filter = filter;
    census->places = reeve_table_view(census->place_memory, OPEN_VISITS, 1);
    census->first = INT64_MAX;
    return census;
}

static void add_to(sum *whole, const reeve_load *part)
{
    whole->visits++;
    whole->load.requests += part->requests;
    whole->load.restricted += part->restricted;
    whole->load.bytes += part->bytes;
    whole->load.withheld += part->withheld;
    whole->load.withheld_bytes += part->withheld_bytes;
    whole->load.withheld_ms += part->withheld_ms;
}

static void chart(reeve_census *census, reeve_visitor *visitor)
{
    if (visitor->uncharted > 0) {
        reeve_timeline_add(&census->timeline, visitor->uncharted_since,
                           reeve_visitor_verdict(visitor), visitor->uncharted);
        visitor->uncharted = 0;
    }
}

static void keep_if_busy(reeve_visitor busiest[EXAMPLES], const reeve_visitor *visitor)
{
    size_t place = EXAMPLES;
    while (place > 0 && busiest[place - 1].load.requests < visitor->load.requests) {
        place--;
    }
    if (place < EXAMPLES) {
        memmove(busiest + place + 1, busiest + place, (EXAMPLES - place - 1) * sizeof *busiest);
        busiest[place] = *visitor;
    }
}

/* The filter reports a busy visit's last second only with its next request. */
static void add_unreported(const reeve_census *census, reeve_visitor *visitor)
{
    const reeve_visit *visit =
        visitor->load.requests > 1 ? reeve_table_find(&census->filter->visits, visitor->key) : NULL;
    for (int sign = 0; visit && sign < REEVE_SIGNS; sign++) {
        visitor->tally.counts[sign] += visit->pending[sign];
    }
}

static void end_visit(reeve_census *census, reeve_visitor *visitor)
{
    if (visitor->load.requests == 0) {
        return;
    }
    add_unreported(census, visitor);
    reeve_verdict verdict = reeve_visitor_verdict(visitor);
    kind_sum *kind = &census->kinds[reeve_visitor_kind_of(visitor)];
    chart(census, visitor);
    add_to(&census->total, &visitor->load);
    add_to(&census->verdicts[verdict], &visitor->load);
    add_to(&kind->sum, &visitor->load);
    kind->visits_by_verdict[verdict]++;
    reeve_tally_add(&kind->tally, &visitor->tally);
    keep_if_busy(kind->busiest, visitor);
    if (census->visits) {
        json_t *json = reeve_visitor_json(visitor);
        char *line = json_dumps(json, JSON_COMPACT);
        fprintf(census->visits, "%s\n", line);
        free(line);
        json_decref(json);
    }
}

static reeve_visitor *visitor_at(reeve_census *census, const char *place)
{
    return &census->open[place - census->places.values];
}

void reeve_census_expect(reeve_census *census, const reeve_decision *decision)
{
    census->expected =
        reeve_table_claim(&census->places, decision->visit_key, reeve_second_of(decision->id.time));
    reeve_prefetch(visitor_at(census, census->expected), offsetof(reeve_visitor, site));
}

static reeve_visitor *enter(reeve_census *census, const reeve_entry *entry,
                            const reeve_decision *decision)
{
    reeve_second second = reeve_second_of(decision->id.time);
    const char *place = census->expected;
    reeve_visitor *visitor = visitor_at(census, place);
    if (visitor->key == decision->visit_key) {
        reeve_table_rank(&census->places, place, second + KEEP_RETURNING_SECONDS);
        return visitor;
    }
    end_visit(census, visitor);
    memset(visitor, 0, offsetof(reeve_visitor, site));
    visitor->key = decision->visit_key;
    visitor->first = entry->time;
    visitor->address = entry->address;
    visitor->claims_browser = decision->reading.claims_browser;
    memcpy(visitor->site, decision->context.site, sizeof visitor->site);
    memcpy(visitor->path, decision->context.path, sizeof visitor->path);
    visitor->agent_length = (uint16_t)REEVE_MIN(entry->agent.length, sizeof visitor->agent - 1);
    reeve_span_copy(entry->agent, visitor->agent, sizeof visitor->agent);
    return visitor;
}

bool reeve_census_count(reeve_census *census, const reeve_entry *entry,
                        const reeve_decision *decision)
{
    reeve_visitor *visitor = enter(census, entry, decision);
    reeve_load *load = &visitor->load;
    uint64_t bytes = (uint64_t)REEVE_MAX(entry->size, 0);
    visitor->first = REEVE_MIN(visitor->first, entry->time);
    visitor->last = REEVE_MAX(visitor->last, entry->time);
    if (visitor->uncharted++ == 0) {
        visitor->uncharted_since = decision->id.time;
    }
    visitor->repeats += !reeve_recent_add(&visitor->targets, decision->context.target);
    visitor->failures += entry->status >= 400;
    visitor->misses += entry->status == 400 || (entry->status >= 403 && entry->status <= 405);
    visitor->blocked += decision->id.policy == REEVE_POLICY_BLOCK &&
                        decision->id.reason != REEVE_REASON_SHARED_ADDRESS;
    load->requests++;
    load->bytes += bytes;
    if (decision->id.policy != REEVE_POLICY_PASS) {
        if (load->restricted++ == 0) {
            memcpy(visitor->path, decision->context.path, sizeof visitor->path);
        }
        visitor->reason = (uint8_t)decision->id.reason;
    }
    if (decision->withheld) {
        load->withheld++;
        load->withheld_bytes += bytes;
        load->withheld_ms += entry->duration_ms;
    }
    census->policies[decision->id.policy]++;
    census->origin_ms += entry->duration_ms;
    census->first = REEVE_MIN(census->first, entry->time);
    census->last = REEVE_MAX(census->last, entry->time);
    return load->requests == 1;
}

void reeve_census_judge(const reeve_outcome *outcome, void *user)
{
    reeve_census *census = user;
    const char *place = reeve_table_find(&census->places, outcome->report.visit);
    reeve_visitor *visitor = place ? visitor_at(census, place) : NULL;
    /* A place that is only expected still holds the visit before. */
    if (visitor && visitor->key == outcome->report.visit) {
        /* The filter reports a busy visit once a second, so its tally lags. */
        visitor->judged[outcome->verdict] += REEVE_MAX(visitor->uncharted, 1);
        reeve_tally_add(&visitor->tally, &outcome->report.tally);
        chart(census, visitor);
    }
}

static json_t *sum_json(const sum *part)
{
    return json_pack("{sI sI sI sI}", "visits", (json_int_t)part->visits, "requests",
                     (json_int_t)part->load.requests, "restricted",
                     (json_int_t)part->load.restricted, "bytes", (json_int_t)part->load.bytes);
}

static json_t *kind_json(const kind_sum *kind, const reeve_visitor_kind_texts *texts)
{
    json_t *verdicts = json_object();
    for (reeve_verdict verdict = 0; verdict <= REEVE_VERDICT_UNWANTED; verdict++) {
        json_object_set_new(verdicts, reeve_verdict_name(verdict),
                            json_integer((json_int_t)kind->visits_by_verdict[verdict]));
    }
    json_t *busiest = json_array();
    for (size_t i = 0; i < EXAMPLES && kind->busiest[i].load.requests > 0; i++) {
        json_array_append_new(busiest, reeve_visitor_json(&kind->busiest[i]));
    }
    json_t *json = json_pack("{ss ss ss}", "name", texts->name, "title", texts->title,
                             "description", texts->description);
    json_object_update_new(json, sum_json(&kind->sum));
    json_object_update_new(json, json_pack("{so so so}", "verdicts", verdicts, "evidence",
                                           reeve_evidence_json(&kind->tally), "busiest", busiest));
    return json;
}

/* A wanted visit that met a check would have passed it, and so spares the site nothing. */
static json_t *spared_json(const reeve_census *census)
{
    const reeve_load *all = &census->total.load;
    const reeve_load *wanted = &census->verdicts[REEVE_VERDICT_WANTED].load;
    return json_pack("{sI sI sI}", "requests", (json_int_t)(all->withheld - wanted->withheld),
                     "bytes", (json_int_t)(all->withheld_bytes - wanted->withheld_bytes),
                     "origin_ms", (json_int_t)(all->withheld_ms - wanted->withheld_ms));
}

static json_t *groups_json(const reeve_census *census, const reeve_settings *settings)
{
    json_t *verdicts = json_object();
    for (reeve_verdict verdict = 0; verdict <= REEVE_VERDICT_UNWANTED; verdict++) {
        json_object_set_new(verdicts, reeve_verdict_name(verdict),
                            sum_json(&census->verdicts[verdict]));
    }
    json_t *policies = json_object();
    for (reeve_policy policy = 0; policy < REEVE_POLICY_OWN + settings->own_policy_count;
         policy++) {
        json_object_set_new(policies, reeve_settings_policy_name(settings, policy),
                            json_integer((json_int_t)census->policies[policy]));
    }
    json_t *kinds = json_array();
    for (reeve_visitor_kind kind = 0; kind < REEVE_VISITOR_KINDS; kind++) {
        if (census->kinds[kind].sum.visits > 0) {
            json_array_append_new(
                kinds, kind_json(&census->kinds[kind], reeve_visitor_kind_describe(kind)));
        }
    }
    return json_pack("{so so so}", "verdicts", verdicts, "policies", policies, "kinds", kinds);
}

json_t *reeve_census_finish(reeve_census *census, const reeve_settings *settings)
{
    for (size_t place = 0; place < OPEN_VISITS; place++) {
        if (reeve_table_at(&census->places, place)) {
            end_visit(census, &census->open[place]);
        }
    }
    char first[REEVE_TIME_TEXT_SIZE];
    char last[REEVE_TIME_TEXT_SIZE];
    json_t *json = sum_json(&census->total);
    json_object_update_new(
        json, json_pack("{sI ss ss so}", "origin_ms", (json_int_t)census->origin_ms, "first",
                        reeve_clock_format(census->first, first), "last",
                        reeve_clock_format(census->last, last), "spared", spared_json(census)));
    json_object_update_new(json, groups_json(census, settings));
    json_object_set_new(json, "timeline", reeve_timeline_json(&census->timeline));
    return json;
}

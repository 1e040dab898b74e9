/* Drives the scheduler, and keeps what it has learnt in the ledger. */
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "patrol/state.h"
#include "schedule/scheduler.h"
#include "system/memory.h"

static void save_facts(reeve_patrol *patrol, uint32_t number, const char *sql, reeve_db_value key)
{
    reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX];
    size_t count = reeve_scheduler_export(patrol->scheduler, number, facts);
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(object, facts[i].name, json_real(facts[i].value));
    }
    reeve_ledger_put_json(patrol->db, sql, object, key);
    json_decref(object);
}

static void save_member(reeve_patrol *patrol, const reeve_member *member)
{
    save_facts(patrol, member->place,
               "UPDATE components SET facts = ?, facts_tick = (SELECT ticks FROM patrol)"
               " WHERE name = ?",
               (reeve_db_value)REEVE_DB_TEXT(member->name));
}

static void save_shared(reeve_patrol *patrol)
{
    reeve_db_value ticks = REEVE_DB_INTEGER(patrol->ticks);
    if (patrol->scheduler) {
        save_facts(patrol, REEVE_SCHEDULER_SHARED, "UPDATE patrol SET facts = ?, ticks = ?", ticks);
    } else {
        reeve_db_run(patrol->db, "UPDATE patrol SET ticks = ?", &ticks);
    }
}

static void save_status(reeve_patrol *patrol)
{
    reeve_scheduler_status status = {
        .deadline = 2 * reeve_deal_cycle(&patrol->deal, patrol->budget), .keepable = true};
    if (patrol->scheduler) {
        status = reeve_scheduler_get_status(patrol->scheduler);
    }
    reeve_db_run(
        patrol->db, "UPDATE patrol SET deadline = ?, longest_wait = ?, overdue = ?, keepable = ?",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(status.deadline), REEVE_DB_INTEGER(status.longest_wait),
                        REEVE_DB_INTEGER(status.overdue), REEVE_DB_INTEGER(status.keepable)));
    save_shared(patrol);
}

static bool is_in_flight(const reeve_member *member)
{
    return member->is_scheduled || member->running == REEVE_TASK_PROBE;
}

/* A probe that is under way may never end, so it does not yet count as one. */
static void save_members(reeve_patrol *patrol)
{
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        if (patrol->members[n]->place != REEVE_NO_PLACE && !is_in_flight(patrol->members[n])) {
            save_member(patrol, patrol->members[n]);
        }
    }
}

/* The query gives the facts, and how many ticks old they are. */
static void load_facts(reeve_patrol *patrol, uint32_t place, sqlite3_stmt *query, double most_wait)
{
    json_t *facts = reeve_db_row(patrol->db, query) ? reeve_ledger_json(query, 0) : NULL;
    const char *name;
    json_t *value;
    json_object_foreach (facts, name, value) {
        reeve_scheduler_fact fact = {name, json_number_value(value)};
        if (strcmp(name, "wait") == 0) {
            fact.value = fmin(fact.value + sqlite3_column_double(query, 1), most_wait);
        }
        reeve_scheduler_import(patrol->scheduler, place, fact);
    }
    json_decref(facts);
}

/* One that a peer has probed meanwhile is taken to be due, but not late. */
static void load_member(reeve_patrol *patrol, const reeve_member *member, uint32_t place)
{
    sqlite3_stmt *query = reeve_db_query(
        patrol->db, "SELECT facts, ? - facts_tick FROM components WHERE name = ?",
        REEVE_DB_VALUES(REEVE_DB_INTEGER(patrol->ticks), REEVE_DB_TEXT(member->name)));
    double cycle = reeve_deal_cycle(&patrol->deal, patrol->budget);
    load_facts(patrol, place, query, member->is_elsewhere ? cycle : INFINITY);
}

static void carry_over(const reeve_scheduler *from, uint32_t old_place, reeve_scheduler *to,
                       uint32_t place)
{
    reeve_scheduler_fact facts[REEVE_SCHEDULER_FACTS_MAX];
    for (size_t i = reeve_scheduler_export(from, old_place, facts); i-- > 0;) {
        reeve_scheduler_import(to, place, facts[i]);
    }
}

static void restore(reeve_patrol *patrol, const reeve_scheduler *earlier)
{
    load_facts(patrol, REEVE_SCHEDULER_SHARED,
               reeve_db_query(patrol->db, "SELECT facts, 0 FROM patrol", NULL), INFINITY);
    for (uint32_t place = 0; place < patrol->deal.own; place++) {
        reeve_member *member = patrol->placed[place];
        if (member->place == REEVE_NO_PLACE) {
            load_member(patrol, member, place);
        } else {
            carry_over(earlier, member->place, patrol->scheduler, place);
        }
        member->place = place;
    }
    for (uint32_t place = 0; place < patrol->deal.own; place++) {
        if (is_in_flight(patrol->placed[place])) {
            reeve_scheduler_claim(patrol->scheduler, place);
        }
    }
}

static reeve_scheduler *create_scheduler(const reeve_patrol *patrol, reeve_error *error)
{
    const reeve_deal *deal = &patrol->deal;
    double *costs = reeve_allocate(deal->own * sizeof *costs);
    reeve_scheduler_settings settings = {
        .name = patrol->scheduler_name,
        .components = deal->own,
        .budget = patrol->budget,
        .cycle = deal->own < deal->total ? reeve_deal_cycle(deal, patrol->budget) : 0,
        .costs = costs};
    randombytes_buf(&settings.seed, sizeof settings.seed);
    for (uint32_t place = 0; place < deal->own; place++) {
        const reeve_member *member = patrol->placed[place];
        costs[place] = member->cost;
        settings.probe_ticks = (uint32_t)REEVE_MIN(
            REEVE_MAX(settings.probe_ticks, member->longest_probe / patrol->tick + 1), UINT32_MAX);
    }
    reeve_scheduler *scheduler = reeve_scheduler_create(&settings, error);
    free(costs);
    return scheduler;
}

static void list_placed(reeve_patrol *patrol)
{
    free(patrol->placed);
    patrol->placed = reeve_allocate((patrol->deal.own + 1) * sizeof(reeve_member *));
    for (uint32_t n = 0, place = 0; n < patrol->member_count; n++) {
        reeve_member *member = patrol->members[n];
        if (!member->is_left) {
            patrol->placed[place++] = member;
        } else if (member->place != REEVE_NO_PLACE) {
            save_member(patrol, member);
            member->place = REEVE_NO_PLACE;
        }
    }
}

static void clear_places(reeve_patrol *patrol)
{
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        patrol->members[n]->place = REEVE_NO_PLACE;
    }
}

bool reeve_pacing_arrange(reeve_patrol *patrol, reeve_error *error)
{
    reeve_scheduler *earlier = patrol->scheduler;
    save_shared(patrol);
    list_placed(patrol);
    patrol->scheduler = patrol->deal.own > 0 ? create_scheduler(patrol, error) : NULL;
    if (patrol->scheduler) {
        restore(patrol, earlier);
    } else {
        clear_places(patrol);
    }
    reeve_scheduler_destroy(earlier);
    save_status(patrol);
    return patrol->scheduler || patrol->deal.own == 0;
}

bool reeve_pacing_start(reeve_patrol *patrol, reeve_error *error)
{
    patrol->ticks = reeve_db_integer(patrol->db, "SELECT ticks FROM patrol", NULL);
    reeve_db_run(patrol->db, "UPDATE patrol SET scheduler = ?, budget = ?, tick_ms = ?",
                 REEVE_DB_VALUES(REEVE_DB_TEXT(patrol->scheduler_name),
                                 REEVE_DB_INTEGER(patrol->budget), REEVE_DB_INTEGER(patrol->tick)));
    bool is_arranged = reeve_pacing_arrange(patrol, error);
    save_members(patrol);
    return is_arranged;
}

void reeve_pacing_stop(reeve_patrol *patrol)
{
    if (patrol->scheduler) {
        save_shared(patrol);
        save_members(patrol);
    }
    clear_places(patrol);
    reeve_scheduler_destroy(patrol->scheduler);
    free(patrol->placed);
    patrol->scheduler = NULL;
    patrol->placed = NULL;
}

static void schedule_probes(reeve_patrol *patrol, uint32_t dealt)
{
    uint32_t *chosen = reeve_allocate(patrol->budget * sizeof *chosen);
    uint32_t idle = patrol->budget - REEVE_MIN(patrol->scheduled, patrol->budget);
    uint32_t count = reeve_scheduler_choose(patrol->scheduler, REEVE_MIN(dealt, idle), chosen);
    /* Backwards, since each goes to the head of the queue. */
    for (uint32_t i = count; i-- > 0;) {
        reeve_member *member = patrol->placed[chosen[i]];
        member->is_scheduled = true;
        patrol->scheduled++;
        reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, true);
    }
    free(chosen);
}

void reeve_pacing_tick(reeve_patrol *patrol, uint64_t number)
{
    if (patrol->scheduler) {
        schedule_probes(patrol, reeve_deal_slots(&patrol->deal, patrol->budget, number));
    }
    if (patrol->member_count > 0) {
        patrol->ticks++;
        save_status(patrol);
    }
}

void reeve_pacing_begin(reeve_patrol *patrol, reeve_member *member)
{
    if (member->place != REEVE_NO_PLACE) {
        reeve_scheduler_claim(patrol->scheduler, member->place);
    }
}

void reeve_pacing_end(reeve_patrol *patrol, reeve_member *member, bool is_new, bool is_unknown)
{
    patrol->scheduled -= member->is_scheduled;
    member->is_scheduled = false;
    if (member->place != REEVE_NO_PLACE) {
        reeve_scheduler_report(patrol->scheduler, member->place,
                               is_new       ? REEVE_OUTCOME_FINDING
                               : is_unknown ? REEVE_OUTCOME_UNKNOWN
                                            : REEVE_OUTCOME_CLEAN);
        save_member(patrol, member);
        save_shared(patrol);
    }
}

void reeve_pacing_alert(reeve_patrol *patrol, reeve_member *member)
{
    member->alerts++;
    if (member->place != REEVE_NO_PLACE) {
        reeve_scheduler_alert(patrol->scheduler, member->place);
    }
}

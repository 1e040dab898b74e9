/* Drives the scheduler, and keeps what it has learnt in the ledger. */
#include <sodium.h>

#include "config/pool.h"
#include "patrol/state.h"
#include "schedule/scheduler.h"
#include "store/json.h"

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
    save_facts(patrol, member->number,
               "UPDATE components SET facts = ?, facts_tick = (SELECT ticks FROM patrol)"
               " WHERE name = ?",
               (reeve_db_value)REEVE_DB_TEXT(member->name));
}

static void save_shared(reeve_patrol *patrol)
{
    save_facts(patrol, REEVE_SCHEDULER_SHARED, "UPDATE patrol SET facts = ?, ticks = ?",
               (reeve_db_value)REEVE_DB_INTEGER(patrol->ticks));
}

static void save_status(reeve_patrol *patrol)
{
    reeve_scheduler_status status = reeve_scheduler_get_status(patrol->scheduler);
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
        if (!is_in_flight(patrol->members[n])) {
            save_member(patrol, patrol->members[n]);
        }
    }
}

/* The query gives the facts, and how many ticks old they are. */
static void load_facts(reeve_patrol *patrol, uint32_t number, sqlite3_stmt *query)
{
    json_t *facts = reeve_db_row(patrol->db, query) ? reeve_ledger_json(query, 0) : NULL;
    const char *name;
    json_t *value;
    json_object_foreach (facts, name, value) {
        double age = strcmp(name, "wait") == 0 ? sqlite3_column_double(query, 1) : 0;
        reeve_scheduler_import(patrol->scheduler, number,
                               (reeve_scheduler_fact){name, json_number_value(value) + age});
    }
    json_decref(facts);
}

static void restore(reeve_patrol *patrol)
{
    load_facts(patrol, REEVE_SCHEDULER_SHARED,
               reeve_db_query(patrol->db, "SELECT facts, 0 FROM patrol", NULL));
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        load_facts(patrol, n,
                   reeve_db_query(patrol->db,
                                  "SELECT facts, ? - facts_tick FROM components WHERE name = ?",
                                  REEVE_DB_VALUES(REEVE_DB_INTEGER(patrol->ticks),
                                                  REEVE_DB_TEXT(patrol->members[n]->name))));
    }
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        if (is_in_flight(patrol->members[n])) {
            reeve_scheduler_claim(patrol->scheduler, n);
        }
    }
}

bool reeve_pacing_start(reeve_patrol *patrol, json_t *description, reeve_error *error)
{
    const char *name = reeve_json_get_text(description, "scheduler");
    reeve_db_run(patrol->db,
                 "UPDATE patrol SET scheduler = ?, budget = ?, tick_ms = ?, "
                 " deadline = 0, longest_wait = 0, overdue = 0, keepable = 1",
                 REEVE_DB_VALUES(REEVE_DB_TEXT(name), REEVE_DB_INTEGER(patrol->budget),
                                 REEVE_DB_INTEGER(patrol->tick)));
    if (patrol->member_count == 0) {
        return true;
    }
    reeve_pool pool = {0};
    double *costs = reeve_pool_allocate(&pool, patrol->member_count * sizeof *costs);
    reeve_scheduler_settings settings = {
        .name = name, .components = patrol->member_count, .budget = patrol->budget, .costs = costs};
    randombytes_buf(&settings.seed, sizeof settings.seed);
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        json_t *component = json_array_get(json_object_get(description, "components"), n);
        json_int_t longest = reeve_json_get_integer(component, "longest_probe");
        costs[n] = json_real_value(json_object_get(component, "cost"));
        settings.probe_ticks = (uint32_t)REEVE_MIN(
            REEVE_MAX(settings.probe_ticks, longest / patrol->tick + 1), UINT32_MAX);
    }
    patrol->scheduler = reeve_scheduler_create(&settings, error);
    reeve_pool_free(&pool);
    if (patrol->scheduler) {
        patrol->ticks = reeve_db_integer(patrol->db, "SELECT ticks FROM patrol", NULL);
        restore(patrol);
        save_status(patrol);
        save_members(patrol);
    }
    return patrol->scheduler != NULL;
}

void reeve_pacing_stop(reeve_patrol *patrol)
{
    if (patrol->scheduler) {
        save_shared(patrol);
        save_members(patrol);
    }
    reeve_scheduler_destroy(patrol->scheduler);
    patrol->scheduler = NULL;
}

void reeve_pacing_tick(reeve_patrol *patrol)
{
    if (!patrol->scheduler) {
        return;
    }
    reeve_pool pool = {0};
    uint32_t *chosen = reeve_pool_allocate(&pool, patrol->budget * sizeof *chosen);
    uint32_t slots = patrol->budget - REEVE_MIN(patrol->scheduled, patrol->budget);
    /* Backwards, since each goes to the head of the queue. */
    for (uint32_t i = reeve_scheduler_choose(patrol->scheduler, slots, chosen); i-- > 0;) {
        reeve_member *member = patrol->members[chosen[i]];
        if (member->running == REEVE_TASKS && reeve_sharing_leaves_to_peer(patrol, member)) {
            reeve_pacing_end(patrol, member, false, false);
            continue;
        }
        member->is_scheduled = true;
        patrol->scheduled++;
        reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, true);
    }
    reeve_pool_free(&pool);
    patrol->ticks++;
    save_status(patrol);
}

void reeve_pacing_begin(reeve_patrol *patrol, reeve_member *member)
{
    if (patrol->scheduler) {
        reeve_scheduler_claim(patrol->scheduler, member->number);
    }
}

void reeve_pacing_end(reeve_patrol *patrol, reeve_member *member, bool is_new, bool is_unknown)
{
    patrol->scheduled -= member->is_scheduled;
    member->is_scheduled = false;
    if (patrol->scheduler) {
        reeve_scheduler_report(patrol->scheduler, member->number,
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
    if (patrol->scheduler) {
        reeve_scheduler_alert(patrol->scheduler, member->number);
    }
}

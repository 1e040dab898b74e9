/* The daemon's list of components, which follows the runner's. */
#include <ctype.h>
#include <stdlib.h>

#include "filter/rules.h"
#include "patrol/state.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"
#include "system/pool.h"

static int compare_with_name(const void *name, const void *member)
{
    return strcmp(name, (*(reeve_member *const *)member)->name);
}

reeve_member *reeve_member_find(const reeve_patrol *patrol, const char *name)
{
    reeve_member **found = name && patrol->member_count > 0
                               ? bsearch(name, patrol->members, patrol->member_count,
                                         sizeof(reeve_member *), compare_with_name)
                               : NULL;
    return found ? *found : NULL;
}

static reeve_member *create_member(const char *name)
{
    reeve_member *member = reeve_allocate(sizeof *member + strlen(name) + 1);
    member->place = REEVE_NO_PLACE;
    member->running = member->confirms = REEVE_TASKS;
    memcpy(member->name, name, strlen(name) + 1);
    return member;
}

static void index_sites(reeve_patrol *patrol, const reeve_member *member, json_t *sites)
{
    size_t index;
    json_t *site;
    json_array_foreach (sites, index, site) {
        char name[REEVE_SITE_SIZE];
        reeve_span_copy(reeve_span_of(json_string_value(site)), name, sizeof name);
        for (char *c = name; *c; c++) {
            *c = (char)tolower((unsigned char)*c);
        }
        /* nginx's name for the default server, which the filter calls "". */
        const char *key = strcmp(name, "_") == 0 ? "" : name;
        json_string_set(site, key);
        if (!json_object_get(patrol->sites, key)) {
            json_object_set_new(patrol->sites, key, json_array());
        }
        json_array_append_new(json_object_get(patrol->sites, key), json_integer(member->number));
    }
}

static void enrol(reeve_patrol *patrol, reeve_member *member, json_t *component)
{
    json_t *sites = json_object_get(component, "sites");
    reeve_db_value name = REEVE_DB_TEXT(member->name);
    member->has_repair = json_is_true(json_object_get(component, "repairs"));
    member->likeness = (uint64_t)reeve_json_get_integer(component, "likeness");
    member->cost = json_real_value(json_object_get(component, "cost"));
    member->longest_probe = reeve_json_get_integer(component, "longest_probe");
    index_sites(patrol, member, sites);
    reeve_db_run(patrol->db,
                 "INSERT INTO components (name, present, cost) VALUES (?, 1, ?)"
                 " ON CONFLICT DO UPDATE SET present = 1, cost = excluded.cost",
                 REEVE_DB_VALUES(name, REEVE_DB_REAL(member->cost)));
    reeve_ledger_put_json(patrol->db, "UPDATE components SET sites = ? WHERE name = ?", sites,
                          name);
    if (json_is_true(json_object_get(component, "new"))) {
        member->is_out_of_reach = true;
        reeve_dispatch_want(patrol, member, REEVE_TASK_BASELINE, false);
    }
    if (json_is_true(json_object_get(component, "exposed"))) {
        reeve_db_run(patrol->db,
                     "UPDATE patrol SET trouble = ? || ' belongs to the daemon''s own user, so it "
                     "could get its own changes accepted; give Portreeve a `user` of its own'",
                     &name);
    }
    member->is_elsewhere = reeve_db_integer(
        patrol->db, "SELECT state = 'elsewhere' FROM components WHERE name = ?", &name);
    /* A restart cut its response short. */
    if (reeve_db_integer(patrol->db,
                         "SELECT announced IS NOT fingerprint OR is_repairing FROM incidents"
                         " WHERE component = ? AND closed_at IS NULL",
                         &name)) {
        reeve_dispatch_want(patrol, member, REEVE_TASK_PROBE, false);
    }
}

/* Their baselines stay, so that a component that returns is compared with what it was. */
void reeve_members_close_left(reeve_patrol *patrol)
{
    reeve_db *db = patrol->db;
    reeve_pool pool = {0};
    REEVE_LIST(const char *) names = {0};
    sqlite3_stmt *query = reeve_db_query(db,
                                         "SELECT component FROM incidents WHERE closed_at IS NULL"
                                         " AND component NOT IN (SELECT name FROM components)",
                                         NULL);
    while (reeve_db_row(db, query)) {
        *REEVE_LIST_ADD(&pool, &names) = reeve_pool_copy(&pool, reeve_db_bytes(query, 0));
    }
    for (size_t i = 0; i < names.count; i++) {
        reeve_incident incident = reeve_incident_load(db, names.items[i]);
        reeve_announce_left(patrol, &incident);
        reeve_incident_close(db, names.items[i], "left", reeve_clock_now());
        json_decref(incident.probes);
    }
    reeve_ledger_tidy(db, reeve_clock_now());
    reeve_pool_free(&pool);
}

static void replace_members(reeve_patrol *patrol, json_t *components)
{
    uint32_t count = (uint32_t)json_array_size(components);
    reeve_member **members = reeve_allocate((count + 1) * sizeof(reeve_member *));
    for (uint32_t n = 0; n < count; n++) {
        const char *name = reeve_json_get_text(json_array_get(components, n), "name");
        reeve_member *known = reeve_member_find(patrol, name);
        members[n] = known ? known : create_member(name);
        members[n]->number = n;
    }
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        reeve_member *member = patrol->members[n];
        if (member->number >= count || members[member->number] != member) {
            reeve_dispatch_forget(patrol, member);
            free(member);
        }
    }
    free(patrol->members);
    patrol->members = members;
    patrol->member_count = count;
}

bool reeve_members_adopt(reeve_patrol *patrol, json_t *description, reeve_error *error)
{
    json_t *components = json_object_get(description, "components");
    reeve_pacing_stop(patrol);
    patrol->budget = (uint32_t)reeve_json_get_integer(description, "budget");
    patrol->mass_update = (uint32_t)reeve_json_get_integer(description, "mass_update");
    patrol->tick = reeve_json_get_integer(description, "tick");
    reeve_span_copy(reeve_span_of(reeve_json_get_text(description, "scheduler")),
                    patrol->scheduler_name, sizeof patrol->scheduler_name);
    replace_members(patrol, components);
    json_object_clear(patrol->sites);
    reeve_db_run(patrol->db, "UPDATE patrol SET trouble = NULL", NULL);
    reeve_db_run(patrol->db, "UPDATE components SET present = 0", NULL);
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        enrol(patrol, patrol->members[n], json_array_get(components, n));
    }
    reeve_db_run(patrol->db, "DELETE FROM components WHERE NOT present", NULL);
    reeve_division_make(patrol);
    return reeve_pacing_start(patrol, error);
}

void reeve_members_free(reeve_patrol *patrol)
{
    for (uint32_t n = 0; n < patrol->member_count; n++) {
        free(patrol->members[n]);
    }
    free(patrol->members);
}

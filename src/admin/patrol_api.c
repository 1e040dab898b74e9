#include "admin/patrol_api.h"

#include <stdlib.h>

#include "patrol/report.h"
#include "patrol/writers.h"
#include "system/clock.h"
#include "system/json.h"

enum {
    ROWS_SHOWN = 100
};

/* The components of a site, keyed by name. */
static json_t *read_components(reeve_db *ledger, const char *site)
{
    json_t *all = reeve_report_components(ledger, "*");
    json_t *chosen = json_object();
    size_t index;
    json_t *component;
    json_array_foreach (all, index, component) {
        if (!*site || reeve_sites_include(json_object_get(component, "sites"), site)) {
            json_object_set(chosen, reeve_json_get_text(component, "name"), component);
        }
    }
    json_decref(all);
    return chosen;
}

static void add_components(json_t *view, json_t *components)
{
    static const char *const states[] = {"finding",  "unknown", "new",
                                         "recorded", "clean",   "elsewhere"};
    json_t *listed = json_array();
    json_t *counts = json_object();
    for (size_t i = 0; i < REEVE_COUNT(states); i++) {
        json_int_t count = 0;
        const char *name;
        json_t *component;
        json_object_foreach (components, name, component) {
            bool matches = strcmp(reeve_json_get_text(component, "state"), states[i]) == 0;
            count += matches;
            if (matches && json_array_size(listed) < ROWS_SHOWN) {
                json_array_append(listed, component);
            }
        }
        json_object_set_new(counts, states[i], json_integer(count));
    }
    json_object_update_new(view, json_pack("{so so si}", "components", listed, "states", counts,
                                           "component_count", (int)json_object_size(components)));
}

/* A command's findings have no baseline that could be renewed. */
static bool can_accept(reeve_db *ledger, const char *component)
{
    reeve_incident incident = reeve_incident_load(ledger, component);
    bool can = incident.id == 0 || reeve_incident_is_acceptable(&incident);
    json_decref(incident.probes);
    return can;
}

static bool can_accept_any(reeve_db *ledger, const json_t *components)
{
    bool can = false;
    for (size_t i = 0; i < json_array_size(components) && !can; i++) {
        can = can_accept(ledger, reeve_json_get_text(json_array_get(components, i), "name"));
    }
    return can;
}

/* The open ones come first, so that closed ones cannot crowd them out. */
static void add_incidents(json_t *view, reeve_db *ledger, const json_t *components)
{
    json_t *all = reeve_report_incidents(ledger, true);
    json_t *listed = json_array();
    for (int open = 1; open >= 0; open--) {
        size_t index;
        json_t *incident;
        json_array_foreach (all, index, incident) {
            const char *component = reeve_json_get_text(incident, "component");
            if (json_is_null(json_object_get(incident, "closed")) == open &&
                json_object_get(components, component) && json_array_size(listed) < ROWS_SHOWN) {
                json_object_set_new(incident, "acceptable",
                                    json_boolean(open && can_accept(ledger, component)));
                json_array_append(listed, incident);
            }
        }
    }
    json_object_set_new(view, "incidents", listed);
    json_decref(all);
}

json_t *reeve_patrol_api_view(reeve_db *ledger, const char *site, reeve_error *error)
{
    json_t *view = reeve_report_summary(ledger);
    json_t *components = read_components(ledger, site);
    add_components(view, components);
    add_incidents(view, ledger, components);
    json_decref(components);
    return reeve_db_finish_with(ledger, view, error);
}

json_t *reeve_patrol_api_incident(reeve_db *ledger, reeve_db *store, const char *id,
                                  reeve_error *error)
{
    json_t *incident = reeve_report_incident(ledger, store, strtoll(id, NULL, 10));
    if (!incident) {
        reeve_error_set(error, "there is no incident '%.100s'", id);
    }
    return reeve_db_finish_with(ledger, reeve_db_finish_with(store, incident, error), error);
}

static json_t *choose_components(reeve_db *ledger, bool accepts, const char *name,
                                 json_int_t update, reeve_error *error)
{
    json_t *components =
        name ? reeve_report_components(ledger, name) : reeve_report_update_members(ledger, update);
    if (json_array_size(components) == 0) {
        reeve_error_set(error, "there is no such %s", name ? "component" : "open update");
    } else if (!reeve_db_integer(ledger, "SELECT has_runner FROM patrol", NULL)) {
        reeve_error_set(error, "the patrol is not running; restart Portreeve");
    } else if (accepts && !can_accept_any(ledger, components)) {
        reeve_error_set(error, "these findings have no baseline to accept; mend what they report, "
                               "and probe again");
    } else {
        return reeve_db_finish_with(ledger, components, error);
    }
    json_decref(components);
    return reeve_db_finish_with(ledger, NULL, error);
}

json_t *reeve_patrol_api_request(reeve_db *ledger, reeve_task task, json_t *body,
                                 reeve_error *error)
{
    const char *name = NULL;
    json_int_t update = 0;
    if (json_unpack(body, "{s?s s?I !}", "subject", &name, "update", &update) != 0 ||
        (name != NULL) == (update != 0)) {
        reeve_error_set(error, "send either subject, a component's name, or update, a number");
        return NULL;
    }
    bool accepts = task == REEVE_TASK_ACCEPT;
    json_t *components = choose_components(ledger, accepts, name, update, error);
    if (!components) {
        return NULL;
    }
    reeve_db_begin(ledger, REEVE_DB_DURABLE);
    if (update && accepts) {
        reeve_request_accept_update(ledger, update, reeve_clock_now());
    }
    reeve_requests_add(ledger, components, update ? REEVE_TASK_PROBE : task, reeve_clock_now());
    json_decref(components);
    json_t *text = json_sprintf("The patrol now probes %s%s.", name ? name : "each of them",
                                accepts ? ", and takes the new baseline" : "");
    return reeve_db_finish_with(ledger, json_pack("{so}", "text", text), error);
}

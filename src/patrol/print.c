#include "patrol/print.h"

#include <stdbool.h>
#include <stdio.h>

#include "base/time.h"
#include "system/json.h"

static const char *text_at(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static void print_counts(const json_t *summary)
{
    static const char *const states[][2] = {{"clean", "clean"},
                                            {"finding", "with a finding"},
                                            {"unknown", "unknown"},
                                            {"recorded", "with a fresh baseline"},
                                            {"elsewhere", "probed by another node"},
                                            {"new", "not yet probed"}};
    const json_t *counts = json_object_get(summary, "states");
    printf("Components: %lld", reeve_json_get_integer(summary, "component_count"));
    for (size_t i = 0; i < REEVE_COUNT(states); i++) {
        if (reeve_json_get_integer(counts, states[i][0]) > 0) {
            printf(", %lld %s", reeve_json_get_integer(counts, states[i][0]), states[i][1]);
        }
    }
    putchar('\n');
}

static void print_warnings(const json_t *summary)
{
    size_t index;
    const json_t *warning;
    json_array_foreach (json_object_get(summary, "warnings"), index, warning) {
        printf("Warning:    %s\n", json_string_value(warning));
    }
    const json_t *update;
    json_array_foreach (json_object_get(summary, "updates"), index, update) {
        long long id = reeve_json_get_integer(update, "id");
        printf("Update %lld:   %lld components changed alike; ", id,
               reeve_json_get_integer(update, "components"));
        if (text_at(update, "accepted", NULL)) {
            puts("accepted");
        } else {
            printf("repairs wait for `portreeve patrol %s --update %lld`\n",
                   json_is_true(json_object_get(update, "acceptable")) ? "accept" : "repair", id);
        }
    }
}

static void print_summary(const json_t *summary)
{
    printf("Patrol:     %s; up to %lld probes every %g s, chosen by the %s scheduler\n",
           json_is_true(json_object_get(summary, "running")) ? "running" : "NOT RUNNING",
           reeve_json_get_integer(summary, "budget"),
           (double)reeve_json_get_integer(summary, "tick_ms") / REEVE_SECOND,
           text_at(summary, "scheduler", ""));
    printf("Deadline:   %lld ticks; the longest wait is now %lld\n",
           reeve_json_get_integer(summary, "deadline"),
           reeve_json_get_integer(summary, "longest_wait"));
    print_counts(summary);
    print_warnings(summary);
}

static void print_writers(const json_t *incident)
{
    if (!json_object_get(incident, "writers")) {
        return;
    }
    printf("  Visits that wrote since the last clean probe (%s): %lld\n",
           text_at(incident, "since", "never"), reeve_json_get_integer(incident, "writer_count"));
    size_t index;
    const json_t *writer;
    json_array_foreach (json_object_get(incident, "writers"), index, writer) {
        printf("    %s  %s  %s  %s %s  %s\n", text_at(writer, "time", ""),
               text_at(writer, "address", ""), text_at(writer, "verdict", ""),
               text_at(writer, "method", ""), text_at(writer, "path", ""),
               text_at(writer, "agent", ""));
    }
}

void reeve_print_incident(json_t *incident)
{
    long long id = reeve_json_get_integer(incident, "id");
    printf("Incident %lld on %s: %s; found %s", id, text_at(incident, "component", ""),
           text_at(incident, "state", ""), text_at(incident, "opened", ""));
    if (reeve_json_get_integer(incident, "update")) {
        printf("; part of update %lld", reeve_json_get_integer(incident, "update"));
    }
    putchar('\n');
    size_t index;
    const json_t *finding;
    json_array_foreach (json_object_get(incident, "findings"), index, finding) {
        printf("  %-6s %-8s %s\n", text_at(finding, "probe", ""), text_at(finding, "kind", ""),
               text_at(finding, "subject", ""));
    }
    long long unlisted = reeve_json_get_integer(incident, "count") - (long long)index;
    if (unlisted > 0 && json_object_get(incident, "writers")) {
        printf("  and %lld more, too many to keep\n", unlisted);
    } else if (unlisted > 0) {
        printf("  and %lld more; see `portreeve patrol incidents %lld`\n", unlisted, id);
    }
    if (text_at(incident, "repair", NULL)) {
        printf("  Repair: %s\n", text_at(incident, "repair", ""));
    }
    print_writers(incident);
}

static void print_component(json_t *component)
{
    printf("%-8s  %-20s  %s", text_at(component, "state", ""), text_at(component, "probed", "-"),
           text_at(component, "name", ""));
    json_t *incident = json_object_get(component, "incident");
    if (!incident && reeve_json_get_integer(component, "open_incident")) {
        printf("  (incident %lld)", reeve_json_get_integer(component, "open_incident"));
    }
    putchar('\n');
    const char *probe;
    json_t *note;
    json_object_foreach (json_object_get(component, "notes"), probe, note) {
        printf("  %s: %s\n", probe, json_is_string(note) ? json_string_value(note) : "");
    }
    /* An update's members would each repeat the same list. */
    if (reeve_json_get_integer(incident, "update") && text_at(incident, "closed", NULL)) {
        printf("  update %lld %s\n", reeve_json_get_integer(incident, "update"),
               text_at(incident, "state", ""));
    } else if (json_is_object(incident)) {
        reeve_print_incident(incident);
    }
}

void reeve_print_components(json_t *result)
{
    size_t index;
    json_t *component;
    json_array_foreach (json_object_get(result, "components"), index, component) {
        print_component(component);
    }
}

void reeve_print_patrol_status(json_t *status)
{
    print_summary(status);
    if (json_array_size(json_object_get(status, "components")) > 0) {
        putchar('\n');
    }
    reeve_print_components(status);
}

void reeve_print_incidents(json_t *result)
{
    size_t index;
    json_t *incident;
    json_array_foreach (json_object_get(result, "incidents"), index, incident) {
        reeve_print_incident(incident);
    }
    if (index == 0) {
        puts("No incidents.");
    }
}

#include "admin/metrics.h"

#include "daemon/counters.h"
#include "system/json.h"

static void write_head(struct evbuffer *output, const char *name, bool is_counter, const char *help)
{
    const char *suffix = is_counter ? "_total" : "";
    evbuffer_add_printf(output, "# HELP portreeve_%s%s %s\n# TYPE portreeve_%s%s %s\n", name,
                        suffix, help, name, suffix, is_counter ? "counter" : "gauge");
}

static void write_gauge(struct evbuffer *output, const char *name, const char *help,
                        long long value)
{
    write_head(output, name, false, help);
    evbuffer_add_printf(output, "portreeve_%s %lld\n", name, value);
}

/* The keys are names from this program or plain words from its config, so none needs escaping. */
static void write_each(struct evbuffer *output, const char *name, const char *label,
                       json_t *numbers)
{
    for (void *entry = json_object_iter(numbers); entry;
         entry = json_object_iter_next(numbers, entry)) {
        evbuffer_add_printf(output, "portreeve_%s{%s=\"%s\"} %lld\n", name, label,
                            json_object_iter_key(entry),
                            json_integer_value(json_object_iter_value(entry)));
    }
}

static void write_patrol(const json_t *patrol, struct evbuffer *output)
{
    write_head(output, "patrol_components", false, "Components, by their last probe's result.");
    write_each(output, "patrol_components", "state", json_object_get(patrol, "states"));
    write_gauge(output, "patrol_open_incidents", "Components with a finding that still stands.",
                reeve_json_get_integer(patrol, "open_incidents"));
    write_gauge(output, "patrol_overdue", "Components that wait beyond the deadline.",
                reeve_json_get_integer(patrol, "overdue"));
    write_gauge(output, "patrol_running", "1 while the patrol's runner lives.",
                json_is_true(json_object_get(patrol, "running")));
}

static void write_fleet(const json_t *fleet, struct evbuffer *output)
{
    write_gauge(output, "fleet_connected", "1 while this node can use Redis.",
                json_is_true(json_object_get(fleet, "connected")));
    write_gauge(output, "fleet_nodes", "Nodes among which budgets are divided.",
                reeve_json_get_integer(fleet, "node_count"));
    write_head(output, "fleet_messages", true,
               "Messages between nodes, by their fate on this one.");
    write_each(output, "fleet_messages_total", "fate", json_object_get(fleet, "messages"));
}

void reeve_metrics_write(const json_t *status, struct evbuffer *output)
{
    write_head(output, "requests", true, "Requests, by the policy chosen for them.");
    write_each(output, "requests_total", "policy", json_object_get(status, "requests"));
    for (reeve_counter counter = 0; counter < REEVE_COUNTERS; counter++) {
        const char *name = reeve_counter_name(counter);
        write_head(output, name, true, reeve_counter_meaning(counter));
        evbuffer_add_printf(output, "portreeve_%s_total %lld\n", name,
                            reeve_json_get_integer(json_object_get(status, "counters"), name));
    }
    write_head(output, "networks", false, "Addresses and networks with a rule, by its kind.");
    write_each(output, "networks", "kind", json_object_get(status, "networks"));
    write_gauge(output, "alarms", "Kinds of visitor whose abuse is being held off.",
                reeve_json_get_integer(status, "alarm_count"));
    write_gauge(output, "observing", "1 if sites without a mode of their own restrict nobody.",
                strcmp(reeve_json_get_text(status, "mode"), "observe") == 0);
    write_gauge(output, "model_bytes", "Size of the model last published.",
                reeve_json_get_integer(status, "model_bytes"));
    write_gauge(output, "healthy", "1 while the daemon can publish and save.",
                json_is_true(json_object_get(status, "healthy")));
    write_gauge(output, "warnings", "Warnings that portreeve status shows.",
                (long long)json_array_size(json_object_get(status, "warnings")));
    if (json_object_get(status, "fleet")) {
        write_fleet(json_object_get(status, "fleet"), output);
    }
    if (json_object_get(status, "patrol")) {
        write_patrol(json_object_get(status, "patrol"), output);
    }
}

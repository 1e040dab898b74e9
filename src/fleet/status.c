/* The fleet as the operator sees it. What other nodes say of themselves is strangers' text. */
#include "fleet/state.h"
#include "system/clock.h"
#include "system/json.h"

/* A check's token bears its node's time, and the way without JavaScript counts seconds from it. */
#define CLOCK_GAP_TO_WARN (2 * REEVE_SECOND)

enum {
    NODES_SHOWN = 128, /* keeps the status within one write to the control socket */
    SLOW_ANSWERS_TO_WARN = 3
};

static json_t *text_of(const json_t *node, const char *key)
{
    return reeve_json_text(reeve_json_get_text(node, key));
}

static json_t *describe(const reeve_fleet *fleet, const json_t *node)
{
    char started[REEVE_TIME_TEXT_SIZE];
    const json_t *patrol = json_object_get(node, "patrol");
    return json_pack("{so so so ss sb sI sI sI sI}", "name", text_of(node, "name"), "admin",
                     text_of(node, "admin"), "version", text_of(node, "version"), "started",
                     reeve_clock_format(reeve_json_get_integer(node, "started"), started),
                     "is_this", reeve_node_is_this(fleet, node), "requests",
                     reeve_json_get_integer(node, "requests"), "refused",
                     reeve_json_get_integer(node, "refused"), "components",
                     reeve_json_get_integer(patrol, "load"), "open_incidents",
                     reeve_json_get_integer(patrol, "incidents"));
}

static void warn(json_t *status, const char *name, const char *text)
{
    json_array_append_new(json_object_get(status, "warnings"),
                          json_pack("{ss ss}", "name", name, "text", text));
}

static void add_warnings(const reeve_fleet *fleet, json_t *status)
{
    bool clocks_differ = false;
    bool releases_differ = fleet->snapshots_refused > 0 && !fleet->wants_snapshot;
    for (size_t i = 0; i < json_array_size(fleet->nodes); i++) {
        const json_t *node = json_array_get(fleet->nodes, i);
        reeve_time lead = reeve_json_get_integer(node, "clock_lead");
        clocks_differ |= lead > fleet->stream.clock_lead + CLOCK_GAP_TO_WARN ||
                         lead < fleet->stream.clock_lead - CLOCK_GAP_TO_WARN;
        releases_differ |= !reeve_node_has_this_version(node);
    }
    if (fleet->redis.is_ready && fleet->slow_answers >= SLOW_ANSWERS_TO_WARN) {
        warn(status, "redis_slow",
             "Redis answers slowly, so each node hears late of a visit's other requests; see to "
             "its load and the network");
    }
    if (clocks_differ) {
        warn(status, "fleet_clocks",
             "the nodes' clocks differ, so checks and timed overrides may end early or late; run "
             "NTP on all");
    }
    if (releases_differ) {
        warn(status, "fleet_releases",
             "some node has another release or learner, so not all is shared; give all the same");
    }
}

void reeve_fleet_add_status(const reeve_fleet *fleet, json_t *status)
{
    if (!fleet) {
        return;
    }
    json_t *nodes = json_array();
    for (size_t i = 0; i < REEVE_MIN(json_array_size(fleet->nodes), NODES_SHOWN); i++) {
        json_array_append_new(nodes, describe(fleet, json_array_get(fleet->nodes, i)));
    }
    const reeve_stream *stream = &fleet->stream;
    const reeve_stream_counts *counts = &stream->counts;
    uint64_t rejected = counts->rejected + fleet->rejected;
    json_object_set_new(
        status, "fleet",
        json_pack("{so sb sI so s{sI sI sI sI sI}}", "redis", reeve_json_text(fleet->address.name),
                  "connected",
                  fleet->redis.is_ready && stream->writer.is_ready && stream->reader.is_ready,
                  "node_count", (json_int_t)fleet->node_count, "nodes", nodes, "messages", "sent",
                  (json_int_t)counts->sent, "received", (json_int_t)counts->received, "rejected",
                  (json_int_t)rejected, "unsent", (json_int_t)counts->unsent, "missed",
                  (json_int_t)counts->missed));
    add_warnings(fleet, status);
}

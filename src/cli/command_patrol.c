/* `portreeve patrol`: reads the patrol's ledger, and leaves requests in it for the daemon. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/command.h"
#include "config/config.h"
#include "daemon/clock.h"
#include "patrol/print.h"
#include "patrol/report.h"
#include "store/file.h"
#include "store/socket.h"
#include "store/state.h"

enum {
    POLL_MICROSECONDS = 100000
};

typedef struct {
    const char *state;
    reeve_db *ledger;
    char **names;
    int name_count;
    bool json, all;
    uint64_t update;
} invocation;

static void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}

static bool daemon_runs(const invocation *call)
{
    int folder = open(call->state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int socket = folder < 0 ? -1 : reeve_socket_connect(folder, REEVE_STATE_SOCKET, SOCK_STREAM);
    bool runs = socket >= 0;
    reeve_descriptor_close(&socket);
    reeve_descriptor_close(&folder);
    return runs;
}

static bool patrol_runs(const invocation *call)
{
    return daemon_runs(call) &&
           reeve_db_integer(call->ledger, "SELECT has_runner FROM patrol", NULL);
}

static bool add_named(const invocation *call, json_t *components, reeve_error *error)
{
    for (int i = 0; i < call->name_count; i++) {
        json_t *matches = reeve_report_components(call->ledger, call->names[i]);
        size_t count = json_array_size(matches);
        json_array_extend(components, matches);
        json_decref(matches);
        if (count == 0) {
            return REEVE_FAIL(error,
                              "there is no component '%s'; `portreeve patrol --all` lists them",
                              call->names[i]);
        }
    }
    return true;
}

static bool needs_attention(const json_t *component)
{
    return json_is_integer(json_object_get(component, "open_incident")) ||
           json_object_size(json_object_get(component, "notes")) > 0;
}

static bool show_status(const invocation *call, reeve_error *error)
{
    json_t *status = reeve_report_summary(call->ledger);
    json_t *components =
        call->name_count ? json_array() : reeve_report_components(call->ledger, "*");
    json_object_set_new(status, "running", json_boolean(patrol_runs(call)));
    json_object_set_new(status, "components", components);
    bool succeeded = add_named(call, components, error) && reeve_db_finish(call->ledger, error);
    if (succeeded && call->json) {
        print_json(status);
    } else if (succeeded) {
        reeve_print_patrol_summary(status);
        const char *gap = "\n";
        size_t index;
        json_t *component;
        json_array_foreach (components, index, component) {
            if (call->all || call->name_count || needs_attention(component)) {
                fputs(gap, stdout);
                gap = "";
                reeve_print_component(component);
            }
        }
    }
    json_decref(status);
    return succeeded;
}

static bool show_incident(const invocation *call, reeve_error *error)
{
    char *end;
    int64_t id = strtoll(call->names[0], &end, 10);
    reeve_db *store = reeve_state_open(call->state, NULL, error);
    json_t *incident = store && !*end ? reeve_report_incident(call->ledger, store, id) : NULL;
    bool succeeded = store && reeve_db_finish(store, error) &&
                     reeve_db_finish(call->ledger, error) &&
                     (incident || REEVE_FAIL(error,
                                             "there is no incident '%s'; `portreeve patrol "
                                             "incidents --all` lists them",
                                             call->names[0]));
    if (succeeded) {
        (call->json ? print_json : reeve_print_incident)(incident);
    }
    json_decref(incident);
    reeve_db_close(store);
    return succeeded;
}

static bool show_incidents(const invocation *call, reeve_error *error)
{
    if (call->name_count > 0) {
        return call->name_count == 1 ? show_incident(call, error)
                                     : REEVE_FAIL(error, "give one incident's number, or none");
    }
    json_t *incidents = reeve_report_incidents(call->ledger, call->all);
    json_t *answer = json_pack("{so}", "incidents", incidents);
    bool succeeded = reeve_db_finish(call->ledger, error);
    if (succeeded && call->json) {
        print_json(answer);
    } else if (succeeded && json_array_size(incidents) == 0) {
        puts(call->all ? "No incidents." : "No open incidents.");
    }
    for (size_t i = 0; succeeded && !call->json && i < json_array_size(incidents); i++) {
        reeve_print_incident(json_array_get(incidents, i));
    }
    json_decref(answer);
    return succeeded;
}

static json_t *choose_components(const invocation *call, reeve_error *error)
{
    json_t *components = call->update
                             ? reeve_report_update_members(call->ledger, (int64_t)call->update)
                         : call->all ? reeve_report_components(call->ledger, "*")
                                     : json_array();
    if (call->all + (call->update > 0) + (call->name_count > 0) != 1) {
        reeve_error_set(error, "say which components: by their names, by --update or by --all");
    } else if (call->update && json_array_size(components) == 0) {
        reeve_error_set(error, "there is no open update %" PRIu64 "; `portreeve patrol` lists them",
                        call->update);
    } else if (add_named(call, components, error)) {
        return components;
    }
    json_decref(components);
    return NULL;
}

/* An update is accepted by what it changed, so a member that has changed further stays open. */
static bool submit(const invocation *call, reeve_task task, const json_t *components,
                   int64_t ids[2], reeve_error *error)
{
    reeve_time now = reeve_clock_now();
    if (!reeve_db_finish(call->ledger, error)) {
        return false;
    }
    reeve_db_begin(call->ledger, REEVE_DB_DURABLE);
    if (call->update && task == REEVE_TASK_ACCEPT) {
        reeve_request_accept_update(call->ledger, (int64_t)call->update, now);
        task = REEVE_TASK_PROBE;
    }
    for (size_t i = 0; i < json_array_size(components); i++) {
        const char *name =
            json_string_value(json_object_get(json_array_get(components, i), "name"));
        ids[1] = reeve_request_add(call->ledger, name, task, now);
        ids[0] = i == 0 ? ids[1] : ids[0];
    }
    return reeve_db_finish(call->ledger, error);
}

static bool await(const invocation *call, const int64_t ids[2], reeve_error *error)
{
    for (;; usleep(POLL_MICROSECONDS)) {
        int64_t existing;
        int64_t done;
        bool runs = patrol_runs(call);
        reeve_request_count(call->ledger, ids[0], ids[1], &existing, &done);
        if (!reeve_db_finish(call->ledger, error)) {
            return false;
        }
        if (done == ids[1] - ids[0] + 1) {
            return true;
        }
        if (!runs || existing < ids[1] - ids[0] + 1) {
            return REEVE_FAIL(error, "the patrol stopped before it had finished; run this again");
        }
    }
}

static bool show_results(const invocation *call, reeve_task task, const int64_t ids[2],
                         reeve_error *error)
{
    json_t *results = reeve_request_results(call->ledger, ids[0], ids[1]);
    size_t unclean = 0;
    size_t index;
    json_t *result;
    json_array_foreach (results, index, result) {
        unclean += strcmp(json_string_value(json_object_get(result, "state")), "clean") != 0;
        if (!call->json) {
            reeve_print_component(result);
        }
    }
    json_t *answer = json_pack("{so}", "components", results);
    if (call->json) {
        print_json(answer);
    }
    json_decref(answer);
    return reeve_db_finish(call->ledger, error) &&
           (task == REEVE_TASK_PROBE || unclean == 0 ||
            REEVE_FAIL(
                error, "%zu of %zu are still not clean; %s", unclean, index,
                task == REEVE_TASK_REPAIR
                    ? "check that they have a `repair`, and what it did"
                    : "a failed probe, a command's finding and a further change are not accepted"));
}

static bool act(const invocation *call, reeve_task task, reeve_error *error)
{
    json_t *components = choose_components(call, error);
    int64_t ids[2] = {1, 0};
    bool succeeded =
        components &&
        (patrol_runs(call) ||
         REEVE_FAIL(error, "the patrol is not running; start `portreeve serve` or `daemon`")) &&
        submit(call, task, components, ids, error) && await(call, ids, error) &&
        show_results(call, task, ids, error);
    json_decref(components);
    return succeeded;
}

static bool perform(const invocation *call, const char *verb, reeve_error *error)
{
    for (reeve_task task = REEVE_TASK_ACCEPT; task <= REEVE_TASK_PROBE; task++) {
        if (strcmp(verb, reeve_task_names[task]) == 0) {
            return act(call, task, error);
        }
    }
    if (call->update) {
        return REEVE_FAIL(error, "--update goes with probe, accept or repair");
    }
    if (strcmp(verb, "incidents") == 0) {
        return show_incidents(call, error);
    }
    return strcmp(verb, "status") == 0
               ? show_status(call, error)
               : REEVE_FAIL(error, "unknown action '%s'; `portreeve patrol --help` lists them",
                            verb);
}

static reeve_db *open_ledger(const char *state, reeve_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" REEVE_LEDGER_FILE, state);
    if (access(state, X_OK) == 0 && access(path, F_OK) != 0) {
        reeve_error_set(error, "no patrol has run in %s; add a `component` to the config", state);
        return NULL;
    }
    return reeve_ledger_open(state, NULL, error);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    invocation call = {0};
    const reeve_option own[] = {
        {"all", NULL, "every component; with `incidents`, the closed ones too", .flag = &call.all},
        {"update", "ID", "the components that changed alike in that update", .number = &call.update,
         .least = 1, .most = INT64_MAX},
        {"json", NULL, "print JSON", .flag = &call.json},
        {0}};
    static reeve_config_flags flags;
    reeve_config_flags_init(&flags, REEVE_FLAGS_STATE, own);
    const reeve_usage usage = {
        "patrol [ACTION] [NAME]... [OPTION]...",
        "  status [NAME]...  the deadline, and the components that need attention (the default)\n"
        "  incidents [ID]    open incidents, or one in full with the visits that wrote\n"
        "  probe NAME...     probe now, and wait for the result\n"
        "  accept NAME...    make the present state the baseline\n"
        "  repair NAME...    run the repair if there is a finding, even while repairs are "
        "suspended\n\n"
        "A NAME may hold wildcards.",
        flags.options, 0, INT_MAX};
    int first = reeve_options_parse(&usage, argc, argv, error);
    reeve_config *config = first < 0 ? NULL : reeve_config_load(&flags, error);
    call.ledger = config ? open_ledger(config->state, error) : NULL;
    bool succeeded = call.ledger != NULL;
    if (succeeded) {
        call.state = config->state;
        call.names = argv + first + 1;
        call.name_count = REEVE_MAX(argc - first - 1, 0);
        succeeded = perform(&call, first < argc ? argv[first] : "status", error);
    }
    reeve_db_close(call.ledger);
    reeve_config_free(config);
    return succeeded;
}

const reeve_command reeve_command_patrol = {
    "patrol", "Show the patrol's findings, probe now, accept a new baseline", run};

/* `portreeve patrol`: reads the patrol's ledger, and leaves requests in it for the daemon. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/client.h"
#include "cli/command.h"
#include "cli/operator.h"
#include "patrol/print.h"
#include "patrol/report.h"
#include "system/clock.h"
#include "system/json.h"

enum {
    POLL_MICROSECONDS = 100000
};

typedef struct {
    bool all;
    uint64_t update;
    reeve_operator *call;
    reeve_db *ledger;
    char **names; /* closed by NULL */
} invocation;

/* Consumes the result. */
static bool show(const invocation *self, json_t *result, void (*print)(json_t *),
                 reeve_error *error)
{
    return reeve_operator_print(self->call, reeve_db_finish_with(self->ledger, result, error),
                                print);
}

static bool patrol_runs(const invocation *self)
{
    return reeve_client_finds_daemon(self->call->state) &&
           reeve_db_integer(self->ledger, "SELECT has_runner FROM patrol", NULL);
}

static json_t *find_named(const invocation *self, reeve_error *error)
{
    json_t *components = json_array();
    for (char **name = self->names; *name; name++) {
        json_t *matches = reeve_report_components(self->ledger, *name);
        size_t count = json_array_size(matches);
        json_array_extend(components, matches);
        json_decref(matches);
        if (count == 0) {
            reeve_error_set(
                error, "there is no component '%s'; `portreeve patrol --all` lists them", *name);
            json_decref(components);
            return NULL;
        }
    }
    return components;
}

static void drop_quiet(json_t *components)
{
    for (size_t i = json_array_size(components); i-- > 0;) {
        const json_t *component = json_array_get(components, i);
        if (!reeve_json_get_integer(component, "open_incident") &&
            json_object_size(json_object_get(component, "notes")) == 0) {
            json_array_remove(components, i);
        }
    }
}

static bool show_status(const invocation *self, reeve_error *error)
{
    json_t *components =
        *self->names ? find_named(self, error) : reeve_report_components(self->ledger, "*");
    if (!components) {
        return false;
    }
    if (!*self->names && !self->all && !self->call->json) {
        drop_quiet(components);
    }
    json_t *status = reeve_report_summary(self->ledger);
    json_object_set_new(status, "running", json_boolean(patrol_runs(self)));
    json_object_set_new(status, "components", components);
    return show(self, status, reeve_print_patrol_status, error);
}

static bool show_incidents(const invocation *self, reeve_error *error)
{
    if (!*self->names) {
        return show(self,
                    json_pack("{so}", "incidents", reeve_report_incidents(self->ledger, self->all)),
                    reeve_print_incidents, error);
    }
    char *end;
    int64_t id = strtoll(*self->names, &end, 10);
    if (self->names[1]) {
        return REEVE_FAIL(error, "give one incident's number, or none");
    }
    if (!reeve_operator_open(self->call, error)) {
        return false;
    }
    json_t *incident = *end ? NULL : reeve_report_incident(self->ledger, self->call->db, id);
    reeve_error_set(error,
                    "there is no incident '%s'; `portreeve patrol incidents --all` lists them",
                    *self->names);
    return show(self, reeve_db_finish_with(self->call->db, incident, error), reeve_print_incident,
                error);
}

static json_t *choose_components(const invocation *self, reeve_error *error)
{
    if (self->all + (self->update > 0) + (*self->names != NULL) != 1) {
        reeve_error_set(error, "say which components: by their names, by --update or by --all");
        return NULL;
    }
    if (!self->update) {
        return self->all ? reeve_report_components(self->ledger, "*") : find_named(self, error);
    }
    json_t *members = reeve_report_update_members(self->ledger, (int64_t)self->update);
    if (json_array_size(members) == 0) {
        reeve_error_set(error, "there is no open update %" PRIu64 "; `portreeve patrol` lists them",
                        self->update);
        json_decref(members);
        return NULL;
    }
    return members;
}

/* An update is accepted by what it changed, so a member that has changed further stays open. */
static bool submit(const invocation *self, reeve_task task, reeve_requests *requests,
                   reeve_error *error)
{
    if (!patrol_runs(self)) {
        return REEVE_FAIL(error, "the patrol is not running; start `portreeve serve` or `daemon`");
    }
    json_t *components = reeve_db_finish_with(self->ledger, choose_components(self, error), error);
    if (!components) {
        return false;
    }
    reeve_db_begin(self->ledger, REEVE_DB_DURABLE);
    if (self->update && task == REEVE_TASK_ACCEPT) {
        reeve_request_accept_update(self->ledger, (int64_t)self->update, reeve_clock_now());
        task = REEVE_TASK_PROBE;
    }
    *requests = reeve_requests_add(self->ledger, components, task, reeve_clock_now());
    json_decref(components);
    return reeve_db_finish(self->ledger, error);
}

static bool await(const invocation *self, reeve_requests requests, reeve_error *error)
{
    for (;; usleep(POLL_MICROSECONDS)) {
        bool runs = patrol_runs(self);
        int64_t pending = reeve_requests_pending(self->ledger, requests);
        if (!reeve_db_finish(self->ledger, error)) {
            return false;
        }
        if (pending <= 0 || !runs) {
            return pending == 0 ||
                   REEVE_FAIL(error, "the patrol stopped before it had finished; run this again");
        }
    }
}

static bool act(const invocation *self, reeve_task task, reeve_error *error)
{
    reeve_requests requests;
    if (!submit(self, task, &requests, error) || !await(self, requests, error)) {
        return false;
    }
    json_t *results = reeve_requests_results(self->ledger, requests);
    size_t unclean = 0;
    size_t index;
    json_t *result;
    json_array_foreach (results, index, result) {
        unclean += strcmp(reeve_json_get_text(result, "state"), "clean") != 0;
    }
    const char *cause =
        task == REEVE_TASK_REPAIR
            ? "check that they have a `repair`, and what it did"
            : "a failed probe, a command's finding or a further change cannot be accepted";
    return show(self, json_pack("{so}", "components", results), reeve_print_components, error) &&
           (task == REEVE_TASK_PROBE || unclean == 0 ||
            REEVE_FAIL(error, "%zu of %zu are still not clean; %s", unclean, index, cause));
}

static bool perform(const invocation *self, const char *verb, reeve_error *error)
{
    for (reeve_task task = REEVE_TASK_ACCEPT; task <= REEVE_TASK_PROBE; task++) {
        if (strcmp(verb, reeve_task_names[task]) == 0) {
            return act(self, task, error);
        }
    }
    if (self->update) {
        return REEVE_FAIL(error, "--update goes with probe, accept or repair");
    }
    if (strcmp(verb, "incidents") == 0) {
        return show_incidents(self, error);
    }
    return strcmp(verb, "status") == 0
               ? show_status(self, error)
               : REEVE_FAIL(error, "unknown action '%s'; `portreeve patrol --help` lists them",
                            verb);
}

static bool open_and_perform(reeve_operator *call, reeve_error *error)
{
    if (!reeve_ledger_exists(call->state)) {
        return REEVE_FAIL(
            error, "no patrol has run in %s; check --state, or add a `component` to the config",
            call->state);
    }
    invocation self = *(const invocation *)call->flags;
    self.call = call;
    self.names = call->operands + (call->operand != NULL);
    self.ledger = reeve_ledger_open(call->state, NULL, error);
    bool succeeded = self.ledger && perform(&self, call->operand ? call->operand : "status", error);
    reeve_db_close(self.ledger);
    return succeeded;
}

static bool run(int argc, char **argv, reeve_error *error)
{
    invocation flags = {0};
    const reeve_option options[] = {
        {"all", NULL, "every component; with `incidents`, the closed ones too", .flag = &flags.all},
        {"update", "ID", "the components that changed alike in that update",
         .number = &flags.update, .least = 1, .most = INT64_MAX},
        {0}};
    const reeve_usage usage = {
        "patrol [ACTION] [NAME]... [OPTION]...",
        "  status [NAME]...  the deadline, and the components that need attention (the default)\n"
        "  incidents [ID]    open incidents, or one in full with the visits that wrote\n"
        "  probe NAME...     probe now, and wait for the result\n"
        "  accept NAME...    make the present state the baseline\n"
        "  repair NAME...    repair a finding, even while repairs are suspended\n\n"
        "A NAME may hold wildcards.",
        options, 0, INT_MAX};
    return reeve_operator_run(&usage, &flags, argc, argv, open_and_perform, error);
}

const reeve_command reeve_command_patrol = {
    "patrol", "Show the patrol's findings, probe now, accept a new baseline", run};

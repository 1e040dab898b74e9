#include <stdio.h>

#include "admin/client.h"
#include "cli/command.h"
#include "cli/operator.h"
#include "system/json.h"

#define TEXT(object, key) reeve_json_get_text(object, key)
#define NUMBER(object, key) reeve_json_get_integer(object, key)

static void print_mode(json_t *status)
{
    const char *mode = TEXT(status, "mode");
    printf("Mode      %s%s", mode, strcmp(mode, "observe") == 0 ? " (nobody is restricted)" : "");
    json_t *sites = json_object_get(status, "site_modes");
    for (void *entry = json_object_iter(sites); entry;
         entry = json_object_iter_next(sites, entry)) {
        printf("; %s: %s", json_object_iter_key(entry),
               json_string_value(json_object_iter_value(entry)));
    }
    putchar('\n');
    if (reeve_operator_nginx_observes(status)) {
        printf("          but `portreeve observe` in nginx's config leaves %s recent visits "
               "unrestricted\n",
               TEXT(status, "observed_by_nginx"));
    }
}

static void print_counters(json_t *status)
{
    json_t *requests = json_object_get(status, "requests");
    const char *separator = "Requests  ";
    for (void *entry = json_object_iter(requests); entry;
         entry = json_object_iter_next(requests, entry)) {
        printf("%s%lld %s", separator, json_integer_value(json_object_iter_value(entry)),
               json_object_iter_key(entry));
        separator = ", ";
    }
    const json_t *counters = json_object_get(status, "counters");
    printf("; %lld kept from the site\n", NUMBER(counters, "refused"));
    printf("Checks    %lld put, %lld passed\n", NUMBER(counters, "checks"),
           NUMBER(counters, "checks_passed"));
    printf("Verdicts  %lld wanted (%lld bothered), %lld unsure, %lld unwanted\n",
           NUMBER(counters, "wanted_outcomes"), NUMBER(counters, "bothered_outcomes"),
           NUMBER(counters, "unsure_outcomes"), NUMBER(counters, "unwanted_outcomes"));
    const json_t *networks = json_object_get(status, "networks");
    printf("Networks  %lld allowed, %lld denied; of crawlers, %lld listed and %lld verified\n",
           NUMBER(networks, "allowed"), NUMBER(networks, "denied"),
           NUMBER(networks, "listed_crawlers"), NUMBER(networks, "verified_crawlers"));
}

static void print_alarms(const json_t *status)
{
    const json_t *alarms = json_object_get(status, "alarms");
    for (size_t i = 0; i < json_array_size(alarms); i++) {
        const json_t *alarm = json_array_get(alarms, i);
        printf("Alarm     on %s since %s: %.1f visits a second (%s), and %s; policy %s%s\n",
               *TEXT(alarm, "site") ? TEXT(alarm, "site") : "the default site",
               TEXT(alarm, "since"), json_number_value(json_object_get(alarm, "visits_per_second")),
               TEXT(alarm, "kind"), TEXT(alarm, "cause"), TEXT(alarm, "policy"),
               strcmp(TEXT(alarm, "mode"), "observe") == 0 ? ", but only observed" : "");
        if (*TEXT(alarm, "path")) {
            printf("          %s, such as %s for \"%s\"\n", TEXT(alarm, "visitor_kind"),
                   TEXT(alarm, "path"), TEXT(alarm, "agent"));
        }
    }
    long long unlisted = NUMBER(status, "alarm_count") - (long long)json_array_size(alarms);
    if (unlisted > 0) {
        printf("Alarms    %lld more\n", unlisted);
    } else if (json_array_size(alarms) == 0) {
        puts("Alarms    none");
    }
}

static void print_patrol(const json_t *patrol)
{
    if (patrol) {
        printf("Patrol    components: %lld, open incidents: %lld; see `portreeve patrol`\n",
               NUMBER(patrol, "component_count"), NUMBER(patrol, "open_incidents"));
    }
}

static void print_fleet(const json_t *fleet)
{
    if (!fleet) {
        return;
    }
    const json_t *messages = json_object_get(fleet, "messages");
    printf("Fleet     %s Redis at %s; messages: %lld sent, %lld received, %lld rejected, %lld "
           "unsent, %lld missed\n",
           json_is_true(json_object_get(fleet, "connected")) ? "joined through" : "cut off from",
           TEXT(fleet, "redis"), NUMBER(messages, "sent"), NUMBER(messages, "received"),
           NUMBER(messages, "rejected"), NUMBER(messages, "unsent"), NUMBER(messages, "missed"));
    const json_t *nodes = json_object_get(fleet, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        printf("Node      %s, %s%s: %lld requests, %lld kept from the site", TEXT(node, "name"),
               TEXT(node, "admin"),
               json_is_true(json_object_get(node, "is_this")) ? " (this one)" : "",
               NUMBER(node, "requests"), NUMBER(node, "refused"));
        if (NUMBER(node, "components") > 0) {
            printf("; probes %lld components, %lld open incidents", NUMBER(node, "components"),
                   NUMBER(node, "open_incidents"));
        }
        putchar('\n');
    }
}

static void print_status(json_t *status)
{
    if (!json_is_true(json_object_get(status, "running"))) {
        return;
    }
    printf("Daemon    running since %s as process %lld, version %s\n", TEXT(status, "started"),
           NUMBER(status, "pid"), TEXT(status, "version"));
    printf("Admin     %s\n", TEXT(status, "admin"));
    print_mode(status);
    printf("Model     published %s by the %s learner%s\n",
           *TEXT(status, "model_published") ? TEXT(status, "model_published") : "never",
           TEXT(status, "learner"),
           json_is_true(json_object_get(status, "learning")) ? "" : ", frozen");
    const char *evidence = TEXT(status, "last_evidence");
    printf("Evidence  %s%s\n", *evidence ? "last came from nginx at " : "none from nginx yet",
           evidence);
    print_counters(status);
    print_alarms(status);
    print_patrol(json_object_get(status, "patrol"));
    print_fleet(json_object_get(status, "fleet"));
    const json_t *warnings = json_object_get(status, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        printf("Warning   %s\n", TEXT(json_array_get(warnings, i), "text"));
    }
}

static bool show_status(reeve_operator *call, reeve_error *error)
{
    json_t *status = reeve_client_status(call->state, error);
    bool running = status != NULL;
    if (!running) {
        status = json_pack("{sb so}", "running", false, "error", reeve_json_text(error->text));
    }
    return reeve_operator_print(call, status, print_status) && running;
}

static bool run(int argc, char **argv, reeve_error *error)
{
    const reeve_usage usage = {"status [OPTION]...",
                               "Shows what the daemon has counted since it started, the abuse that "
                               "it holds off, and what\n"
                               "is wrong. It fails if no daemon answers.",
                               NULL, 0, 0};
    return reeve_operator_run(&usage, NULL, argc, argv, show_status, error);
}

const reeve_command reeve_command_status = {"status", "Show counters, alarms and warnings", run};

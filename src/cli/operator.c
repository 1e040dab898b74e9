#include "cli/operator.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/amend.h"
#include "admin/client.h"
#include "config/config.h"
#include "daemon/clock.h"
#include "store/json.h"
#include "store/state.h"

enum {
    OWN_OPTIONS_MAX = 8
};

bool reeve_operator_run(const reeve_usage *usage, const void *flags, int argc, char **argv,
                        bool (*run)(reeve_operator *call, reeve_error *error), reeve_error *error)
{
    static reeve_config_flags config_flags;
    reeve_operator call = {.flags = flags};
    reeve_option own[OWN_OPTIONS_MAX + 2] = {{"json", NULL, "print JSON", .flag = &call.json}};
    for (size_t i = 0; usage->options && usage->options[i].name && i < OWN_OPTIONS_MAX; i++) {
        own[i + 1] = usage->options[i];
    }
    reeve_config_flags_init(&config_flags, REEVE_FLAGS_STATE, own);
    reeve_usage whole = *usage;
    whole.options = config_flags.options;
    int first = reeve_options_parse(&whole, argc, argv, error);
    reeve_config *config = first < 0 ? NULL : reeve_config_load(&config_flags, error);
    if (!config) {
        return false;
    }
    call.state = reeve_config_find_state(config);
    call.operand = first < argc ? argv[first] : NULL;
    call.operands = argv + first;
    bool succeeded = run(&call, error);
    reeve_db_close(call.db);
    reeve_config_free(config);
    return succeeded;
}

bool reeve_operator_open(reeve_operator *call, reeve_error *error)
{
    call->db = reeve_state_open(call->state, NULL, error);
    return call->db != NULL;
}

bool reeve_operator_print(const reeve_operator *call, json_t *result, void (*print)(json_t *result))
{
    if (!result) {
        return false;
    }
    if (call->json) {
        json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(REEVE_JSON_DIGITS));
        putchar('\n');
    } else {
        print(result);
    }
    json_decref(result);
    return true;
}

bool reeve_operator_nginx_observes(const json_t *status)
{
    const char *share = reeve_json_get_text(status, "observed_by_nginx");
    return *share && strcmp(share, "none") != 0;
}

static const char *actor(void)
{
    const char *behind_sudo = getenv("SUDO_USER");
    const struct passwd *entry = getpwuid(getuid());
    return getuid() == 0 && behind_sudo ? behind_sudo : entry ? entry->pw_name : "unknown";
}

static void print_order(json_t *result)
{
    puts(reeve_json_get_text(result, "text"));
    const json_t *doubts = json_object_get(result, "doubts");
    for (size_t i = 0; i < json_array_size(doubts); i++) {
        puts(json_string_value(json_array_get(doubts, i)));
    }
    if (!json_is_true(json_object_get(result, "daemon_answered"))) {
        puts(json_is_true(json_object_get(result, "in_force"))
                 ? "No daemon answers, so this was put straight into the model that nginx uses."
                 : "No daemon answers, so this takes effect when one runs.");
    }
}

static bool tell_daemon(const reeve_operator *call, const reeve_order *order, json_t *result)
{
    reeve_error ignored;
    json_t *status = reeve_client_status(call->state, &ignored);
    bool answered = status != NULL;
    if (strcmp(order->subject, "on") == 0 && reeve_operator_nginx_observes(status)) {
        json_array_append_new(
            json_object_get(result, "doubts"),
            json_string("Where nginx's config says `portreeve observe`, that still holds."));
    }
    json_decref(status);
    return answered;
}

bool reeve_operator_order(reeve_operator *call, const reeve_order_text *text, reeve_error *error)
{
    reeve_order order;
    if (!reeve_order_parse(text, reeve_clock_now(), &order, error) ||
        !reeve_operator_open(call, error)) {
        return false;
    }
    reeve_merged_rules before = reeve_amend_prepare(call->db);
    json_t *result = reeve_db_finish(call->db, error)
                         ? reeve_order_carry_out(&order, actor(), call->db, error)
                         : NULL;
    if (result) {
        bool answered = tell_daemon(call, &order, result);
        bool in_force = answered || reeve_amend_model(call->db, call->state, &before, &order);
        json_object_update_new(
            result, json_pack("{sb sb}", "daemon_answered", answered, "in_force", in_force));
    }
    reeve_merged_rules_free(&before);
    return reeve_operator_print(call, result, print_order);
}

static void print_orders(json_t *result)
{
    const json_t *lists[] = {json_object_get(result, "overrides"),
                             json_object_get(result, "modes")};
    if (json_array_size(lists[0]) + json_array_size(lists[1]) == 0) {
        puts("No command has set an override or a mode. Those of the config file are not listed.");
    }
    for (size_t list = 0; list < REEVE_COUNT(lists); list++) {
        for (size_t i = 0; i < json_array_size(lists[list]); i++) {
            const json_t *row = json_array_get(lists[list], i);
            const char *site = reeve_json_get_text(row, "site");
            const char *expires = reeve_json_get_text(row, "expires");
            printf("%-5s  %-18s  on %s, since %s%s%s\n",
                   list ? "mode" : reeve_json_get_text(row, "effect"),
                   reeve_json_get_text(row, list ? "mode" : "subject"), *site ? site : "every site",
                   reeve_json_get_text(row, "time"), *expires ? " until " : "", expires);
        }
    }
}

bool reeve_operator_list(reeve_operator *call, const char *site_text, reeve_error *error)
{
    char site[REEVE_SITE_SIZE];
    if (!reeve_site_parse(site_text, site, error) || !reeve_operator_open(call, error)) {
        return false;
    }
    json_t *orders = reeve_orders_json(call->db, site, reeve_clock_now());
    return reeve_operator_print(call, reeve_db_finish_with(call->db, orders, error), print_orders);
}

typedef struct {
    reeve_order_text order;
    bool undo, list;
} override_flags;

static bool run_override(reeve_operator *call, reeve_error *error)
{
    const override_flags *flags = call->flags;
    reeve_order_text order = flags->order;
    if (flags->list == (call->operand != NULL)) {
        return REEVE_FAIL(error, "give either an address or network, such as 192.0.2.7, or --list");
    }
    if (flags->list && (flags->undo || order.duration)) {
        return REEVE_FAIL(error, "--list changes nothing; leave out --undo and --for");
    }
    order.kind = flags->undo ? REEVE_ORDER_UNDO : order.kind;
    order.subject = call->operand;
    return flags->list ? reeve_operator_list(call, order.site, error)
                       : reeve_operator_order(call, &order, error);
}

bool reeve_operator_override(reeve_order_kind kind, const char *description, int argc, char **argv,
                             reeve_error *error)
{
    override_flags flags = {.order.kind = kind};
    const reeve_option options[] = {
        REEVE_SITE_OPTION(&flags.order.site),
        {"for", "DURATION", "end it after so long, such as 30m, 12h or 7d",
         .text = &flags.order.duration},
        {"undo", NULL, "remove the override for this address, network or kind",
         .flag = &flags.undo},
        {"list", NULL, "list every override and mode", .flag = &flags.list},
        {0},
    };
    char synopsis[64];
    snprintf(synopsis, sizeof synopsis, "%s ADDRESS|NETWORK|KIND [OPTION]...",
             reeve_order_name(kind));
    return reeve_operator_run(&(reeve_usage){synopsis, description, options, 0, 1}, &flags, argc,
                              argv, run_override, error);
}

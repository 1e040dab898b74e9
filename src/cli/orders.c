#include "cli/orders.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/amend.h"
#include "admin/client.h"
#include "system/clock.h"
#include "system/json.h"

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
    bool in_force = json_is_true(json_object_get(result, "in_force"));
    if (!json_is_true(json_object_get(result, "daemon_answered"))) {
        puts(in_force
                 ? "No daemon answers, so this was put straight into the model that nginx uses."
                 : "No daemon answers, so this takes effect when one runs.");
    } else if (!in_force) {
        puts("It takes effect only when the daemon can publish again; see `portreeve status`.");
    }
}

static bool can_publish(const json_t *status)
{
    const json_t *warnings = json_object_get(status, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *name = reeve_json_get_text(json_array_get(warnings, i), "name");
        if (strcmp(name, "model") == 0 || strcmp(name, "link_folder") == 0) {
            return false;
        }
    }
    return true;
}

/* Returns the daemon's status, or NULL if none answers. */
static json_t *tell_daemon(const reeve_operator *call, const reeve_order *order, json_t *result)
{
    reeve_error ignored;
    json_t *status = reeve_client_status(call->state, &ignored);
    if (strcmp(order->subject, "on") == 0 && reeve_operator_nginx_observes(status)) {
        json_array_append_new(
            json_object_get(result, "doubts"),
            json_string("Where nginx's config says `portreeve observe`, that still holds."));
    }
    return status;
}

/* Carries the order out, sees that it reaches nginx, and says so. */
static bool give_order(reeve_operator *call, const reeve_order_text *text, reeve_error *error)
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
        json_t *status = tell_daemon(call, &order, result);
        bool in_force = status ? can_publish(status)
                               : reeve_amend_model(call->db, call->state, &before, &order);
        json_object_update_new(
            result, json_pack("{sb sb}", "daemon_answered", status != NULL, "in_force", in_force));
        json_decref(status);
    }
    reeve_merged_rules_free(&before);
    return reeve_operator_print(call, result, print_order);
}

static bool run_simple_order(reeve_operator *call, reeve_error *error)
{
    reeve_order_text order = *(const reeve_order_text *)call->flags;
    order.subject = call->operand;
    return give_order(call, &order, error);
}

bool reeve_operator_order(reeve_order_kind kind, const char *synopsis, const char *description,
                          int argc, char **argv, reeve_error *error)
{
    reeve_order_text order = {.kind = kind};
    const reeve_option options[] = {REEVE_SITE_OPTION(&order.site), {0}};
    return reeve_operator_run(&(reeve_usage){synopsis, description, options, 1, 1}, &order, argc,
                              argv, run_simple_order, error);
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

static bool list_orders(reeve_operator *call, const char *site_text, reeve_error *error)
{
    char site[REEVE_SITE_SIZE];
    if (!reeve_site_parse(site_text, site, error) || !reeve_operator_open(call, error)) {
        return false;
    }
    json_t *orders = reeve_orders_json(call->db, site, 0, reeve_clock_now());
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
    return flags->list ? list_orders(call, order.site, error) : give_order(call, &order, error);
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

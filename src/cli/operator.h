/* What the operator's commands share: their flags, the store, and their output. */
#pragma once

#include "admin/order.h"
#include "cli/options.h"

typedef struct {
    const char *state; /* the folder */
    bool json;
    const char *operand; /* the first; NULL if none was given */
    char **operands;     /* all, closed by NULL */
    reeve_db *db;        /* NULL until reeve_operator_open */
    const void *flags;   /* the command's own */
} reeve_operator;

/* Reads --state, --config and --json beside the usage's own options, and calls `run`. */
bool reeve_operator_run(const reeve_usage *usage, const void *flags, int argc, char **argv,
                        bool (*run)(reeve_operator *call, reeve_error *error), reeve_error *error);

REEVE_MUST_CHECK bool reeve_operator_open(reeve_operator *call, reeve_error *error);

/* Prints and frees `result`: as JSON if asked, and else by `print`. False if it is NULL. */
bool reeve_operator_print(const reeve_operator *call, json_t *result,
                          void (*print)(json_t *result));

#define REEVE_SITE_OPTION(destination)                                                  \
    {                                                                                   \
        "site", "NAME", "only on the site with this server name", .text = (destination) \
    }

/* Whether the status tells of recent visits that nginx's own config lets be observed only. */
bool reeve_operator_nginx_observes(const json_t *status);

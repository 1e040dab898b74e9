/* The commands that give an order. Each function is the whole of a command. */
#pragma once

#include "cli/operator.h"

/* For `forget` and `mode`, which take a subject and --site. */
bool reeve_operator_order(reeve_order_kind kind, const char *synopsis, const char *description,
                          int argc, char **argv, reeve_error *error);

/* For `allow` and `deny`, which also take --for, --undo and --list. */
bool reeve_operator_override(reeve_order_kind kind, const char *description, int argc, char **argv,
                             reeve_error *error);

/* A command's flags, declared once for both parsing and --help. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    REEVE_OPTION_REPEATS_MAX = 256
};

typedef struct {
    const char *values[REEVE_OPTION_REPEATS_MAX];
    int count;
} reeve_option_list;

/* Exactly one of the four destinations is set. A table ends with a NULL name. */
typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* its name in the help; NULL for a switch */
    const char *help;
    bool *flag;
    const char **text;
    reeve_option_list *list;
    uint64_t *number;
    uint64_t least, most; /* of a number */
} reeve_option;

typedef struct {
    const char *synopsis; /* such as "explain ID|ADDRESS [OPTION]..." */
    const char *description;
    const reeve_option *options;
    int operands_least, operands_most;
} reeve_usage;

/*
 * Stores each flag's value, and returns the index in argv of the first operand, or -1 with the
 * error set. On --help it prints the help and exits.
 */
int reeve_options_parse(const reeve_usage *usage, int argc, char **argv, reeve_error *error);

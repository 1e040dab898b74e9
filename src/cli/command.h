/* A subcommand of `portreeve`. The build finds each src/cli/command_NAME.c by its name. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *name; /* one or two words, such as "sim filter" */
    const char *summary;
    /* argv[0] is the name's last word. On false, main prints the error and exits with 1. */
    bool (*run)(int argc, char **argv, reeve_error *error);
} reeve_command;

/* Ends with NULL. */
extern const reeve_command *const reeve_commands[];

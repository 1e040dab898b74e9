/* Lays the command line over what the file said. */
#pragma once

#include "config/config.h"

/* A flag replaces the file's value, also of a list. Relative paths start at `folder`. */
REEVE_MUST_CHECK bool reeve_config_flags_apply(const reeve_config_flags *flags, const char *folder,
                                               reeve_config *config, reeve_error *error);

/* Turns the settings into the rules that the filter takes. */
#pragma once

#include "config/config.h"

/* Fills `config->rules`; false if they pass one of the filter's limits. */
REEVE_MUST_CHECK bool reeve_config_build_rules(reeve_config *config, reeve_error *error);

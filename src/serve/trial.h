/* Tries a config on nginx, without touching the state folder or the configured ports. */
#pragma once

#include "config/config.h"

/* Whether the config has a setting that only `serve` uses and that only nginx can judge. */
bool reeve_trial_is_needed(const reeve_config *config);

REEVE_MUST_CHECK bool reeve_trial_run(const reeve_config *config, reeve_error *error);

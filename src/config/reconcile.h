/* Judges the settings that are each valid but bear on one another. */
#pragma once

#include "config/config.h"

/* Also moves the admin listener off its default port, if a site needs that. */
REEVE_MUST_CHECK bool reeve_config_reconcile(reeve_config *config, reeve_error *error);

/* Runs a private nginx and the daemon, and keeps both running. */
#pragma once

#include "config/config.h"

/* Runs until SIGINT or SIGTERM. False only if it could not start. */
REEVE_MUST_CHECK bool reeve_serve_run(const reeve_config_flags *flags, reeve_error *error);

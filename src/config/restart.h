/* The settings that a reload cannot change. */
#pragma once

#include "config/config.h"

/* Each gives the name of such a setting that differs, or NULL. */
const char *reeve_restart_for_daemon(const reeve_config *running, const reeve_config *fresh);
const char *reeve_restart_for_serve(const reeve_config *running, const reeve_config *fresh);

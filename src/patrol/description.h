/* What the runner tells the daemon of the config and its components: no path, user or command. */
#pragma once

#include "patrol/job.h"

/* `{scheduler, budget, tick, mass_update, components}`. The job names no component. */
json_t *reeve_description_make(const reeve_job *all, uid_t daemon_user);

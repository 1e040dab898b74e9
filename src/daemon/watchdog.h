/* systemd's watchdog, which restarts a service that has gone silent. */
#pragma once

#include <stdbool.h>

bool reeve_watchdog_is_set(void);

/* Says that this process is alive, if the service has a WatchdogSec. It never waits. */
void reeve_watchdog_beat(void);

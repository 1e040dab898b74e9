/* systemd's watchdog, which restarts a service that has gone silent. */
#pragma once

/* Says that this process is alive, if the service has a WatchdogSec. It never waits. */
void reeve_watchdog_beat(void);

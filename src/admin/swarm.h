/*
 * The demo's short swarm, for a newcomer to watch being learnt. It goes only to the demo site's own
 * listener, over loopback, and is bounded in rate, time and connections.
 */
#pragma once

#include <event2/event.h>
#include <jansson.h>

#include "config/config.h"

typedef struct reeve_swarm reeve_swarm;

/* NULL unless `config` serves the demo site in plain HTTP on a fixed port of IPv4's loopback. */
reeve_swarm *reeve_swarm_new(struct event_base *events, const reeve_config *config);

/* `swarm` may be NULL. */
void reeve_swarm_free(reeve_swarm *swarm);

/* Does nothing while it runs. */
void reeve_swarm_start(reeve_swarm *swarm);
void reeve_swarm_stop(reeve_swarm *swarm);

/* {"url", "seconds_left"} */
json_t *reeve_swarm_json(const reeve_swarm *swarm);

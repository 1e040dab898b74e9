/* Counters over time, for charts. They hold nothing of any visitor. */
#pragma once

#include "base/time.h"
#include "store/db.h"

void reeve_traffic_add(reeve_db *db, reeve_time time, const char *counter, uint64_t count);

/*
 * The last `span` in equal steps, as {"step": seconds, "times": [Unix seconds],
 * "counters": {name: [count]}}. A counter that stayed at zero is left out. For one `site`, the main
 * counters are summed from its stored outcomes; an empty one stands for all, exactly counted.
 */
json_t *reeve_traffic_json(reeve_db *db, const char *site, reeve_time now, reeve_time span);

/* Also joins the short steps that no chart needs any more into minutes. */
void reeve_traffic_expire(reeve_db *db, reeve_time before, reeve_time now);

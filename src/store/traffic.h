/* Counters by the minute, for charts. They hold nothing of any visitor. */
#pragma once

#include "base/time.h"
#include "store/db.h"

void reeve_traffic_add(reeve_db *db, reeve_time time, const char *counter, uint64_t count);

/*
 * The last `span` in equal steps of whole minutes, as {"step": seconds, "times": [Unix seconds],
 * "counters": {name: [count]}}. A counter that stayed at zero is left out.
 */
json_t *reeve_traffic_json(reeve_db *db, reeve_time now, reeve_time span);

void reeve_traffic_expire(reeve_db *db, reeve_time before);

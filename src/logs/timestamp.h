/* The ways in which logs write the time. */
#pragma once

#include "base/span.h"
#include "base/time.h"

/*
 * Reads "10/Oct/2025:13:55:36 +0200", "2025-10-10T13:55:36.123+02:00" (also with slashes or a
 * space), or a Unix time in seconds or finer, from the start of the text. No zone means UTC.
 * Returns 0 if there is no such time.
 */
reeve_time reeve_timestamp_parse(reeve_span text);

/* Files of networks: one a line with `#` comments, or JSON as crawlers and CDNs publish it. */
#pragma once

#include "config/config.h"

/* Adds the file's networks, and fails if it has none. In JSON, any string may be one. */
REEVE_MUST_CHECK bool reeve_ranges_read(reeve_pool *pool, const char *path,
                                        reeve_networks *networks, reeve_error *error);

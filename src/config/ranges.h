/* Files of networks: one a line with `#` comments, or JSON as crawlers and CDNs publish it. */
#pragma once

#include "config/config.h"

/* Adds the file's networks, of which there must be one. Of JSON it takes every string that is one.
 */
REEVE_MUST_CHECK bool reeve_ranges_read(reeve_pool *pool, const char *path,
                                        reeve_networks *networks, reeve_error *error);

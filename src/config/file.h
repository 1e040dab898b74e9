/* Reads the text of a config file, through libConfuse, into the settings that it names. */
#pragma once

#include "config/config.h"

/* Relative paths start at `folder`. An error starts with "LINE: ". Not reentrant. */
REEVE_MUST_CHECK bool reeve_config_parse(reeve_config *config, reeve_span text, const char *folder,
                                         reeve_error *error);

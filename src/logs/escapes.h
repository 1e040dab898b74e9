/* Undoes the escapes of logs and URLs. No result is longer than its text. */
#pragma once

#include "base/span.h"

/* Backslash escapes, as Apache, nginx and JSON write them. */
reeve_span reeve_unescape_text(reeve_span text, char *room);

/* IIS writes the spaces of an agent as plus signs. */
reeve_span reeve_unescape_spaces(reeve_span text, char *room);

/* Decodes %HH and merges slashes, as nginx does. */
reeve_span reeve_unescape_path(reeve_span path, char *room);

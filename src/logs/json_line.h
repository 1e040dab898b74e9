/*
 * Lines of JSON, as nginx, Caddy and Traefik write them. A JSON library would refuse many: nginx
 * passes bytes that are no UTF-8 through, or escapes them as \xHH.
 */
#pragma once

#include "logs/entry.h"

/*
 * Fills a blank entry from the keys that it knows, at any depth, leaving escapes in place. False
 * if the line is no whole object or tells of no access. A wrapped line is put in `envelope`.
 */
bool reeve_json_line_read(reeve_span line, reeve_entry *entry, reeve_span *envelope);

/* What stays the same of a script while its data changes: the names that its code uses. */
#pragma once

#include <jansson.h>

#include "patrol/digest.h"

typedef struct {
    reeve_digest shape;
    bool loads; /* it uses a name that can load or send something */
} reeve_script;

reeve_script reeve_script_read(const char *code);

/* Adds, as keys of `hosts`, what follows each "//" or "\/\/" inside a string and has a dot. */
void reeve_script_hosts(const char *code, json_t *hosts);

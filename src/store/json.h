/* Strangers' bytes as JSON strings, which Jansson would refuse unless they are UTF-8. */
#pragma once

#include <jansson.h>

#include "base/span.h"

/* The bytes as reeve_text_printable shows them, so that the string is safe in a terminal too. */
json_t *reeve_json_span(reeve_span bytes);
json_t *reeve_json_text(const char *text);

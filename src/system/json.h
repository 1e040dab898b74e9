/* Strangers' bytes as JSON strings, which Jansson would refuse unless they are UTF-8. */
#pragma once

#include <jansson.h>

#include "base/span.h"
#include "base/time.h"

enum {
    REEVE_JSON_DIGITS = 4 /* significant, of a real number */
};

/* The bytes as reeve_text_printable shows them, so that the string is safe in a terminal too. */
json_t *reeve_json_span(reeve_span bytes);
json_t *reeve_json_text(const char *text);

/* As reeve_clock_format writes it; null for 0. */
json_t *reeve_json_time(reeve_time time);

/* A member of an object; "" or 0 if it is missing or of another type. */
const char *reeve_json_get_text(const json_t *object, const char *key);
long long reeve_json_get_integer(const json_t *object, const char *key);

/* What report.h gives, as text for a terminal. Its strings are printable already. */
#pragma once

#include <jansson.h>

/* A summary with `components`; `{components}`; `{incidents}`; and one incident. */
void reeve_print_patrol_status(json_t *status);
void reeve_print_components(json_t *result);
void reeve_print_incidents(json_t *result);
void reeve_print_incident(json_t *incident);

/* What report.h gives, as text for a terminal. Its strings are printable already. */
#pragma once

#include <jansson.h>

void reeve_print_patrol_summary(const json_t *summary);

/* One line, its notes, and its `incident` if it has that key. */
void reeve_print_component(json_t *component);
void reeve_print_incident(const json_t *incident);

/* The timeline of a replay as stacked bars, in HTML that the report's style sheet lays out. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void reeve_chart_write(const json_t *timeline, FILE *out);

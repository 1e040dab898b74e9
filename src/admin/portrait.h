/* Puts into words what a kind of visitor is, and what its visits did. */
#pragma once

#include <jansson.h>

#include "filter/evidence.h"

/* Such as "Programs that read under a browser's name". */
json_t *reeve_portrait_name(const reeve_context *context, const reeve_tally *sum);

/* An array of sentences. */
json_t *reeve_portrait_evidence(const reeve_tally *sum);

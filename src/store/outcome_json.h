/* An outcome as the operator sees it: in explanations, the dashboard and the decision log. */
#pragma once

#include <jansson.h>

#include "filter/trainer.h"

json_t *reeve_outcome_json(const reeve_outcome *outcome, const reeve_settings *settings);

/* The signs that were seen, by name. */
json_t *reeve_tally_json(const reeve_tally *tally);

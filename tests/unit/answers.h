/* What must hold of every decision and of the answer to it, whatever was asked. */
#pragma once

#include "filter/answer.h"

/* NULL, or the rule that is broken. */
const char *answer_breaks_promise(const reeve_filter *filter, const reeve_request *request,
                                  const reeve_decision *decision);

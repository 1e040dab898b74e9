/* What `serve` prints once it is up: what to open, and one thing to try. */
#pragma once

#include "daemon/claim.h"
#include "serve/workspace.h"

void reeve_greeting_print(const reeve_config *config, const reeve_workspace *workspace,
                          const reeve_claim *claim);

/* An outcome as a row of its table. */
#pragma once

#include "store/outcomes.h"

/* These take a row with all the columns. */
reeve_outcome reeve_outcome_row_read(sqlite3_stmt *row, const reeve_settings *settings);

/* The stored names hold even for a policy that has since left the config. */
reeve_span reeve_outcome_row_policy(sqlite3_stmt *row);
reeve_span reeve_outcome_row_applied(sqlite3_stmt *row);

/* A network's rows have addresses from its own up to this one. */
reeve_address reeve_outcomes_last_address(const reeve_network *network);

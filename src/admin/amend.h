/* Takes an order to nginx without the daemon, by changing the rules in the last model. */
#pragma once

#include "admin/order.h"
#include "store/overrides.h"

/* The overrides as they stand: take them before the order is carried out, and free them after. */
reeve_merged_rules reeve_amend_prepare(reeve_db *db);

/*
 * False if there is no model to change. The model keeps its age, so what was learnt still runs out.
 * Root is given up for the owner of the state.
 */
bool reeve_amend_model(reeve_db *db, const char *state_folder, const reeve_merged_rules *before,
                       const reeve_order *order);

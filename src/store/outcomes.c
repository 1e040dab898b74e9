/* Which outcomes are kept, and for how long. */
#include "store/outcomes.h"

#include "store/outcome_row.h"

reeve_shelf reeve_outcome_shelf(const reeve_outcome *outcome)
{
    if (outcome->report.tally.counts[REEVE_SIGN_WRITES] > 0) {
        return REEVE_SHELF_WRITING;
    }
    if (outcome->report.policy == REEVE_POLICY_PASS) {
        return REEVE_SHELF_PASSED;
    }
    return outcome->verdict == REEVE_VERDICT_UNWANTED ? REEVE_SHELF_HELD_OFF : REEVE_SHELF_BOTHERED;
}

void reeve_outcomes_trim(reeve_db *db, reeve_shelf shelf)
{
    reeve_db_run(db,
                 "DELETE FROM outcomes WHERE shelf = ?1 AND id <="
                 " (SELECT id FROM outcomes WHERE shelf = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(shelf), REEVE_DB_INTEGER(REEVE_SHELF_ROWS_MAX)));
}

/* A row dated ahead by a wrong clock goes with the first row that was stored after it. */
int64_t reeve_outcomes_expire(reeve_db *db, reeve_time before, reeve_time now)
{
    return reeve_db_run(db,
                        "DELETE FROM outcomes WHERE time < ?1"
                        " OR (time > ?2 AND id < (SELECT max(id) FROM outcomes WHERE time < ?1))",
                        REEVE_DB_VALUES(REEVE_DB_INTEGER(before), REEVE_DB_INTEGER(now)));
}

reeve_address reeve_outcomes_last_address(const reeve_network *network)
{
    reeve_address last = network->address;
    for (unsigned bit = network->bits; bit < 8 * sizeof last; bit++) {
        last.bytes[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
    }
    return last;
}

int64_t reeve_outcomes_forget(reeve_db *db, const reeve_network *network, const char *site)
{
    reeve_address last = reeve_outcomes_last_address(network);
    return reeve_db_run(db,
                        "DELETE FROM outcomes WHERE address BETWEEN ? AND ? AND ? IN ('', site)",
                        REEVE_DB_VALUES(REEVE_DB_BLOB(&network->address, sizeof last),
                                        REEVE_DB_BLOB(&last, sizeof last), REEVE_DB_TEXT(site)));
}

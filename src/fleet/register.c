#include "fleet/register.h"

#include "admin/order.h"
#include "store/outcomes.h"
#include "store/overrides.h"

/* The table's key is the slot: which override, mode or forget an entry is about. */
#define SLOT                                                                                       \
    "CASE action WHEN 'mode' THEN 'mode ' || site WHEN 'forget' THEN 'forget ' || site || ' ' || " \
    "subject ELSE 'override ' || site || ' ' || subject END"
#define IN_FORCE                                                                      \
    "(SELECT time, effect AS action, subject, site, expires FROM overrides UNION ALL" \
    " SELECT time, 'mode', mode, site, 0 FROM modes)"
#define STANDS "(action IN ('allow', 'deny') OR (action = 'mode' AND subject != 'default'))"
#define ENTER \
    "INSERT INTO shared_orders SELECT " SLOT ", time, action, subject, site, expires FROM "
#define OR_ELSE                                                                                   \
    " ON CONFLICT DO UPDATE SET action = excluded.action, subject = excluded.subject, expires = " \
    "excluded.expires, time = "

void reeve_register_update(reeve_db *db, reeve_time now)
{
    /* An order given here beats the one that it replaced, whatever the other node's clock said. */
    reeve_db_run(db,
                 ENTER IN_FORCE " WHERE true" OR_ELSE "max(excluded.time, time + 1)"
                                " WHERE excluded.time > time OR (action, subject, expires) != "
                                "(excluded.action, excluded.subject, excluded.expires)",
                 NULL);
    reeve_db_run(db,
                 ENTER "actions WHERE action = 'forget'" OR_ELSE
                       "excluded.time WHERE excluded.time > time",
                 NULL);
    reeve_db_run(db,
                 "UPDATE shared_orders SET action = iif(action = 'mode', action, 'undo'),"
                 " subject = iif(action = 'mode', 'default', subject), expires = 0,"
                 " time = max(time + 1, iif(expires BETWEEN 1 AND ?1, expires,"
                 " coalesce((SELECT time FROM actions ORDER BY id DESC LIMIT 1), ?1)))"
                 " WHERE " STANDS " AND slot NOT IN (SELECT " SLOT " FROM " IN_FORCE ")",
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(now)));
}

static bool parse(reeve_span text, reeve_order *order)
{
    json_t *entry = json_loadb(text.data, text.length, 0, NULL);
    json_int_t time = 0;
    json_int_t expires = 0;
    const char *action = "";
    reeve_order_text words = {0};
    reeve_error error;
    bool valid =
        json_unpack(entry, "[IsssI!]", &time, &action, &words.subject, &words.site, &expires) == 0;
    while (words.kind < REEVE_ORDER_KINDS && strcmp(action, reeve_order_name(words.kind)) != 0) {
        words.kind++;
    }
    words.site = valid && words.site[0] ? words.site : NULL;
    valid = valid && words.kind < REEVE_ORDER_KINDS && time > 0 && time < INT64_MAX / 2 &&
            expires >= 0 && reeve_order_parse(&words, time, order, &error);
    order->rule.expires = expires;
    json_decref(entry);
    return valid;
}

/* Each touches its own slot alone: what else the order removed has entries of its own. */
static bool carry_out(reeve_db *db, const reeve_order *order, const reeve_db_value *values)
{
    const reeve_network_rule *rule = &order->rule;
    if (order->kind == REEVE_ORDER_UNDO) {
        return reeve_db_run(db, "DELETE FROM overrides WHERE subject = ?3 AND site = ?4", values) >
               0;
    }
    if (order->kind == REEVE_ORDER_FORGET) {
        reeve_outcomes_forget(db, &rule->network, rule->site);
    } else if (order->kind == REEVE_ORDER_MODE) {
        reeve_modes_set(db, rule->site,
                        strcmp(order->subject, "default") == 0 ? NULL : order->subject,
                        order->time);
    } else {
        reeve_db_run(db, "REPLACE INTO overrides VALUES (?3, ?4, ?2, ?1, ?5)", values);
    }
    return true;
}

bool reeve_register_take(reeve_db *db, reeve_span entry)
{
    reeve_order order;
    if (!parse(entry, &order)) {
        return false;
    }
    const char *name = reeve_order_name(order.kind);
    const reeve_db_value values[] = {REEVE_DB_INTEGER(order.time), REEVE_DB_TEXT(name),
                                     REEVE_DB_TEXT(order.subject), REEVE_DB_TEXT(order.rule.site),
                                     REEVE_DB_INTEGER(order.rule.expires)};
    bool is_latest =
        reeve_db_run(db,
                     ENTER "(SELECT ? AS time, ? AS action, ? AS subject, ? AS site, ? AS expires) "
                           "WHERE true" OR_ELSE
                           "excluded.time WHERE (excluded.time, excluded.action, excluded.subject, "
                           "excluded.expires) > (time, action, subject, expires)",
                     values) > 0;
    if (is_latest && carry_out(db, &order, values)) {
        reeve_actions_add(db, &(reeve_action_record){order.time, "fleet", name, order.subject,
                                                     order.rule.site, order.rule.expires});
    }
    return true;
}

void reeve_register_expire(reeve_db *db, reeve_time before)
{
    reeve_db_run(db, "DELETE FROM shared_orders WHERE time < ? AND NOT " STANDS,
                 REEVE_DB_VALUES(REEVE_DB_INTEGER(before)));
}

json_t *reeve_register_entries(reeve_db *db)
{
    json_t *entries = json_object();
    sqlite3_stmt *row = reeve_db_query(
        db, "SELECT json_array(time, action, subject, site, expires) FROM shared_orders", NULL);
    while (reeve_db_row(db, row)) {
        json_object_set_new(entries, (const char *)sqlite3_column_text(row, 0), json_true());
    }
    return entries;
}

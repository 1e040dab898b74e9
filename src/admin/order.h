/* The operator's orders, as the commands and the admin listener both take them. */
#pragma once

#include "store/actions.h"
#include "store/kind_overrides.h"

typedef enum {
    REEVE_ORDER_ALLOW,
    REEVE_ORDER_DENY,
    REEVE_ORDER_UNDO, /* an allow or a deny */
    REEVE_ORDER_FORGET,
    REEVE_ORDER_MODE,
    REEVE_ORDER_KINDS
} reeve_order_kind;

const char *reeve_order_name(reeve_order_kind kind);

/* As the operator wrote it. `site` and `duration` may be NULL. */
typedef struct {
    reeve_order_kind kind;
    const char
        *subject; /* an address, network or kind of visitor; or "on", "observe" or "default" */
    const char *site, *duration;
} reeve_order_text;

typedef struct {
    reeve_order_kind kind;
    char subject[REEVE_SUBJECT_SIZE];
    uint64_t kind_id;        /* 0 unless the subject has one */
    reeve_network_rule rule; /* of a kind, all but the network; of a mode, only the site */
    reeve_time time;
} reeve_order;

REEVE_MUST_CHECK bool reeve_order_parse(const reeve_order_text *text, reeve_time now,
                                        reeve_order *order, reeve_error *error);

/*
 * Stores and records the order durably, or changes nothing and returns NULL. The result has the
 * keys of a recorded action, `text`, which says what was done, and `doubts`, a list of
 * sentences on why it may not do what was meant.
 */
json_t *reeve_order_carry_out(const reeve_order *order, const char *actor, reeve_db *db,
                              reeve_error *error);

/* Reads a server name into lower case. NULL reads as empty, which stands for every site. */
REEVE_MUST_CHECK bool reeve_site_parse(const char *text, char site[REEVE_SITE_SIZE],
                                       reeve_error *error);

/* Reads such as "90s", "30m", "12h", "7d" or "2w". */
REEVE_MUST_CHECK bool reeve_duration_parse(const char *text, reeve_time *duration,
                                           reeve_error *error);

/* {"overrides", "modes", "actions"}: the newest `most` overrides (0 for all), and the latest
 * actions. */
json_t *reeve_orders_json(reeve_db *db, const char *site, size_t most, reeve_time now);

#include "admin/order.h"

#include <ctype.h>
#include <stdlib.h>

#include "store/outcomes.h"
#include "store/overrides.h"
#include "system/clock.h"
#include "system/json.h"

enum {
    DURATION_DIGITS_MAX = 5,
    ACTIONS_SHOWN = 100
};

const char *reeve_order_name(reeve_order_kind kind)
{
    static const char *const names[REEVE_ORDER_KINDS] = {"allow", "deny", "undo", "forget", "mode"};
    return names[kind];
}

bool reeve_site_parse(const char *text, char site[REEVE_SITE_SIZE], reeve_error *error)
{
    memset(site, 0, REEVE_SITE_SIZE);
    for (size_t i = 0; text && (i == 0 || text[i]); i++) {
        if (i == REEVE_SITE_SIZE - 1 || text[i] <= ' ' || text[i] > '~' || strchr("/:", text[i])) {
            return REEVE_FAIL(
                error,
                "'%.100s' is no site; give a server's first name without scheme or port, "
                "such as wiki.example.org",
                text);
        }
        site[i] = (char)tolower(text[i]);
    }
    return true;
}

bool reeve_duration_parse(const char *text, reeve_time *duration, reeve_error *error)
{
    static const char letters[] = "smhdw";
    static const reeve_time units[] = {REEVE_SECOND, REEVE_MINUTE, REEVE_HOUR, REEVE_DAY,
                                       7 * REEVE_DAY};
    size_t digits = strspn(text, "0123456789");
    const char *letter = strlen(text) == digits + 1 ? strchr(letters, text[digits]) : NULL;
    *duration = letter && digits <= DURATION_DIGITS_MAX ? atol(text) * units[letter - letters] : 0;
    return *duration > 0 ||
           REEVE_FAIL(error, "'%.100s' is no duration; write such as 90s, 30m, 12h, 7d or 2w",
                      text);
}

static bool parse_kind(const char *text, reeve_order *order, reeve_error *error)
{
    reeve_kind_rule rule = {0};
    if (order->kind == REEVE_ORDER_FORGET) {
        return REEVE_FAIL(
            error, "forget takes an address or network; to spare a kind of visitor, allow it");
    }
    if (!reeve_kind_subject_parse(text, &rule)) {
        return REEVE_FAIL(error,
                          "'%.100s' is no kind of visitor; give an id from `portreeve kinds`, or "
                          "agent: and 3 to 63 ASCII characters",
                          text);
    }
    order->kind_id = rule.kind_id;
    for (size_t i = 0; text[i]; i++) {
        order->subject[i] = (char)tolower(text[i]);
    }
    return true;
}

static bool parse_subject(const char *text, reeve_order *order, reeve_error *error)
{
    if (order->kind == REEVE_ORDER_MODE) {
        reeve_span_copy(reeve_span_of(text), order->subject, sizeof order->subject);
        return strcmp(text, "on") == 0 || strcmp(text, "observe") == 0 ||
               strcmp(text, "default") == 0 ||
               REEVE_FAIL(error, "'%.100s' is no mode; choose on, observe or default", text);
    }
    if (reeve_span_starts(reeve_span_of(text), REEVE_SPAN("kind:")) ||
        reeve_span_starts(reeve_span_of(text), REEVE_SPAN("agent:"))) {
        return parse_kind(text, order, error);
    }
    if (!reeve_network_parse(reeve_span_of(text), &order->rule.network)) {
        return REEVE_FAIL(error,
                          "'%.100s' is no address or network; write such as 192.0.2.7, "
                          "192.0.2.0/24 or 2001:db8::/48%s",
                          text, order->kind == REEVE_ORDER_FORGET ? "" : ", or agent:ExampleBot");
    }
    reeve_network_format(&order->rule.network, order->subject);
    return true;
}

bool reeve_order_parse(const reeve_order_text *text, reeve_time now, reeve_order *order,
                       reeve_error *error)
{
    *order = (reeve_order){.kind = text->kind, .time = now};
    order->rule.effect = text->kind == REEVE_ORDER_ALLOW ? REEVE_NETWORK_ALLOW : REEVE_NETWORK_DENY;
    if (text->duration) {
        if (text->kind != REEVE_ORDER_ALLOW && text->kind != REEVE_ORDER_DENY) {
            return REEVE_FAIL(error, "only a new allow or deny takes a duration; leave it out");
        }
        if (!reeve_duration_parse(text->duration, &order->rule.expires, error)) {
            return false;
        }
        order->rule.expires += now;
    }
    return parse_subject(text->subject, order, error) &&
           reeve_site_parse(text->site, order->rule.site, error);
}

static const char *place_of(const reeve_order *order)
{
    return order->rule.site[0] ? order->rule.site : "every site";
}

static bool has_been_seen(reeve_db *db, reeve_outcome_filter filter)
{
    filter.limit = 1;
    json_t *visits = reeve_outcomes_json(db, &filter);
    bool seen = json_array_size(visits) > 0;
    json_decref(visits);
    return seen;
}

/* Each of these returns the sentence that says what it did, or NULL with the error set. */

static json_t *set_override(const reeve_order *order, reeve_db *db, reeve_error *error)
{
    /* An id has no checksum, so a slip would otherwise make an override that matches nobody. */
    if (order->kind_id && !has_been_seen(db, (reeve_outcome_filter){.kind_id = order->kind_id})) {
        reeve_error_set(error, "no stored visit is of %s; `portreeve kinds` lists the ids",
                        order->subject);
        return NULL;
    }
    reeve_overrides_set(db, order->subject, &order->rule, order->time);
    if (reeve_kind_overrides_count(db) > REEVE_KIND_RULES_MAX) {
        reeve_error_set(error, "%d kinds of visitor have an override already; undo some",
                        REEVE_KIND_RULES_MAX);
        return NULL;
    }
    if (reeve_overrides_count(db) > REEVE_OVERRIDES_MAX) {
        reeve_error_set(error, "there are %d overrides already; undo some, or deny whole networks",
                        REEVE_OVERRIDES_MAX);
        return NULL;
    }
    char time[REEVE_TIME_TEXT_SIZE];
    return json_sprintf("%s is %s on %s until %s.", order->subject,
                        order->kind == REEVE_ORDER_ALLOW ? "allowed" : "denied", place_of(order),
                        order->rule.expires ? reeve_clock_format(order->rule.expires, time)
                                            : "you undo it");
}

static json_t *undo(const reeve_order *order, reeve_db *db, reeve_error *error)
{
    if (reeve_overrides_remove(db, order->subject, order->rule.site) == 0) {
        reeve_error_set(error,
                        "there is no override for %s%s%s; `portreeve allow --list` shows them all",
                        order->subject, order->rule.site[0] ? " on " : "", order->rule.site);
        return NULL;
    }
    return json_sprintf("The override for %s on %s is undone.", order->subject, place_of(order));
}

static json_t *forget(const reeve_order *order, reeve_db *db, reeve_error *error)
{
    (void)error;
    const reeve_network_rule *rule = &order->rule;
    long long overrides = reeve_overrides_remove_within(db, &rule->network, rule->site);
    long long outcomes = reeve_outcomes_forget(db, &rule->network, rule->site);
    return json_sprintf(
        "%s is forgotten: its conduct and blocks, and on %s %lld stored visit%s and "
        "%lld override%s.",
        order->subject, place_of(order), outcomes, outcomes == 1 ? "" : "s", overrides,
        overrides == 1 ? "" : "s");
}

static json_t *set_mode(const reeve_order *order, reeve_db *db, reeve_error *error)
{
    bool is_default = strcmp(order->subject, "default") == 0;
    reeve_modes_set(db, order->rule.site, is_default ? NULL : order->subject, order->time);
    if (reeve_modes_count(db) > REEVE_SITE_MODES_MAX) {
        reeve_error_set(error, "%d sites have a mode already; set some back to default",
                        REEVE_SITE_MODES_MAX);
        return NULL;
    }
    return json_sprintf("The mode of %s%s is %s.", place_of(order),
                        order->rule.site[0] ? "" : " without one of its own",
                        is_default ? "as configured again" : order->subject);
}

/* Of a valid order that may not do what was meant, such as for a site's alias. */
static json_t *list_doubts(const reeve_order *order, reeve_db *db)
{
    json_t *doubts = json_array();
    const reeve_network_rule *rule = &order->rule;
    if (order->kind == REEVE_ORDER_UNDO || strcmp(order->subject, "default") == 0) {
        return doubts;
    }
    if (rule->site[0] && !has_been_seen(db, (reeve_outcome_filter){.site = rule->site})) {
        json_array_append_new(
            doubts, json_sprintf("No stored visit is of %s. A site goes by its server's first "
                                 "name, which `serve` must have in its config.",
                                 rule->site));
    }
    reeve_network subscriber = reeve_address_subscriber(&rule->network.address);
    if (subscriber.bits < rule->network.bits) {
        char text[REEVE_ADDRESS_TEXT_SIZE];
        reeve_network_format(&subscriber, text);
        json_array_append_new(
            doubts, json_sprintf("Its holder can move within %s; name that to cover it.", text));
    }
    return doubts;
}

json_t *reeve_order_carry_out(const reeve_order *order, const char *actor, reeve_db *db,
                              reeve_error *error)
{
    static json_t *(*const steps[REEVE_ORDER_KINDS])(const reeve_order *, reeve_db *,
                                                     reeve_error *) = {set_override, set_override,
                                                                       undo, forget, set_mode};
    json_t *doubts = list_doubts(order, db);
    reeve_db_begin(db, REEVE_DB_DURABLE);
    reeve_overrides_expire(db, order->time);
    json_t *sentence = steps[order->kind](order, db, error);
    if (!sentence) {
        reeve_db_abandon(db, error);
    }
    reeve_actions_add(db, &(reeve_action_record){order->time, actor, reeve_order_name(order->kind),
                                                 order->subject, order->rule.site,
                                                 order->rule.expires});
    json_t *recorded = reeve_actions_json(db, 1);
    json_t *result = reeve_db_finish(db, error) ? json_incref(json_array_get(recorded, 0)) : NULL;
    json_object_set_new(result, "text", sentence);
    json_object_set_new(result, "doubts", doubts);
    json_decref(recorded);
    if (order->kind == REEVE_ORDER_FORGET) {
        reeve_db_scrub(db);
    }
    return result;
}

/* Keeps the rows that bear on the site. */
static json_t *of_site(json_t *rows, const char *site)
{
    for (size_t i = *site ? json_array_size(rows) : 0; i-- > 0;) {
        const char *place = reeve_json_get_text(json_array_get(rows, i), "site");
        if (*place && strcmp(place, site) != 0) {
            json_array_remove(rows, i);
        }
    }
    return rows;
}

json_t *reeve_orders_json(reeve_db *db, const char *site, size_t most, reeve_time now)
{
    reeve_override_filter filter = {.site = site, .most = most};
    return json_pack("{so so so}", "overrides", reeve_overrides_json(db, filter, now), "modes",
                     of_site(reeve_modes_json(db), site), "actions",
                     of_site(reeve_actions_json(db, ACTIONS_SHOWN), site));
}

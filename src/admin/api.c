#include "admin/api.h"

#include <stdlib.h>

#include "admin/explain.h"
#include "admin/kinds.h"
#include "admin/order.h"
#include "admin/patrol_api.h"
#include "store/outcomes.h"
#include "store/traffic.h"
#include "system/clock.h"
#include "system/json.h"

#define TRAFFIC_SPAN_DEFAULT "1h"
#define TRAFFIC_SPAN_MAX (31 * REEVE_DAY)

enum {
    VISITS_DEFAULT = 100,
    VISITS_MAX = 1000,
    OVERRIDES_SHOWN = 1000
};

/* NULL if it is missing or empty, as a form leaves it. */
static const char *parameter(const reeve_api_call *call, const char *name)
{
    const char *value = evhttp_find_header(call->query, name);
    return value && *value ? value : NULL;
}

static reeve_db *store_of(const reeve_api_call *call)
{
    return call->daemon->store(call->daemon->user);
}

static json_t *get_status(const reeve_api_call *call, const char *site, reeve_error *error)
{
    (void)error;
    json_t *status = call->daemon->status(call->daemon->user, site);
    if (call->daemon->swarm) {
        json_object_set_new(status, "demo", reeve_swarm_json(call->daemon->swarm));
    }
    return status;
}

static json_t *get_traffic(const reeve_api_call *call, const char *site, reeve_error *error)
{
    const char *text = parameter(call, "span");
    reeve_time span;
    if (!reeve_duration_parse(text ? text : TRAFFIC_SPAN_DEFAULT, &span, error)) {
        return NULL;
    }
    reeve_db *db = store_of(call);
    json_t *traffic =
        reeve_traffic_json(db, site, reeve_clock_now(), REEVE_MIN(span, TRAFFIC_SPAN_MAX));
    return reeve_db_finish_with(db, traffic, error);
}

static json_t *get_visits(const reeve_api_call *call, const char *site, reeve_error *error)
{
    const char *limit = parameter(call, "limit");
    reeve_outcome_filter filter = {.site = site,
                                   .policy = parameter(call, "policy"),
                                   .verdict = parameter(call, "verdict"),
                                   .limit = limit ? strtoul(limit, NULL, 10) : VISITS_DEFAULT};
    if (filter.limit < 1 || filter.limit > VISITS_MAX) {
        reeve_error_set(error, "limit takes a number from 1 to %d", VISITS_MAX);
        return NULL;
    }
    const char *search = parameter(call, "search");
    reeve_network network;
    reeve_decision_id id;
    reeve_kind_rule kind = {0};
    if (search && reeve_network_parse(reeve_span_of(search), &network)) {
        filter.network = &network;
    } else if (search && reeve_decision_id_parse(reeve_span_of(search), &id)) {
        filter.visit = &id.visit;
    } else if (search && reeve_kind_subject_parse(search, &kind)) {
        filter.kind_id = kind.kind_id;
        filter.text = kind.agent;
    } else {
        filter.text = search;
    }
    reeve_db *db = store_of(call);
    return reeve_db_finish_with(db, json_pack("{so}", "visits", reeve_outcomes_json(db, &filter)),
                                error);
}

static json_t *get_sites(const reeve_api_call *call, const char *site, reeve_error *error)
{
    (void)site;
    reeve_db *db = store_of(call);
    return reeve_db_finish_with(db, json_pack("{so}", "sites", reeve_outcomes_sites(db)), error);
}

static json_t *get_explanation(const reeve_api_call *call, const char *site, reeve_error *error)
{
    const char *subject = parameter(call, "subject");
    return reeve_explain(store_of(call), subject ? subject : "", site, reeve_clock_now(), error);
}

static json_t *get_orders(const reeve_api_call *call, const char *site, reeve_error *error)
{
    reeve_db *db = store_of(call);
    return reeve_db_finish_with(db, reeve_orders_json(db, site, OVERRIDES_SHOWN, reeve_clock_now()),
                                error);
}

static json_t *get_kinds(const reeve_api_call *call, const char *site, reeve_error *error)
{
    reeve_db *db = store_of(call);
    json_t *kinds = reeve_kinds_json(db, site, reeve_clock_now());
    return reeve_db_finish_with(db, json_pack("{so}", "kinds", kinds), error);
}

static bool has_patrol(const reeve_api_call *call, reeve_error *error)
{
    return call->daemon->ledger ||
           REEVE_FAIL(error, "there is no patrol; add a `component` to the config");
}

static json_t *get_patrol(const reeve_api_call *call, const char *site, reeve_error *error)
{
    return has_patrol(call, error) ? reeve_patrol_api_view(call->daemon->ledger, site, error)
                                   : NULL;
}

static json_t *get_incident(const reeve_api_call *call, const char *site, reeve_error *error)
{
    (void)site;
    const char *id = parameter(call, "id");
    return has_patrol(call, error) ? reeve_patrol_api_incident(call->daemon->ledger, store_of(call),
                                                               id ? id : "", error)
                                   : NULL;
}

/* `sort` is a reeve_order_kind here, and a reeve_task in the next. */
static json_t *post_order(const reeve_api_call *call, int sort, json_t *body, reeve_error *error)
{
    reeve_order_text text = {.kind = sort};
    reeve_order order;
    json_error_t fault;
    json_t *result = NULL;
    if (json_unpack_ex(body, &fault, JSON_STRICT, "{ss s?s s?s}", "subject", &text.subject, "site",
                       &text.site, "for", &text.duration) != 0) {
        reeve_error_set(
            error, "%s; send a JSON object with the strings subject and, if wanted, site and for",
            fault.text);
    } else if (reeve_order_parse(&text, reeve_clock_now(), &order, error)) {
        result = reeve_order_carry_out(&order, "admin", store_of(call), error);
        json_decref(call->daemon->status(call->daemon->user, ""));
    }
    return result;
}

static json_t *post_task(const reeve_api_call *call, int sort, json_t *body, reeve_error *error)
{
    return has_patrol(call, error)
               ? reeve_patrol_api_request(call->daemon->ledger, sort, body, error)
               : NULL;
}

static json_t *post_swarm(const reeve_api_call *call, int sort, json_t *body, reeve_error *error)
{
    (void)sort;
    reeve_swarm *swarm = call->daemon->swarm;
    const char *subject = reeve_json_get_text(body, "subject");
    if (!swarm) {
        reeve_error_set(error, "only the demo site of `portreeve serve` takes a swarm, in plain "
                               "HTTP on a fixed loopback port");
    } else if (strcmp(subject, "start") == 0) {
        reeve_swarm_start(swarm);
        return json_pack("{ss}", "text", "The swarm is on its way.");
    } else if (strcmp(subject, "stop") == 0) {
        reeve_swarm_stop(swarm);
        return json_pack("{ss}", "text",
                         "The swarm has stopped. An alarm ends by itself within a few minutes.");
    } else {
        reeve_error_set(error, "send the subject start or stop");
    }
    return NULL;
}

/* These return false if there is no such endpoint. */

static bool answer_get(const reeve_api_call *call, json_t **answer, reeve_error *error)
{
    static const struct {
        const char *name;
        json_t *(*get)(const reeve_api_call *call, const char *site, reeve_error *error);
    } views[] = {{"status", get_status}, {"traffic", get_traffic},     {"visits", get_visits},
                 {"sites", get_sites},   {"explain", get_explanation}, {"orders", get_orders},
                 {"kinds", get_kinds},   {"patrol", get_patrol},       {"incident", get_incident}};
    char site[REEVE_SITE_SIZE];
    for (size_t i = 0; i < REEVE_COUNT(views); i++) {
        if (strcmp(call->name, views[i].name) == 0) {
            if (reeve_site_parse(parameter(call, "site"), site, error)) {
                *answer = views[i].get(call, site, error);
            }
            return true;
        }
    }
    return false;
}

static bool answer_post(const reeve_api_call *call, json_t **answer, reeve_error *error)
{
    static const struct {
        const char *name;
        json_t *(*post)(const reeve_api_call *call, int sort, json_t *body, reeve_error *error);
        int sort;
    } actions[] = {
        {"allow", post_order, REEVE_ORDER_ALLOW}, {"deny", post_order, REEVE_ORDER_DENY},
        {"undo", post_order, REEVE_ORDER_UNDO},   {"forget", post_order, REEVE_ORDER_FORGET},
        {"mode", post_order, REEVE_ORDER_MODE},   {"accept", post_task, REEVE_TASK_ACCEPT},
        {"probe", post_task, REEVE_TASK_PROBE},   {"swarm", post_swarm, 0}};
    for (size_t i = 0; i < REEVE_COUNT(actions); i++) {
        if (strcmp(call->name, actions[i].name) == 0) {
            json_error_t fault;
            json_t *body =
                json_loadb(call->body.data, call->body.length, JSON_REJECT_DUPLICATES, &fault);
            if (body) {
                *answer = actions[i].post(call, actions[i].sort, body, error);
            } else {
                reeve_error_set(error, "%s; send a JSON object", fault.text);
            }
            json_decref(body);
            return true;
        }
    }
    return false;
}

int reeve_api_answer(const reeve_api_call *call, json_t **answer)
{
    reeve_error error = {"there is no such endpoint; views take GET and orders take POST"};
    *answer = NULL;
    bool exists = (call->is_post ? answer_post : answer_get)(call, answer, &error);
    if (*answer) {
        return HTTP_OK;
    }
    *answer = json_pack("{so}", "error", reeve_json_text(error.text));
    return exists ? HTTP_BADREQUEST : HTTP_NOTFOUND;
}

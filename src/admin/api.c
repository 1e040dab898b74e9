#include "admin/api.h"

#include <stdlib.h>

#include "admin/explain.h"
#include "admin/order.h"
#include "daemon/clock.h"
#include "store/json.h"
#include "store/outcomes.h"
#include "store/traffic.h"

#define TRAFFIC_SPAN_DEFAULT "1h"
#define TRAFFIC_SPAN_MAX (31 * REEVE_DAY)

enum {
    VISITS_DEFAULT = 100,
    VISITS_MAX = 1000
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
    (void)site, (void)error;
    return call->daemon->status(call->daemon->user);
}

static json_t *get_traffic(const reeve_api_call *call, const char *site, reeve_error *error)
{
    const char *text = parameter(call, "span");
    reeve_time span;
    if (*site) {
        reeve_error_set(error, "traffic is counted for all sites together; leave out the site");
        return NULL;
    }
    if (!reeve_duration_parse(text ? text : TRAFFIC_SPAN_DEFAULT, &span, error)) {
        return NULL;
    }
    reeve_db *db = store_of(call);
    json_t *traffic = reeve_traffic_json(db, reeve_clock_now(), REEVE_MIN(span, TRAFFIC_SPAN_MAX));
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
    if (search && reeve_network_parse(reeve_span_of(search), &network)) {
        filter.network = &network;
    } else if (search && reeve_decision_id_parse(reeve_span_of(search), &id)) {
        filter.visit = &id.visit;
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
    return reeve_db_finish_with(db, reeve_orders_json(db, site, reeve_clock_now()), error);
}

static json_t *post_order(const reeve_api_call *call, reeve_order_kind kind, reeve_error *error)
{
    reeve_order_text text = {.kind = kind};
    reeve_order order;
    json_error_t fault;
    json_t *body = json_loadb(call->body.data, call->body.length, JSON_REJECT_DUPLICATES, &fault);
    json_t *result = NULL;
    if (!body || json_unpack_ex(body, &fault, JSON_STRICT, "{ss s?s s?s}", "subject", &text.subject,
                                "site", &text.site, "for", &text.duration) != 0) {
        reeve_error_set(
            error, "%s; send a JSON object with the strings subject and, if wanted, site and for",
            fault.text);
    } else if (reeve_order_parse(&text, reeve_clock_now(), &order, error)) {
        result = reeve_order_carry_out(&order, "admin", store_of(call), error);
        json_decref(call->daemon->status(call->daemon->user));
    }
    json_decref(body);
    return result;
}

static int route(const reeve_api_call *call, json_t **answer, reeve_error *error)
{
    static const struct {
        const char *name;
        json_t *(*get)(const reeve_api_call *call, const char *site, reeve_error *error);
    } views[] = {{"status", get_status}, {"traffic", get_traffic},     {"visits", get_visits},
                 {"sites", get_sites},   {"explain", get_explanation}, {"orders", get_orders}};
    char site[REEVE_SITE_SIZE];
    for (size_t i = 0; !call->is_post && i < REEVE_COUNT(views); i++) {
        if (strcmp(call->name, views[i].name) == 0) {
            if (reeve_site_parse(parameter(call, "site"), site, error)) {
                *answer = views[i].get(call, site, error);
            }
            return *answer ? HTTP_OK : HTTP_BADREQUEST;
        }
    }
    for (reeve_order_kind kind = 0; call->is_post && kind < REEVE_ORDER_KINDS; kind++) {
        if (strcmp(call->name, reeve_order_name(kind)) == 0) {
            *answer = post_order(call, kind, error);
            return *answer ? HTTP_OK : HTTP_BADREQUEST;
        }
    }
    reeve_error_set(error, "there is no such endpoint; views take GET and orders take POST");
    return HTTP_NOTFOUND;
}

int reeve_api_answer(const reeve_api_call *call, json_t **answer)
{
    reeve_error error = {""};
    *answer = NULL;
    int status = route(call, answer, &error);
    if (!*answer) {
        *answer = json_pack("{so}", "error", reeve_json_text(error.text));
    }
    return status;
}

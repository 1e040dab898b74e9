/* $portreeve_policy, $portreeve_chosen and $portreeve_id. All are empty where the filter is off. */
#include "nginx/module.h"

typedef enum {
    APPLIED_POLICY,
    CHOSEN_POLICY,
    DECISION_ID
} variable_kind;

static ngx_int_t get_variable(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                              uintptr_t kind)
{
    const reeve_location_conf *conf =
        ngx_http_get_module_loc_conf(r->main, ngx_http_portreeve_module);
    const reeve_exchange *exchange =
        conf->mode == REEVE_MODE_OFF ? reeve_exchange_find(r) : reeve_exchange_decide(r);
    if (!exchange || !exchange->decided) {
        value->not_found = 1;
        return NGX_OK;
    }
    const reeve_decision *decision = &exchange->decision;
    char id[REEVE_DECISION_ID_LENGTH + 1];
    const char *text = id;
    if (kind == DECISION_ID) {
        reeve_decision_id_format(&decision->id, id);
    } else {
        text = reeve_settings_policy_name(&reeve_worker_filter->model.rules.settings,
                                          kind == APPLIED_POLICY ? decision->applied
                                                                 : decision->id.policy);
    }
    /* Copied, as the model may be replaced while the request lasts. */
    ngx_str_t source = {strlen(text), (u_char *)text};
    *value = (ngx_http_variable_value_t){
        .len = source.len & 0xff, .valid = 1, .data = ngx_pstrdup(r->pool, &source)};
    return value->data ? NGX_OK : NGX_ERROR;
}

ngx_int_t reeve_variables_add(ngx_conf_t *cf)
{
    static ngx_str_t names[] = {[APPLIED_POLICY] = ngx_string("portreeve_policy"),
                                [CHOSEN_POLICY] = ngx_string("portreeve_chosen"),
                                [DECISION_ID] = ngx_string("portreeve_id")};
    for (size_t kind = 0; kind < REEVE_COUNT(names); kind++) {
        ngx_http_variable_t *variable =
            ngx_http_add_variable(cf, &names[kind], NGX_HTTP_VAR_NOCACHEABLE);
        if (!variable) {
            return NGX_ERROR;
        }
        variable->get_handler = get_variable;
        variable->data = kind;
    }
    return NGX_OK;
}

/* The module's directives and its place in nginx. */
#include "nginx/module.h"

static ngx_conf_enum_t modes[] = {{ngx_string("off"), REEVE_MODE_OFF},
                                  {ngx_string("observe"), REEVE_MODE_OBSERVE},
                                  {ngx_string("on"), REEVE_MODE_ON},
                                  {ngx_null_string, 0}};

static ngx_command_t directives[] = {
    {ngx_string("portreeve"),
     NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     ngx_conf_set_enum_slot, NGX_HTTP_LOC_CONF_OFFSET, offsetof(reeve_location_conf, mode), modes},
    {ngx_string("portreeve_link"), NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1, ngx_conf_set_str_slot,
     NGX_HTTP_MAIN_CONF_OFFSET, offsetof(reeve_main_conf, link_folder), NULL},
    {ngx_string("portreeve_memory"), NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1, ngx_conf_set_size_slot,
     NGX_HTTP_MAIN_CONF_OFFSET, offsetof(reeve_main_conf, memory_size), NULL},
    {ngx_string("portreeve_forward_auth"), NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_CONF_FLAG,
     ngx_conf_set_flag_slot, NGX_HTTP_SRV_CONF_OFFSET, offsetof(reeve_server_conf, forward_auth),
     NULL},
    ngx_null_command};

static void *create_main_conf(ngx_conf_t *cf)
{
    reeve_main_conf *conf = ngx_pcalloc(cf->pool, sizeof *conf);
    if (conf) {
        conf->memory_size = NGX_CONF_UNSET_SIZE;
    }
    return conf;
}

static char *init_main_conf(ngx_conf_t *cf, void *data)
{
    reeve_main_conf *conf = data;
    ngx_conf_init_size_value(conf->memory_size, REEVE_MEMORY_DEFAULT);
    if (conf->memory_size < 2 * REEVE_MEMORY_MIN) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"portreeve_memory\" must be at least 2m");
        return NGX_CONF_ERROR;
    }
    if (!conf->link_folder.data) {
        ngx_str_set(&conf->link_folder, REEVE_LINK_FOLDER_DEFAULT);
    }
    if (ngx_conf_full_name(cf->cycle, &conf->link_folder, 0) != NGX_OK) {
        return NGX_CONF_ERROR;
    }
    if (conf->link_folder.len + REEVE_LINK_NAME_LENGTH + sizeof "//" REEVE_LINK_SOCKET >
        sizeof((struct sockaddr_un){0}.sun_path)) {
        ngx_conf_log_error(
            NGX_LOG_EMERG, cf, 0,
            "\"portreeve_link\" is too long to hold a Unix socket; choose a shorter path");
        return NGX_CONF_ERROR;
    }
    return NGX_CONF_OK;
}

static void *create_server_conf(ngx_conf_t *cf)
{
    reeve_server_conf *conf = ngx_pcalloc(cf->pool, sizeof *conf);
    if (conf) {
        conf->forward_auth = NGX_CONF_UNSET;
    }
    return conf;
}

static char *merge_server_conf(ngx_conf_t *cf, void *parent, void *child)
{
    const reeve_server_conf *outer = parent;
    reeve_server_conf *conf = child;
    reeve_main_conf *main_conf = ngx_http_conf_get_module_main_conf(cf, ngx_http_portreeve_module);
    ngx_conf_merge_value(conf->forward_auth, outer->forward_auth, 0);
    main_conf->used |= conf->forward_auth;
    return NGX_CONF_OK;
}

static void *create_location_conf(ngx_conf_t *cf)
{
    reeve_location_conf *conf = ngx_palloc(cf->pool, sizeof *conf);
    if (conf) {
        conf->mode = NGX_CONF_UNSET_UINT;
    }
    return conf;
}

static char *merge_location_conf(ngx_conf_t *cf, void *parent, void *child)
{
    const reeve_location_conf *outer = parent;
    reeve_location_conf *conf = child;
    ngx_conf_merge_uint_value(conf->mode, outer->mode, REEVE_MODE_OFF);
    if (conf->mode != REEVE_MODE_OFF) {
        reeve_main_conf *main_conf =
            ngx_http_conf_get_module_main_conf(cf, ngx_http_portreeve_module);
        reeve_server_conf *server =
            ngx_http_conf_get_module_srv_conf(cf, ngx_http_portreeve_module);
        main_conf->used = 1;
        server->used = 1;
    }
    return NGX_CONF_OK;
}

static ngx_int_t finish_configuration(ngx_conf_t *cf)
{
    reeve_main_conf *conf = ngx_http_conf_get_module_main_conf(cf, ngx_http_portreeve_module);
    static ngx_str_t zone_name = ngx_string("portreeve");
    if (!conf->used) {
        return NGX_OK;
    }
    conf->zone =
        ngx_shared_memory_add(cf, &zone_name, conf->memory_size, &ngx_http_portreeve_module);
    if (!conf->zone) {
        return NGX_ERROR;
    }
    conf->zone->init = reeve_worker_prepare_zone;
    return reeve_handlers_install(cf);
}

static ngx_http_module_t http_module = {
    .preconfiguration = reeve_variables_add,
    .postconfiguration = finish_configuration,
    .create_main_conf = create_main_conf,
    .init_main_conf = init_main_conf,
    .create_srv_conf = create_server_conf,
    .merge_srv_conf = merge_server_conf,
    .create_loc_conf = create_location_conf,
    .merge_loc_conf = merge_location_conf,
};

ngx_module_t ngx_http_portreeve_module = {NGX_MODULE_V1,
                                          .ctx = &http_module,
                                          .commands = directives,
                                          .type = NGX_HTTP_MODULE,
                                          .init_module = reeve_nginx_enter_link,
                                          .init_process = reeve_worker_start,
                                          .exit_process = reeve_worker_stop};

/* The nginx module, which carries requests to the filter and its decisions back. */
#pragma once

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "filter/filter.h"
#include "system/link_folder.h"

typedef enum {
    REEVE_MODE_OFF,
    REEVE_MODE_OBSERVE,
    REEVE_MODE_ON
} reeve_mode;

typedef struct {
    ngx_str_t link_folder; /* ends in a NUL */
    reeve_link_name link_name;
    bool has_root; /* the master has */
    size_t memory_size;
    ngx_shm_zone_t *zone;
    ngx_flag_t used;
} reeve_main_conf;

typedef struct {
    ngx_flag_t used; /* in any of its locations */
    ngx_flag_t forward_auth;
} reeve_server_conf;

typedef struct {
    ngx_uint_t mode;
} reeve_location_conf;

enum {
    REEVE_USUAL_HEADERS = 24
};

/* One request's state, which outlives internal redirects. */
typedef struct reeve_exchange {
    struct reeve_exchange *next_spare;
    reeve_request request; /* as it arrived, before any rewrite */
    reeve_header *host;    /* a spare last header, for a Host that came by another way */
    bool decided, enforced, answered;
    reeve_decision decision;
    reeve_header headers[REEVE_USUAL_HEADERS];
} reeve_exchange;

extern ngx_module_t ngx_http_portreeve_module;

static inline reeve_span reeve_span_of_ngx(ngx_str_t text)
{
    return (reeve_span){(const char *)text.data, text.len};
}

static inline ngx_str_t reeve_ngx_of_span(reeve_span span)
{
    return (ngx_str_t){span.length, (u_char *)span.data};
}

static inline bool reeve_path_is_own(reeve_span path)
{
    return reeve_span_starts(path, REEVE_SPAN(REEVE_OWN_PATHS));
}

static inline reeve_time reeve_nginx_now(void)
{
    const ngx_time_t *now = ngx_timeofday();
    return now->sec * REEVE_SECOND + (reeve_time)now->msec;
}

/* Cancelable, or a worker that is told to quit would wait for the timer for ever. */
static inline ngx_event_t reeve_nginx_timer(ngx_event_handler_pt handler, ngx_log_t *log)
{
    static ngx_connection_t no_connection = {.fd = -1};
    return (ngx_event_t){.handler = handler, .data = &no_connection, .log = log, .cancelable = 1};
}

/* worker.c: this worker's filter, kept in touch with the daemon. NULL outside a worker. */
extern reeve_filter *reeve_worker_filter;
ngx_int_t reeve_worker_prepare_zone(ngx_shm_zone_t *zone, void *earlier);
ngx_int_t reeve_worker_start(ngx_cycle_t *cycle);
void reeve_worker_stop(ngx_cycle_t *cycle);

/* loading.c: begins to load the model at `path` if it is new. The errno if it cannot be opened. */
int reeve_loading_begin(const char *path, const reeve_main_conf *conf, ngx_log_t *log);
/* Loads the rest at once, for a worker that has no requests yet. */
void reeve_loading_finish(void);

/* link.c: a master with root learns the inner folder's name; without, each worker looks for it. */
ngx_int_t reeve_nginx_enter_link(ngx_cycle_t *cycle);
void reeve_nginx_find_link(reeve_main_conf *conf);

/* nginx lets its user's other processes read a worker's memory, for the sake of core dumps. */
void reeve_nginx_hide_memory(const ngx_cycle_t *cycle, const reeve_main_conf *conf);

/* exchange.c: each gives NULL if the request has not been opened, or cannot be. */
reeve_exchange *reeve_exchange_open(ngx_http_request_t *r);
reeve_exchange *reeve_exchange_find(ngx_http_request_t *r);

/* Decides once, in the mode of the location at hand. NULL if it is too late for that. */
reeve_exchange *reeve_exchange_decide(ngx_http_request_t *r);

/* The last header of that name; empty if there is none. */
reeve_span reeve_exchange_header(const reeve_exchange *exchange, reeve_span name);
void reeve_exchange_set_host(reeve_exchange *exchange, reeve_span host);

/* Shows the response to the filter; true if it should offer the beacon. */
bool reeve_exchange_see_response(reeve_exchange *exchange, ngx_http_request_t *r,
                                 ngx_uint_t status);

/* answer.c: sends the filter's own answer. A redirect starts with `origin`, which may be empty. */
ngx_int_t reeve_nginx_send_answer(ngx_http_request_t *r, reeve_exchange *exchange,
                                  reeve_span origin);
bool reeve_nginx_add_header(ngx_http_request_t *r, reeve_header header);

/* Takes back what `expires` and `add_header` said about storing such an answer. */
void reeve_nginx_forbid_storing(ngx_http_request_t *r);

/* forward_auth.c: answers a front end that asks about a request which it holds. */
/* NGX_BUSY, with nothing sent, while the decision has a delay to be served. */
ngx_int_t reeve_forward_auth_answer(ngx_http_request_t *r, reeve_exchange *exchange);

/* handlers.c */
ngx_int_t reeve_handlers_install(ngx_conf_t *cf);

/* variables.c */
ngx_int_t reeve_variables_add(ngx_conf_t *cf);

/* The directives that make nginx a faithful reverse proxy. */
#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "serve/directives.h"

enum {
    BUFFERED_BODY_BYTES_MAX = 16 << 20,
    IDLE_CONNECTIONS_MAX = 64, /* a worker keeps to an upstream */
    IDLE_SECONDS = 4           /* Apache and Node close theirs after 5, which would race a POST */
};

/* Headers that applications take for a proxy's word, so that a visitor must not set them. */
static const struct {
    const char *name, *variable, *own_value;
} claims[] = {
    {"X-Forwarded-Proto", "x_forwarded_proto", "$scheme"},
    {"X-Forwarded-Host", "x_forwarded_host", "$visited_host"},
    {"X-Forwarded-Port", "x_forwarded_port", "\"\""},
    {"X-Forwarded-Prefix", "x_forwarded_prefix", "\"\""},
};
static const char *const addresses[] = {"X-Forwarded-For", "X-Real-IP"};
static const char *const dropped[] = {"Forwarded",          "X-Forwarded-Scheme",
                                      "X-Forwarded-Ssl",    "X-Forwarded-Protocol",
                                      "X-Forwarded-Server", "Proxy"};

/* A balancer that speaks the PROXY protocol passes the visitor's headers on unread. */
static bool believes_claims(const reeve_config *config)
{
    return reeve_config_trusts_peers(config) && !config->proxy_protocol;
}

/* CGI and its heirs read `_` in a name as `-`, so each such spelling is dropped. */
static void set_header(const reeve_directives *to, const char *name, const char *value)
{
    PUT("proxy_set_header %s %s;", name, value);
    char *spelling = reeve_pool_copy(to->pool, reeve_span_of(name));
    for (;;) {
        /* Counts in binary, with `-` for 0 and `_` for 1. */
        char *digit = spelling;
        for (; *digit && *digit != '-'; digit++) {
            *digit = *digit == '_' ? '-' : *digit;
        }
        if (!*digit) {
            return;
        }
        *digit = '_';
        PUT("proxy_set_header %s \"\";", spelling);
    }
}

static void write_headers(const reeve_directives *to)
{
    const reeve_config *config = to->config;
    set_header(to, "Host", config->upstream_host ? config->upstream_host : "$visited_host");
    set_header(to, "Upgrade", "$wanted_upgrade");
    set_header(to, "Connection", "$wanted_connection");
    for (size_t i = 0; i < REEVE_COUNT(addresses); i++) {
        set_header(to, addresses[i], "$remote_addr");
    }
    for (size_t i = 0; i < REEVE_COUNT(claims); i++) {
        set_header(to, claims[i].name,
                   believes_claims(config)
                       ? reeve_pool_format(to->pool, "$believed_%s", claims[i].variable)
                       : claims[i].own_value);
    }
    for (size_t i = 0; i < REEVE_COUNT(dropped); i++) {
        set_header(to, dropped[i], "\"\"");
    }
}

/*
 * With several sites, the upstream must get the host that chose the site: a request line with a
 * whole URL can name another one than its Host header does.
 */
static void write_host_map(const reeve_directives *to)
{
    char listener[REEVE_ENDPOINT_TEXT_SIZE];
    reeve_endpoint_format(&to->workspace->listeners.items[0].endpoint, listener);
    PUT("map $http_host $visited_host { \"\" %s; %s; }", listener,
        to->config->sites.count > 0 ? "\"~(:[0-9]+)$\" $host$1; default $host"
                                    : "default $http_host");
}

static void write_maps(const reeve_directives *to)
{
    write_host_map(to);
    /* After an upgrade to HTTP/2, further requests would reach the upstream unseen. */
    PUT("map $http_upgrade $wanted_upgrade { \"\" \"\"; ~*h2|http/ \"\"; default $http_upgrade; }");
    PUT("map $wanted_upgrade $wanted_connection { \"\" \"\"; default upgrade; }");
    for (size_t i = 0; i < REEVE_COUNT(claims) && believes_claims(to->config); i++) {
        const char *name = claims[i].variable;
        PUT("map $peer_is_trusted $claimed_%s { 1 $http_%s; }", name, name);
        PUT("map $claimed_%s $believed_%s { \"\" %s; default $claimed_%s; }", name, name,
            claims[i].own_value, name);
    }
}

/* That spares the upstream slow senders, but without a small limit anyone could fill the disk. */
static bool buffers_bodies(const reeve_config *config)
{
    return config->largest_body > 0 && config->largest_body <= BUFFERED_BODY_BYTES_MAX;
}

void reeve_directives_proxy_http(const reeve_directives *to)
{
    write_maps(to);
    write_headers(to);
    PUT("proxy_headers_hash_max_size 1024;\nproxy_headers_hash_bucket_size 128;");
    PUT("proxy_http_version 1.1;\nproxy_pass_header Server;\nproxy_pass_header Date;");
    PUT("proxy_buffering off;\nproxy_max_temp_file_size 0;");
    PUT("proxy_request_buffering %s;", buffers_bodies(to->config) ? "on" : "off");
    PUT("proxy_buffer_size 64k;\nproxy_buffers 4 64k;\nclient_body_buffer_size 64k;");
    PUT("proxy_connect_timeout 10s;\nproxy_socket_keepalive on;");
    PUT("proxy_read_timeout %" PRIu64 "s;", to->config->upstream_timeout);
    PUT("proxy_send_timeout %" PRIu64 "s;", to->config->upstream_timeout);
}

void reeve_directives_proxy_upstream(const reeve_directives *to, const reeve_upstream *upstream,
                                     size_t number)
{
    PUT("upstream site-%zu {", number);
    if (upstream->socket) {
        PUT("server %s;", reeve_directives_quote(to, upstream->url));
    } else if (strcmp(upstream->host, "localhost") == 0) {
        /* Most programs listen on one of the two, and taking turns would fail every other time. */
        PUT("server 127.0.0.1:%u max_fails=0;", upstream->port);
        PUT("server [::1]:%u max_fails=0 backup;", upstream->port);
    } else {
        PUT("server %s:%u max_fails=0;", upstream->host, upstream->port);
    }
    PUT("keepalive %d;\nkeepalive_timeout %ds;\nkeepalive_requests 100000;\n}",
        IDLE_CONNECTIONS_MAX, IDLE_SECONDS);
}

static const char *authorities(const reeve_config *config)
{
    const char *system = getenv("SSL_CERT_FILE");
    system = system && *system ? system : curl_version_info(CURLVERSION_NOW)->cainfo;
    return config->upstream_ca ? config->upstream_ca : system ? system : "/etc/ssl/cert.pem";
}

static void write_upstream_tls(const reeve_directives *to, const reeve_upstream *upstream)
{
    const reeve_config *config = to->config;
    PUT("proxy_ssl_protocols TLSv1.2 TLSv1.3;\nproxy_ssl_server_name on;");
    PUT("proxy_ssl_name %s;", config->upstream_host ? config->upstream_host : upstream->host);
    if (config->upstream_verify) {
        PUT("proxy_ssl_verify on;\nproxy_ssl_verify_depth 5;");
        PUT("proxy_ssl_trusted_certificate %s;", reeve_directives_quote(to, authorities(config)));
    }
}

/* A block that sets one header inherits none, so ours are repeated beside the operator's files. */
static void write_includes(const reeve_directives *to, const reeve_texts *files)
{
    if (files->count > 0) {
        write_headers(to);
        reeve_directives_include(to, files);
    }
}

void reeve_directives_proxy_server(const reeve_directives *to, const reeve_upstream *upstream,
                                   size_t number)
{
    const reeve_config *config = to->config;
    const char *scheme = upstream->tls ? "https" : "http";
    if (upstream->tls) {
        write_upstream_tls(to, upstream);
    }
    if (config->upstream_host) {
        PUT("proxy_redirect %s://%s/ /;", scheme, config->upstream_host);
    }
    if (config->include_server.count > 0) {
        PUT("set $site_upstream %s://site-%zu;", scheme, number);
    }
    write_includes(to, &config->include_server);
    PUT("location / {");
    write_includes(to, &config->include_location);
    PUT("proxy_pass %s://site-%zu;\n}", scheme, number);
}

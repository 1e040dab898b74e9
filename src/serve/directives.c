#include "serve/directives.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/resource.h>

enum {
    OLD_WORKER_SECONDS_MAX = 600, /* after a reload; a WebSocket would keep it for ever */
    CONNECTIONS_MAX = 8192        /* a worker, upstream ones included; each costs it about 0.5 KB */
};

void reeve_directives_put(const reeve_directives *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(to->out, format, arguments);
    va_end(arguments);
    fputc('\n', to->out);
}

/* Writes each byte that is in `special` as `before`, the byte, and `after`. */
static const char *wrap(reeve_pool *pool, const char *text, const char *special, const char *before,
                        const char *after)
{
    char *result = reeve_pool_allocate(pool, strlen(text) * (strlen(before) + 2) + 1);
    for (char *end = result; *text; text++) {
        bool wrapped = strchr(special, *text) != NULL;
        end += sprintf(end, "%s%c%s", wrapped ? before : "", *text, wrapped ? after : "");
    }
    return result;
}

const char *reeve_directives_quote(const reeve_directives *to, const char *text)
{
    return reeve_pool_format(to->pool, "\"%s\"", wrap(to->pool, text, "\"\\", "\\", ""));
}

/* nginx has no escape for `$`, so the text names a variable that holds one. */
const char *reeve_directives_quote_literal(const reeve_directives *to, const char *text)
{
    char *result = reeve_pool_allocate(to->pool, strlen(text) * sizeof "${dollar}" + 1);
    for (char *end = result; *text; text++) {
        end += sprintf(end, "%c%s", *text, *text == '$' ? "{dollar}" : "");
    }
    return reeve_directives_quote(to, result);
}

void reeve_directives_include(const reeve_directives *to, const reeve_texts *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *pattern = wrap(to->pool, files->items[i], "[?", "[", "]");
        PUT("include %s;", reeve_directives_quote(to, pattern));
    }
}

static void write_main(const reeve_directives *to)
{
    const reeve_workspace *workspace = to->workspace;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t most_files = REEVE_MIN(files.rlim_max, (rlim_t)2 * CONNECTIONS_MAX);
    PUT("load_module %s;", reeve_directives_quote(to, to->module));
    reeve_directives_include(to, &to->config->include_main);
    PUT("daemon off;\npcre_jit on;\nerror_log stderr notice;");
    PUT("pid /proc/self/fd/%d;", to->pid_file);
    if (workspace->worker_user) {
        PUT("user %s %s;", reeve_directives_quote(to, workspace->worker_user),
            reeve_directives_quote(to, workspace->worker_group));
    }
    PUT("worker_processes %s;", to->config->workers
                                    ? reeve_pool_format(to->pool, "%" PRIu64, to->config->workers)
                                    : "auto");
    PUT("worker_shutdown_timeout %" PRIu64 "s;",
        REEVE_MIN(to->config->upstream_timeout, OLD_WORKER_SECONDS_MAX));
    PUT("worker_rlimit_nofile %ju;", (uintmax_t)most_files);
    PUT("events { worker_connections %ju; }", (uintmax_t)most_files / 2);
}

static void write_networks(const reeve_directives *to, const char *before, const char *after)
{
    const reeve_networks *lists[] = {&to->config->trusted, &to->config->trusted_from_files};
    for (size_t list = 0; list < REEVE_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            char text[REEVE_ADDRESS_TEXT_SIZE];
            reeve_network_format(&lists[list]->items[i], text);
            PUT("%s%s%s;", before, text, after);
        }
    }
}

static void write_client_address(const reeve_directives *to)
{
    const reeve_config *config = to->config;
    if (!reeve_config_trusts_peers(config)) {
        return;
    }
    write_networks(to, "set_real_ip_from ", "");
    const char *header = config->client_address_header;
    /* nginx reads every copy of this header only if it is spelt just so. */
    PUT("real_ip_header %s;", config->proxy_protocol                       ? "proxy_protocol"
                              : strcasecmp(header, "X-Forwarded-For") == 0 ? "X-Forwarded-For"
                                                                           : header);
    PUT("real_ip_recursive on;\ngeo $realip_remote_addr $peer_is_trusted {");
    write_networks(to, "", " 1");
    PUT("}");
}

static void write_http_defaults(const reeve_directives *to)
{
    static const char *const temporaries[] = {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"};
    const reeve_config *config = to->config;
    PUT("portreeve on;\nportreeve_link /proc/self/fd/%d;", to->workspace->link);
    PUT("portreeve_memory %" PRIu64 ";", config->memory);
    for (size_t i = 0; i < REEVE_COUNT(temporaries); i++) {
        PUT("%s_temp_path /proc/self/fd/%d;", temporaries[i], to->workspace->temporary);
    }
    PUT("error_log stderr error;\naccess_log off;\nlog_not_found off;\nserver_tokens off;");
    PUT("client_max_body_size %" PRIu64 ";", config->largest_body);
    PUT("client_header_buffer_size 2k;\nlarge_client_header_buffers 4 64k;");
    PUT("underscores_in_headers on;\nkeepalive_requests 100000;\nabsolute_redirect off;");
    PUT("server_names_hash_bucket_size 512;\nserver_names_hash_max_size 65536;");
    PUT("variables_hash_bucket_size 128;\ngeo $dollar { default \"$\"; }");
}

static void write_certificate(const reeve_directives *to, const reeve_config_site *site)
{
    if (site->tls_certificate) {
        PUT("ssl_certificate %s;", reeve_directives_quote(to, site->tls_certificate));
        PUT("ssl_certificate_key %s;", reeve_directives_quote(to, site->tls_key));
    }
}

static void write_tls(const reeve_directives *to)
{
    if (to->config->default_site.tls_certificate) {
        write_certificate(to, &to->config->default_site);
        PUT("ssl_protocols TLSv1.2 TLSv1.3;\nssl_ciphers ECDHE+AESGCM:ECDHE+CHACHA20;");
        PUT("ssl_session_cache shared:tls:4m;\nssl_session_timeout 1h;");
    }
}

/* The options of a port are given once, with its default server. */
static void write_listeners(const reeve_directives *to, bool redirects, bool is_default)
{
    bool tls = to->config->default_site.tls_certificate && !redirects;
    for (size_t i = 0; i < to->workspace->listeners.count; i++) {
        const reeve_listener *listener = &to->workspace->listeners.items[i];
        char text[REEVE_ENDPOINT_TEXT_SIZE];
        reeve_endpoint_format(&listener->endpoint, text);
        if (listener->redirects == redirects) {
            PUT("listen %s%s%s%s;", text, is_default ? " default_server" : "",
                is_default && tls ? " ssl http2" : "",
                is_default && to->config->proxy_protocol ? " proxy_protocol" : "");
        }
    }
}

/* Site 0 is the default one, whose upstream or root serves any site that has neither. */
static void write_site(const reeve_directives *to, const reeve_config_site *site, size_t number)
{
    bool has_origin = site->upstream.url || site->root;
    const reeve_config_site *origin = has_origin ? site : &to->config->default_site;
    if (site->upstream.url) {
        reeve_directives_proxy_upstream(to, &site->upstream, number);
    }
    PUT("server {");
    write_listeners(to, false, number == 0);
    PUT("server_name %s;", number == 0 ? "_" : site->head.name);
    for (size_t i = 0; i < site->aliases.count; i++) {
        PUT("server_name %s;", site->aliases.items[i]);
    }
    if (number > 0) {
        write_certificate(to, site);
    }
    if (to->config->forward_auth) {
        PUT("portreeve_forward_auth on;\nlocation / { return 404; }");
        reeve_directives_include(to, &to->config->include_server);
    } else if (origin->upstream.url) {
        reeve_directives_proxy_server(to, &origin->upstream, has_origin ? number : 0);
    } else if (origin->root || reeve_config_serves_demo(to->config)) {
        reeve_directives_files_server(to, origin->root);
    } else {
        PUT("location / { return 421; }");
    }
    PUT("}");
}

static void write_redirect(const reeve_directives *to)
{
    if (to->config->redirect_listen.count > 0) {
        unsigned port = to->workspace->listeners.items[0].endpoint.port;
        PUT("server {\nportreeve off;");
        write_listeners(to, true, true);
        PUT("return 308 https://$host%s$request_uri;\n}",
            port == 443 ? "" : reeve_pool_format(to->pool, ":%u", port));
    }
}

void reeve_directives_write(const reeve_directives *to)
{
    write_main(to);
    PUT("http {");
    write_http_defaults(to);
    write_client_address(to);
    write_tls(to);
    reeve_directives_proxy_http(to);
    reeve_directives_files_http(to);
    reeve_directives_include(to, &to->config->include_http);
    write_site(to, &to->config->default_site, 0);
    for (size_t i = 0; i < to->config->sites.count; i++) {
        write_site(to, &to->config->sites.items[i], i + 1);
    }
    write_redirect(to);
    PUT("}");
}

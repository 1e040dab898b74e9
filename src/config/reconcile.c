#include "config/reconcile.h"

#include <stdio.h>
#include <stdlib.h>

#include "config/setting.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool check_hosts(reeve_config *config, reeve_error *error)
{
    reeve_texts hosts = {0};
    for (size_t i = 0; i < config->sites.count; i++) {
        const reeve_config_site *site = &config->sites.items[i];
        if (site->tls_certificate && !config->default_site.tls_certificate) {
            return REEVE_FAIL(error,
                              "site %s has a certificate but other hosts have none; set "
                              "tls_certificate and tls_key outside the sections too",
                              site->head.name);
        }
        *REEVE_LIST_ADD(&config->pool, &hosts) = site->head.name;
        for (size_t j = 0; j < site->aliases.count; j++) {
            *REEVE_LIST_ADD(&config->pool, &hosts) = site->aliases.items[j];
        }
    }
    if (hosts.count > 0) {
        qsort(hosts.items, hosts.count, sizeof *hosts.items, compare_texts);
    }
    for (size_t i = 1; i < hosts.count; i++) {
        if (strcmp(hosts.items[i - 1], hosts.items[i]) == 0) {
            return REEVE_FAIL(error, "the host %s is named twice; give it to one site",
                              hosts.items[i]);
        }
    }
    return true;
}

static bool check_together(const reeve_config *config, reeve_error *error)
{
    if (!reeve_config_site_check(&config->default_site, error)) {
        return REEVE_FAIL(error, "the config %s", error->text);
    }
    if (config->redirect_listen.count > 0 && !config->default_site.tls_certificate) {
        return REEVE_FAIL(error, "redirect_listen leads to HTTPS; set tls_certificate and tls_key");
    }
    if (config->forward_auth && reeve_config_has_origin(config)) {
        return REEVE_FAIL(
            error, "with forward_auth the front end serves the site; remove upstream and root");
    }
    if (config->forward_auth && !reeve_config_trusts_peers(config)) {
        return REEVE_FAIL(error,
                          "forward_auth needs the front end's address; give it with --trust-proxy");
    }
    if (!reeve_config_trusts_peers(config) &&
        (config->proxy_protocol ||
         reeve_setting_is_given(reeve_settings_table, "client_address_header", config))) {
        return REEVE_FAIL(error, "%s is believed only from trusted peers; list them in trust_proxy",
                          config->proxy_protocol ? "proxy_protocol" : "client_address_header");
    }
    return true;
}

static bool is_loopback(const reeve_address *address)
{
    reeve_network loopback;
    const char *text = reeve_address_is_ipv4(address) ? "127.0.0.0/8" : "::1";
    return reeve_network_parse(reeve_span_of(text), &loopback) &&
           reeve_network_contains(&loopback, address);
}

bool reeve_config_faces_strangers(const reeve_config *config)
{
    bool faces = reeve_config_trusts_peers(config) || config->redirect_listen.count > 0;
    for (size_t i = 0; i < config->listen.count; i++) {
        faces |= !is_loopback(&config->listen.items[i].address);
    }
    return faces;
}

static bool reaches(const reeve_upstream *upstream, const reeve_endpoint *listener)
{
    char text[REEVE_ENDPOINT_TEXT_SIZE];
    reeve_endpoint target;
    if (!upstream->host || upstream->port != listener->port ||
        snprintf(text, sizeof text, "%s:%u", upstream->host, upstream->port) >= (int)sizeof text ||
        !reeve_endpoint_parse(text, &target)) {
        return false;
    }
    return reeve_endpoint_equals(&target, listener) ||
           (reeve_endpoint_is_wildcard(listener) && is_loopback(&target.address) &&
            reeve_address_is_ipv4(&listener->address) == reeve_address_is_ipv4(&target.address));
}

static const reeve_upstream *upstream_at(const reeve_config *config, const reeve_endpoint *listener)
{
    for (size_t i = 0; i <= config->sites.count; i++) {
        const reeve_config_site *site =
            i == 0 ? &config->default_site : &config->sites.items[i - 1];
        if (reaches(&site->upstream, listener)) {
            return &site->upstream;
        }
    }
    return NULL;
}

static bool check_ports(reeve_config *config, reeve_error *error)
{
    bool admin_port_needed = upstream_at(config, &config->admin) != NULL;
    for (size_t i = 0; i < config->listen.count; i++) {
        const reeve_upstream *loop = upstream_at(config, &config->listen.items[i]);
        if (loop) {
            return REEVE_FAIL(error,
                              "the upstream %s is where Portreeve itself would listen; give "
                              "--listen another port",
                              loop->url);
        }
        admin_port_needed |= config->listen.items[i].port == config->admin.port;
    }
    if (admin_port_needed && !config->admin_given) {
        config->admin.port = 0;
    }
    return true;
}

bool reeve_config_reconcile(reeve_config *config, reeve_error *error)
{
    return check_together(config, error) && check_hosts(config, error) &&
           check_ports(config, error);
}

#include "logs/sites.h"

#include <ctype.h>
#include <fnmatch.h>

#include "logs/url.h"

static bool has_name(const reeve_config_site *site, const char *host)
{
    bool found = fnmatch(site->head.name, host, FNM_CASEFOLD) == 0;
    for (size_t i = 0; i < site->aliases.count && !found; i++) {
        found = fnmatch(site->aliases.items[i], host, FNM_CASEFOLD) == 0;
    }
    return found;
}

static const char *site_of(const reeve_config *config, const char *host)
{
    if (!config || config->sites.count == 0) {
        /* Scanners ask for the server's address, which is nobody's site. */
        bool unnamed = strspn(host, "0123456789._") == strlen(host) || host[0] == '[';
        return unnamed ? "" : host;
    }
    for (size_t i = 0; i < config->sites.count; i++) {
        if (has_name(&config->sites.items[i], host)) {
            return config->sites.items[i].head.name;
        }
    }
    /* A log without hosts can only be that of the one site. */
    return host[0] == '\0' && config->sites.count == 1 ? config->sites.items[0].head.name : "";
}

reeve_span reeve_sites_find(reeve_sites *sites, const reeve_entry *entry)
{
    if (sites->only) {
        return reeve_span_of(strcmp(sites->only, "_") == 0 ? "" : sites->only);
    }
    reeve_span host = reeve_url_host(entry->host);
    if (!sites->site || !reeve_span_equals_caseless(host, reeve_span_of(sites->host))) {
        reeve_span_copy(host, sites->host, sizeof sites->host);
        for (char *letter = sites->host; *letter; letter++) {
            *letter = (char)tolower((unsigned char)*letter);
        }
        sites->site = site_of(sites->config, sites->host);
    }
    return reeve_span_of(sites->site);
}

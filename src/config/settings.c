/* Every setting, declared once. */
#include "patrol/settings.h"
#include "config/setting.h"
#include "system/link_folder.h"

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define LENGTH_OF(type, member) (sizeof((type *)0)->member - 1)
#define FLAG(spelling, where) .flag = (spelling), .scope = REEVE_FLAGS_##where

static const char *const learners[] = {
    [REEVE_LEARNER_DEFAULT] = "default", [REEVE_LEARNER_CMABFAS] = "cmabfas", NULL};
static const char *const modes[] = {"on", "observe", NULL};

#define TOP(key, kind, member) \
    .name = (key), .type = &reeve_value_##kind, .offset = offsetof(reeve_config, member)

const reeve_setting reeve_settings_table[] = {
    {TOP("upstream", upstream, default_site.upstream), FLAG("upstream", SERVE),
     .help = "the site to protect, such as http://127.0.0.1:3000"},
    {TOP("root", folder, default_site.root), FLAG("root", SERVE),
     .help = "a folder of static files to serve instead"},
    {TOP("listen", endpoint, listen), FLAG("listen", SERVE), .list = true,
     .fallback = "127.0.0.1:8080", .help = "where visitors connect"},
    {TOP("tls_certificate", pem, default_site.tls_certificate), FLAG("tls-certificate", SERVE),
     .help = "a PEM certificate chain; turns on TLS and HTTP/2"},
    {TOP("tls_key", pem, default_site.tls_key), FLAG("tls-key", SERVE),
     .help = "the certificate's PEM key"},
    {TOP("redirect_listen", endpoint, redirect_listen), .list = true,
     .help = "where plain HTTP is redirected to the first TLS port"},
    {TOP("server_names", host, server_names), FLAG("server-name", SERVE), .list = true,
     .most = REEVE_SITE_SIZE - 1, .help = "hosts that are each a site; all others share one"},
    {TOP("upstream_ca", file, upstream_ca), FLAG("upstream-ca", SERVE),
     .help = "PEM authorities for an https upstream, if not the system's"},
    {TOP("upstream_verify", switch, upstream_verify), .fallback = "true",
     .help = "check an https upstream's certificate"},
    {TOP("upstream_host", host, upstream_host), FLAG("upstream-host", SERVE),
     .help = "the upstream's own name, for Host and TLS, in place of the visitor's"},
    {TOP("upstream_timeout", number, upstream_timeout), .fallback = "3600", .least = 1,
     .most = 604800, .help = "seconds that the upstream, a WebSocket or a stream may stay silent"},
    {TOP("largest_body", size, largest_body), .fallback = "0", .most = 1024 * GIB,
     .help = "the largest request body; 0 leaves the limit to the upstream"},
    {TOP("trust_proxy", network, trusted), FLAG("trust-proxy", SERVE), .list = true,
     .help = "peers whose word for a client's address is believed"},
    {TOP("trust_proxy_files", ranges, trusted_from_files), .list = true,
     .help = "range files of more such peers"},
    {TOP("client_address_header", word, client_address_header), .fallback = "X-Forwarded-For",
     .most = 64, .help = "the header in which those peers give the address"},
    {TOP("proxy_protocol", switch, proxy_protocol), .fallback = "false",
     .help = "take the address from the PROXY protocol, which every peer must then speak"},
    {TOP("forward_auth", switch, forward_auth), FLAG("forward-auth", SERVE), .fallback = "false",
     .help = "serve no site, but answer the forward-auth questions of Caddy or Traefik"},
    {TOP("workers", number, workers), FLAG("workers", SERVE), .fallback = "0", .most = 256,
     .help = "nginx worker processes; 0 for one a core"},
    {TOP("memory", size, memory), .fallback = "16m", .least = 4 * MIB, .most = 4 * GIB,
     .help = "shared memory in which nginx tracks visits"},
    {TOP("nginx", file, nginx), FLAG("nginx", SERVE),
     .help = "the nginx program, if not the one on the PATH or in /usr/sbin"},
    {TOP("include_main", file, include_main), .list = true,
     .help = "nginx config for the top level, such as load_module"},
    {TOP("include_http", file, include_http), .list = true,
     .help = "nginx config for the http block"},
    {TOP("include_server", file, include_server), .list = true,
     .help = "nginx config for each site's server block"},
    {TOP("include_location", file, include_location), .list = true,
     .help = "nginx config for each site's main location"},

    {TOP("state", folder, state), FLAG("state", STATE),
     .help = "the state folder, if not /var/lib/portreeve (root) or ~/.local/state/portreeve"},
    {TOP("admin", endpoint, admin), FLAG("admin", DAEMON), .fallback = "127.0.0.1:8081",
     .help = "where the dashboard and metrics listen"},
    {TOP("user", word, user), FLAG("user", DAEMON),
     .help = "the user to become when started as root"},
    {TOP("link", folder, link), FLAG("link", DAEMON), .scope_alone = true,
     .fallback = REEVE_LINK_FOLDER_DEFAULT,
     .help = "the folder of portreeve_link in your own nginx; `daemon` only"},
    {TOP("retention_days", number, retention_days), .fallback = "7", .least = 1, .most = 3650,
     .help = "days for which visits and their addresses are kept"},
    {TOP("resolver", endpoint, resolver), .least = 1,
     .help = "the DNS server that verifies crawlers, if not the system's"},
    {TOP("decision_log", file, decision_log),
     .help = "a file that gets a JSON line a judged visit"},
    {TOP("notify_webhook", url, notify_webhook), .help = "gets each notification as a JSON POST"},
    {TOP("notify_command", text, notify_command), .list = true,
     .help = "a program and its arguments, run for each notification"},

    {TOP("redis", redis, redis), FLAG("redis", DAEMON),
     .help = "the Redis or Valkey through which several nodes learn as one"},
    {TOP("redis_password_file", password, redis_password), FLAG("redis-password-file", DAEMON),
     .help = "a file of up to 4 KiB whose first line is its password"},

    {TOP("observe", switch, observe), FLAG("observe", DAEMON), .fallback = "false",
     .help = "decide and record, but restrict nobody"},
    {TOP("learner", learner, learner), FLAG("learner", DAEMON), .fallback = "default",
     .choices = learners, .help = "the bandit that picks policies"},
    {TOP("learn", switch, learn), .fallback = "true", .help = "false freezes the learner"},
    {TOP("beacon", switch, beacon), .fallback = "true",
     .help = "ask new browsers, by a Link header, to fetch the beacon"},
    {TOP("operator_name", text, operator_name), .most = LENGTH_OF(reeve_settings, operator_name),
     .help = "your name on check and refusal pages"},
    {TOP("contact", text, contact), .most = LENGTH_OF(reeve_settings, contact),
     .help = "how a refused visitor reaches you"},
    {TOP("page_template", template, page_template), .help = "your own HTML for those pages"},
    {TOP("exempt", url_path, default_site.exempt), .list = true,
     .help = "paths that are never restricted"},
    {TOP("sensitive", url_path, default_site.sensitive), .list = true,
     .help = "paths that a sandboxed visit reaches only after the check"},
    {TOP("allow", network, default_site.allow), .list = true,
     .help = "networks that are never restricted"},
    {TOP("deny", network, default_site.deny), .list = true, .help = "networks that are refused"},

    {TOP("patrol_budget", number, patrol_budget), .fallback = "2", .least = 1, .most = 1000,
     .help = "probes that start in a tick, and that run at once"},
    {TOP("patrol_tick", duration, patrol_tick), .fallback = "1m", .least = 10, .most = REEVE_DAY,
     .help = "how often the patrol starts probes"},
    {TOP("patrol_scheduler", scheduler, patrol_scheduler), .fallback = "default",
     .help = "what picks the components to probe"},
    {TOP("patrol_mass_update", number, patrol_mass_update), .fallback = "3", .least = 2,
     .most = 1000000, .help = "how many components that changed alike count as one update"},
    {0}};

static const reeve_setting site_settings[] = {
    {REEVE_SETTING_IN(site, aliases, alias), .list = true,
     .help = "more hosts of this site; \"*.example.org\" matches any below that"},
    {REEVE_SETTING_IN(site, upstream, upstream), .help = "its own upstream"},
    {REEVE_SETTING_IN(site, root, folder), .help = "its own folder of static files"},
    {REEVE_SETTING_IN(site, tls_certificate, pem), .help = "its own certificate chain"},
    {REEVE_SETTING_IN(site, tls_key, pem), .help = "that certificate's key"},
    {REEVE_SETTING_IN(site, mode, word), .choices = modes,
     .help = "its own mode, whatever `observe` says"},
    {REEVE_SETTING_IN(site, exempt, url_path), .list = true, .help = "more exempt paths"},
    {REEVE_SETTING_IN(site, sensitive, url_path), .list = true, .help = "more sensitive paths"},
    {REEVE_SETTING_IN(site, allow, network), .list = true, .help = "more allowed networks"},
    {REEVE_SETTING_IN(site, deny, network), .list = true, .help = "more denied networks"},
    {0}};

static const reeve_setting policy_settings[] = {
    {REEVE_SETTING_IN(policy, friction, share), .fallback = "0.05",
     .help = "how much it bothers a wanted visit; a check has 0.15"},
    {REEVE_SETTING_IN(policy, stops, share), .fallback = "0.5",
     .help = "the share of an unwanted visit's harm that it stops"},
    {REEVE_SETTING_IN(policy, cost, share), .fallback = "0.02", .help = "what it costs the server"},
    {0}};

static const reeve_setting crawler_settings[] = {
    {REEVE_SETTING_IN(crawler, agent, text), .most = 64,
     .help = "text in the User-Agent that prompts a check by DNS"},
    {REEVE_SETTING_IN(crawler, domains, host), .list = true,
     .help = "domains under which its addresses' reverse names lie"},
    {REEVE_SETTING_IN(crawler, ranges, ranges), .list = true,
     .help = "range files of its addresses"},
    {0}};

bool reeve_config_site_check(const void *section, reeve_error *error)
{
    const reeve_config_site *site = section;
    if (site->upstream.url && site->root) {
        return REEVE_FAIL(error, "has both an upstream and a root; keep one");
    }
    return !site->tls_certificate == !site->tls_key ||
           REEVE_FAIL(error, "has only one of tls_certificate and tls_key; give both");
}

static bool check_policy(const void *section, reeve_error *error)
{
    const reeve_config_policy *policy = section;
    for (reeve_policy taken = 0; taken < REEVE_POLICY_OWN; taken++) {
        if (strcasecmp(policy->head.name, reeve_policy_name(taken)) == 0) {
            return REEVE_FAIL(error, "has a built-in policy's name; choose another");
        }
    }
    return true;
}

static bool check_crawler(const void *section, reeve_error *error)
{
    const reeve_config_crawler *crawler = section;
    return (crawler->agent ? crawler->agent[0] && crawler->domains.count > 0
                           : crawler->domains.count == 0) ||
           REEVE_FAIL(error, "needs both an agent and domains to be checked by DNS; give both");
}

static const reeve_section site_section = {REEVE_SECTION(site, sites, host, REEVE_SITE_SIZE - 1),
                                           .check = reeve_config_site_check};
static const reeve_section policy_section = {
    REEVE_SECTION(policy, policies, word, LENGTH_OF(reeve_own_policy, name)),
    .check = check_policy};
static const reeve_section crawler_section = {REEVE_SECTION(crawler, crawlers, word, 31),
                                              .check = check_crawler};

const reeve_section *const reeve_sections[] = {&site_section,          &policy_section,
                                               &crawler_section,       &reeve_section_component,
                                               &reeve_section_command, NULL};

/* Only domains whose names the search engine alone can give out, never those of its cloud. */
const char reeve_default_crawlers[] =
    "crawler google { agent = Googlebot   domains = {googlebot.com, google.com} }\n"
    "crawler bing   { agent = bingbot     domains = {search.msn.com} }\n"
    "crawler apple  { agent = Applebot    domains = {applebot.apple.com} }\n"
    "crawler yandex { agent = Yandex      domains = {yandex.ru, yandex.net, yandex.com} }\n"
    "crawler baidu  { agent = Baiduspider domains = {crawl.baidu.com, crawl.baidu.jp} }\n";

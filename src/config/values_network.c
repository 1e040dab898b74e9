/* The types of setting that name hosts, URLs and networks. */
#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <sys/un.h>

#include "config/ranges.h"
#include "config/setting.h"

enum {
    HOST_LENGTH_MAX = 253
};

static bool is_host_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
    return length > 0 && !name[length] && isalnum((unsigned char)name[0]) &&
           name[length - 1] != '.' && !strstr(name, "..");
}

static char *in_lower_case(reeve_pool *pool, const char *text)
{
    char *copy = reeve_pool_copy(pool, reeve_span_of(text));
    for (char *byte = copy; *byte; byte++) {
        *byte = (char)tolower((unsigned char)*byte);
    }
    return copy;
}

static bool parse_name(const reeve_value *value, size_t skipped, void *member, reeve_error *error)
{
    const char *name = in_lower_case(value->pool, value->text);
    size_t most = value->setting->most ? value->setting->most : HOST_LENGTH_MAX;
    *(const char **)member = name;
    if (!is_host_name(name + skipped)) {
        return REEVE_FAIL(error,
                          "takes a host name in ASCII with no scheme or port, such as "
                          "example.org, not '%s'",
                          value->text);
    }
    return strlen(name) <= most ||
           REEVE_FAIL(error, "takes a name of at most %zu bytes, not '%s'", most, name);
}

static bool parse_host(const reeve_value *value, void *member, reeve_error *error)
{
    return parse_name(value, 0, member, error);
}

static bool parse_alias(const reeve_value *value, void *member, reeve_error *error)
{
    return parse_name(value, strncmp(value->text, "*.", 2) == 0 ? 2 : 0, member, error);
}

/* nginx matches the decoded path, so a rule copied from the address bar is decoded too. */
static bool parse_url_path(const reeve_value *value, void *member, reeve_error *error)
{
    const char *star = strchr(value->text, '*');
    if (value->text[0] != '/' || strpbrk(value->text, "?#") || (star && star[1])) {
        return REEVE_FAIL(error,
                          "takes a path that starts with '/', has no query, and has a '*' only at "
                          "its end, not '%s'",
                          value->text);
    }
    int length = 0;
    char *decoded = curl_easy_unescape(NULL, value->text, 0, &length);
    const char *path = reeve_pool_copy(value->pool, (reeve_span){decoded, (size_t)length});
    curl_free(decoded);
    *(const char **)member = path;
    return (length < REEVE_RULE_PATH_SIZE && strlen(path) == (size_t)length) ||
           REEVE_FAIL(error, "takes a path of at most %d bytes with no NUL, not '%s'",
                      REEVE_RULE_PATH_SIZE - 1, value->text);
}

/* Empty if the URL has no such part. */
static const char *part_of(reeve_pool *pool, CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    const char *copy = in_lower_case(pool, part ? part : "");
    curl_free(part);
    return copy;
}

typedef struct {
    bool tls;
    bool bare; /* it has a scheme, a host, perhaps a port, and no more */
    const char *host;
    uint16_t port;
} web_url;

static bool read_web_url(const reeve_value *value, web_url *result)
{
    reeve_pool *pool = value->pool;
    CURLU *url = curl_url();
    bool valid = url && curl_url_set(url, CURLUPART_URL, value->text, 0) == CURLUE_OK;
    const char *scheme = part_of(pool, url, CURLUPART_SCHEME);
    result->tls = strcmp(scheme, "https") == 0;
    result->host = part_of(pool, url, CURLUPART_HOST);
    result->port = (uint16_t)strtoul(part_of(pool, url, CURLUPART_PORT), NULL, 10);
    result->bare =
        strcmp(part_of(pool, url, CURLUPART_PATH), "/") == 0 && !strpbrk(value->text, "@?#");
    curl_url_cleanup(url);
    return valid && (result->tls || strcmp(scheme, "http") == 0) && result->port > 0;
}

/* libcurl converts other names by the locale, and a redirect would name the converted one. */
bool reeve_url_has_ascii_host(const char *url, reeve_error *error)
{
    const char *authority = strchr(url, '/') ? strchr(url, '/') : "";
    authority += strspn(authority, "/");
    for (size_t i = strcspn(authority, "/?#"); i-- > 0 && authority[i] != '@';) {
        if (!isascii((unsigned char)authority[i])) {
            return REEVE_FAIL(error, "takes a URL whose host is in ASCII; use its xn-- form");
        }
    }
    return true;
}

/* A URL may hold a secret, so these errors do not repeat it. */
static bool parse_url(const reeve_value *value, void *member, reeve_error *error)
{
    web_url url;
    *(const char **)member = reeve_pool_copy(value->pool, reeve_span_of(value->text));
    return read_web_url(value, &url) ? reeve_url_has_ascii_host(value->text, error)
                                     : REEVE_FAIL(error, "takes an http:// or https:// URL");
}

static bool is_upstream_host(const char *host)
{
    return is_host_name(host) || (host[0] == '[' && !host[strspn(host, "[0123456789abcdef:.]")]);
}

static bool parse_upstream(const reeve_value *value, void *member, reeve_error *error)
{
    reeve_upstream *upstream = member;
    *upstream = (reeve_upstream){.url = reeve_pool_copy(value->pool, reeve_span_of(value->text))};
    if (strncmp(value->text, "unix:/", strlen("unix:/")) == 0) {
        upstream->socket = upstream->url + strlen("unix:");
        return strlen(upstream->socket) < sizeof((struct sockaddr_un *)0)->sun_path ||
               REEVE_FAIL(error, "names a socket whose path is too long; keep it within 107 bytes");
    }
    if (strchr(value->text, '@')) {
        return REEVE_FAIL(error, "takes a URL with no user name or password; leave them out");
    }
    web_url url;
    if (!read_web_url(value, &url) || !is_upstream_host(url.host)) {
        return REEVE_FAIL(error,
                          "takes a URL such as http://127.0.0.1:3000, https://example.org or "
                          "unix:/run/app.sock, not '%s'",
                          value->text);
    }
    upstream->host = url.host;
    upstream->port = url.port;
    upstream->tls = url.tls;
    return url.bare || REEVE_FAIL(error,
                                  "takes a URL with no path or query, since requests are passed on "
                                  "unchanged; use %s://%s:%u",
                                  url.tls ? "https" : "http", url.host, url.port);
}

static bool parse_endpoint(const reeve_value *value, void *member, reeve_error *error)
{
    reeve_endpoint *endpoint = member;
    return (reeve_endpoint_parse(value->text, endpoint) &&
            endpoint->port >= value->setting->least) ||
           REEVE_FAIL(error,
                      "takes an IP address and a port up to 65535, such as 127.0.0.1:8080 or "
                      "[::]:443, not '%s'",
                      value->text);
}

static bool parse_network(const reeve_value *value, void *member, reeve_error *error)
{
    return reeve_network_parse(reeve_span_of(value->text), member) ||
           REEVE_FAIL(error, "takes an IP address or a network such as 192.0.2.0/24, not '%s'",
                      value->text);
}

static bool parse_ranges(const reeve_value *value, void *member, reeve_error *error)
{
    return reeve_ranges_read(value->pool, reeve_value_path(value), member, error) ||
           REEVE_FAIL(error, "is unusable: %s", error->text);
}

const reeve_value_type reeve_value_host = {"HOST", sizeof(char *), parse_host};
const reeve_value_type reeve_value_alias = {"HOST", sizeof(char *), parse_alias};
const reeve_value_type reeve_value_url_path = {"PATH", sizeof(char *), parse_url_path};
const reeve_value_type reeve_value_url = {"URL", sizeof(char *), parse_url};
const reeve_value_type reeve_value_upstream = {"URL", sizeof(reeve_upstream), parse_upstream};
const reeve_value_type reeve_value_endpoint = {"ADDR:PORT", sizeof(reeve_endpoint), parse_endpoint};
const reeve_value_type reeve_value_network = {"CIDR", sizeof(reeve_network), parse_network};
const reeve_value_type reeve_value_ranges = {"FILE", 0, parse_ranges};

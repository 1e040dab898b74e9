#include "patrol/destination.h"

#include <ctype.h>
#include <curl/curl.h>

/* Browsers drop line breaks and leading blanks, and read a backslash as a slash. */
static char *tidy(const char *reference, reeve_pool *pool)
{
    while (*reference && (unsigned char)*reference <= ' ') {
        reference++;
    }
    char *text = reeve_pool_allocate(pool, strlen(reference) + 1);
    for (char *end = text; *reference; reference++) {
        if (!strchr("\t\r\n", *reference)) {
            *end++ = *reference == '\\' ? '/' : *reference;
        }
    }
    return text;
}

static const char *part_of(CURLU *url, CURLUPart part, reeve_pool *pool)
{
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    char *copy = reeve_pool_copy(pool, reeve_span_of(text ? text : ""));
    curl_free(text);
    for (char *c = copy; part == CURLUPART_HOST && *c; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    return copy;
}

static const char *without_www(const char *host)
{
    return host + (strncmp(host, "www.", 4) == 0 ? 4 : 0);
}

static bool is_trusted(const char *host, const reeve_texts *trusted_hosts)
{
    for (size_t i = 0; i < trusted_hosts->count; i++) {
        size_t length = strlen(trusted_hosts->items[i]);
        const char *tail = strlen(host) >= length ? host + strlen(host) - length : NULL;
        if (tail && strcasecmp(tail, trusted_hosts->items[i]) == 0 &&
            (tail == host || tail[-1] == '.')) {
            return true;
        }
    }
    return false;
}

/* With any number of slashes after the scheme or in place of it, a host follows. */
static const char *normalise(const char *text, size_t scheme, reeve_pool *pool)
{
    int length = (int)strcspn(text, "?#");
    if (scheme == 0 && strncmp(text, "//", 2) != 0) {
        return reeve_pool_format(pool, "%s%.*s", *text == '/' ? "" : "./", length, text);
    }
    int skipped = (int)(scheme + strspn(text + scheme, "/"));
    return reeve_pool_format(pool, "http://%.*s", length - skipped, text + skipped);
}

reeve_destination reeve_destination_of(const char *reference, const char *url,
                                       const reeve_texts *trusted_hosts, reeve_pool *pool)
{
    const char *text = tidy(reference, pool);
    reeve_destination destination = {.host = text, .path = "", .text = text};
    size_t scheme = strcspn(text, ":/?#");
    scheme = text[scheme] == ':' ? scheme + 1 : 0;
    destination.is_web =
        scheme == 0 || strncasecmp(text, "http:", 5) == 0 || strncasecmp(text, "https:", 6) == 0;
    CURLU *resolved = curl_url();
    if (destination.is_web && curl_url_set(resolved, CURLUPART_URL, url, 0) == CURLUE_OK) {
        const char *own = part_of(resolved, CURLUPART_HOST, pool);
        if (curl_url_set(resolved, CURLUPART_URL, normalise(text, scheme, pool),
                         CURLU_ALLOW_SPACE) == CURLUE_OK) {
            destination.host = part_of(resolved, CURLUPART_HOST, pool);
            destination.path = part_of(resolved, CURLUPART_PATH, pool);
            destination.is_trusted = is_trusted(destination.host, trusted_hosts);
            destination.is_own = strcmp(without_www(own), without_www(destination.host)) == 0;
        }
    }
    curl_url_cleanup(resolved);
    return destination;
}

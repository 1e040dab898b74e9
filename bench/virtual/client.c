#include "virtual/client.h"

#include <stdio.h>

#include "virtual/site.h"

#define HTML "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"

static const struct {
    const char *before_version, *after_version;
    /* One letter a header, in the order sent: see header_of. */
    const char *order;
    const char *accept, *encoding;
} software_table[SOFTWARE_KINDS] = {
    [SOFTWARE_CHROME] =
        {"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/",
         ".0.0.0 Safari/537.36", "hcbuUtaosmreLk", NULL, "gzip, deflate, br, zstd"},
    [SOFTWARE_FIREFOX] = {"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/", ".0",
                          "hUaLetocrkums", NULL, "gzip, deflate, br, zstd"},
    [SOFTWARE_SAFARI] = {"Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) "
                         "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/",
                         ".1 Mobile/15E148 Safari/604.1", "htasmoULrekc", NULL,
                         "gzip, deflate, br"},
    [SOFTWARE_LIBRARY] = {"python-requests/2.", ".0", "hUeackzt", "*/*", "gzip, deflate"},
    [SOFTWARE_CURL] = {"curl/8.", ".0", "hzUakt", "*/*", NULL},
    [SOFTWARE_GIT] = {"git/2.", ".1", "hzUaegt", "*/*", "deflate, gzip, br, zstd"},
    [SOFTWARE_FEED_READER] = {"Mozilla/5.0 (compatible; Feeds/", ")", "hUae",
                              "application/rss+xml, */*", "gzip"},
};

void client_borrow_name(virtual_client *client, virtual_software software, reeve_random *random)
{
    snprintf(client->agent, sizeof client->agent, "%s%u%s", software_table[software].before_version,
             140 + reeve_random_below(random, 4), software_table[software].after_version);
}

void client_make_up_name(virtual_client *client, reeve_random *random)
{
    char name[9] = "";
    for (size_t i = 0; i < sizeof name - 1; i++) {
        name[i] = (char)('a' + reeve_random_below(random, 26));
    }
    snprintf(client->agent, sizeof client->agent, "%s/%u.0", name, reeve_random_below(random, 10));
}

virtual_client client_create(virtual_software software, reeve_random *random)
{
    static const char *const languages[] = {"en-US,en;q=0.9", "en-US,en;q=0.9", "de,en;q=0.7",
                                            "fr-FR,fr;q=0.9"};
    uint32_t address = (uint32_t)reeve_random_next(random);
    virtual_client client = {.software = software,
                             .address = reeve_address_from_ipv4(&address),
                             .language =
                                 languages[reeve_random_below(random, REEVE_COUNT(languages))],
                             .keeps_cookies = software <= SOFTWARE_SAFARI};
    client_borrow_name(&client, software, random);
    return client;
}

static reeve_header header(const char *name, const char *value)
{
    return value && *value ? (reeve_header){reeve_span_of(name), reeve_span_of(value)}
                           : (reeve_header){0};
}

static reeve_header header_of(char letter, const virtual_client *client, virtual_purpose purpose)
{
    bool navigates = purpose == PURPOSE_PAGE || purpose == PURPOSE_FORM;
    bool writes = purpose == PURPOSE_FORM || purpose == PURPOSE_JSON_WRITE;
    bool foreign = purpose == PURPOSE_FOREIGN_IMAGE;
    bool from_site = purpose != PURPOSE_PAGE || client->follows_link;
    const char *accept = software_table[client->software].accept;
    const char *body_type =
        purpose == PURPOSE_FORM ? "application/x-www-form-urlencoded" : "application/json";
    switch (letter) {
    case 'h':
        return header("Host", SITE_NAME);
    case 'c':
        return header("Connection", "keep-alive");
    case 'b':
        return header("sec-ch-ua", "\"Chromium\"");
    case 'u':
        return header("Upgrade-Insecure-Requests", navigates ? "1" : NULL);
    case 'U':
        return header("User-Agent", client->agent);
    case 't':
        return header("Content-Type", writes ? body_type : NULL);
    case 'a':
        return header("Accept", accept ? accept : navigates ? HTML : "*/*");
    case 'o':
        return header("Origin", writes ? "https://" SITE_NAME : NULL);
    case 's':
        return header("Sec-Fetch-Site", foreign     ? "cross-site"
                                        : from_site ? "same-origin"
                                                    : "none");
    case 'm':
        return header("Sec-Fetch-Mode", navigates ? "navigate" : "no-cors");
    case 'r':
        return header("Referer", foreign     ? "https://elsewhere.example/"
                                 : from_site ? "https://" SITE_NAME "/"
                                             : NULL);
    case 'e':
        return header("Accept-Encoding", software_table[client->software].encoding);
    case 'L':
        return header("Accept-Language", client->language);
    case 'k':
        return header("Cookie", client->cookie);
    case 'z':
        return header("Authorization", client->credentials);
    default:
        return header("Git-Protocol", "version=2");
    }
}

reeve_request client_request(const virtual_client *client, virtual_purpose purpose,
                             const char *target, reeve_header headers[CLIENT_HEADERS_MAX])
{
    size_t count = 0;
    reeve_random order = {client->shuffle};
    for (const char *letter = software_table[client->software].order; *letter; letter++) {
        reeve_header next = header_of(*letter, client, purpose);
        if (next.name.length > 0) {
            size_t place =
                client->shuffle ? reeve_random_below(&order, (uint32_t)count + 1) : count;
            headers[count] = next;
            headers[count++] = headers[place];
            headers[place] = next;
        }
    }
    bool writes = purpose == PURPOSE_FORM || purpose == PURPOSE_JSON_WRITE;
    reeve_span query = reeve_span_of(target);
    reeve_span path = reeve_span_cut(&query, '?');
    return (reeve_request){.site = REEVE_SPAN(SITE_NAME),
                           .address = client->address,
                           .method = writes ? REEVE_SPAN("POST") : REEVE_SPAN("GET"),
                           .target = reeve_span_of(target),
                           .path = path,
                           .query = query,
                           .headers = headers,
                           .header_count = count,
                           .body_length = writes ? 60 : 0,
                           .http_version = 1001,
                           .encrypted = true};
}

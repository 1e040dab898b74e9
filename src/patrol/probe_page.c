/* The `page` probe: what a page has gained over its baseline, and whether it is still itself. */
#include <curl/curl.h>
#include <event2/buffer.h>

#include "base/text.h"
#include "patrol/destination.h"
#include "patrol/markup.h"
#include "patrol/probe.h"

enum {
    PAGE_SIZE_MAX = 4 * 1024 * 1024,
    REDIRECTS_MAX = 5
};

/* Shares of the baseline's words or elements. */
#define KEPT_LEAST 0.5
#define TEXT_SIZE_LEAST 0.25

static double share_kept(json_t *baseline, const json_t *survey, const char *part)
{
    json_t *before = json_object_get(baseline, part);
    size_t kept = 0;
    const char *key;
    json_t *unused;
    json_object_foreach (before, key, unused) {
        kept += json_object_get(json_object_get(survey, part), key) != NULL;
    }
    return json_object_size(before) > 0 ? (double)kept / (double)json_object_size(before) : 1;
}

static double word_count(const json_t *survey)
{
    return (double)json_object_size(json_object_get(survey, "text"));
}

/* New text alone is what a news page looks like. */
static const char *defacement(json_t *baseline, const json_t *survey)
{
    if (share_kept(baseline, survey, "text") < KEPT_LEAST) {
        if (share_kept(baseline, survey, "layout") < KEPT_LEAST) {
            return "most of the text and of the layout is gone";
        }
        if (word_count(survey) < TEXT_SIZE_LEAST * word_count(baseline)) {
            return "most of the text is gone";
        }
    }
    return share_kept(baseline, survey, "title") == 0 ? "no word of the title is left" : NULL;
}

/* Consumes the survey. */
static void compare(json_t *baseline, json_t *survey, bool has_content, reeve_findings *findings)
{
    const char *identity;
    json_t *item;
    json_object_foreach (json_object_get(survey, "items"), identity, item) {
        if (baseline && !json_object_get(json_object_get(baseline, "items"), identity)) {
            reeve_findings_add(findings, json_string_value(json_array_get(item, 0)),
                               json_string_value(json_array_get(item, 1)), identity);
        }
    }
    const char *how = baseline && has_content ? defacement(baseline, survey) : NULL;
    if (how) {
        reeve_findings_add(findings, "defaced", how, "");
    }
    if (!baseline || findings->list.count > 0) {
        findings->survey = json_incref(survey);
    }
    json_decref(survey);
}

/* A page that was within the limits and is past them has changed, perhaps to hide something. */
void reeve_probe_markup(const reeve_comparison *comparison, reeve_span html,
                        reeve_findings *findings)
{
    reeve_error excess;
    json_t *survey = reeve_markup_survey(html, comparison->target, comparison->settings, &excess);
    if (survey) {
        compare(comparison->baseline, survey, true, findings);
    } else if (comparison->baseline) {
        reeve_findings_add(findings, "tangled", excess.text, "");
    } else {
        reeve_error_set(&findings->trouble, "%s; mend the page, or probe another", excess.text);
    }
}

static void compare_redirect(const reeve_comparison *comparison, const char *host,
                             reeve_findings *findings)
{
    char shown[256];
    reeve_text_printable(reeve_span_of(host), shown, sizeof shown);
    const char *identity = reeve_pool_format(findings->pool, "redirect %s", shown);
    compare(comparison->baseline, json_pack("{s{s[ss]}}", "items", identity, "redirect", shown),
            false, findings);
    findings->note =
        reeve_pool_format(findings->pool, "it leads to %s, which is not probed", shown);
}

/* It gets the bytes after decompression, and stops the transfer once they are past the limit. */
static size_t keep_body(char *bytes, size_t size, size_t count, void *body)
{
    bool fits =
        evbuffer_add(body, bytes, size * count) == 0 && evbuffer_get_length(body) <= PAGE_SIZE_MAX;
    return fits ? size * count : 0;
}

/* Returns the status, or 0 with the error set. */
static long fetch(CURL *curl, const char *url, struct evbuffer *body, reeve_error *error)
{
    evbuffer_drain(body, evbuffer_get_length(body));
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    long status = 0;
    char cause[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    if (evbuffer_get_length(body) > PAGE_SIZE_MAX) {
        reeve_error_set(error, "the page is larger than %d bytes", PAGE_SIZE_MAX);
    } else if (code == CURLE_WRITE_ERROR) {
        reeve_error_set(error, "the page has stray bytes after its compressed data");
    } else if (code != CURLE_OK) {
        reeve_error_set(error, "cannot fetch the page: %s",
                        *cause ? cause : curl_easy_strerror(code));
    } else {
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    }
    return status;
}

static const char *resolve(const char *reference, const char *base, reeve_pool *pool)
{
    CURLU *url = curl_url();
    char *text = NULL;
    if (curl_url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK &&
        curl_url_set(url, CURLUPART_URL, reference, CURLU_ALLOW_SPACE | CURLU_URLENCODE) ==
            CURLUE_OK) {
        curl_url_get(url, CURLUPART_URL, &text, 0);
    }
    const char *resolved = reeve_pool_copy(pool, reeve_span_of(text ? text : ""));
    curl_free(text);
    curl_url_cleanup(url);
    return resolved;
}

/* Only redirects within the site are followed, since the operator configured no other host. */
static void follow(CURL *curl, const reeve_comparison *comparison, struct evbuffer *body,
                   reeve_findings *findings)
{
    const char *url = comparison->target;
    for (int hop = 0; hop <= REDIRECTS_MAX; hop++) {
        long status = fetch(curl, url, body, &findings->trouble);
        struct curl_header *location;
        if (status / 100 == 2) {
            const char *html = (const char *)evbuffer_pullup(body, -1);
            reeve_probe_markup(comparison,
                               (reeve_span){html ? html : "", evbuffer_get_length(body)}, findings);
        } else if (status / 100 == 3 && curl_easy_header(curl, "Location", 0, CURLH_HEADER, -1,
                                                         &location) == CURLHE_OK) {
            /* Not CURLINFO_REDIRECT_URL, which reads backslashes and spaces unlike a browser. */
            reeve_destination to = reeve_destination_of(
                location->value, url, &comparison->settings->trusted_hosts, findings->pool);
            if (to.is_own) {
                url = resolve(to.text, url, findings->pool);
                continue;
            }
            compare_redirect(comparison, to.host, findings);
        } else if (status != 0) {
            reeve_error_set(&findings->trouble, "the page was answered with status %ld", status);
        }
        return;
    }
    reeve_error_set(&findings->trouble, "the page redirects more than %d times", REDIRECTS_MAX);
}

void reeve_probe_page(const reeve_comparison *comparison, reeve_findings *findings)
{
    CURL *curl = curl_easy_init();
    struct evbuffer *body = evbuffer_new();
    struct curl_slist *connect_to = NULL;
    if (comparison->settings->page_address.port != 0) {
        char address[REEVE_ENDPOINT_TEXT_SIZE];
        reeve_endpoint_format(&comparison->settings->page_address, address);
        connect_to = curl_slist_append(NULL, reeve_pool_format(findings->pool, "::%s", address));
    }
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, connect_to);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Portreeve-Patrol/" REEVE_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_COOKIEFILE, "");
    follow(curl, comparison, body, findings);
    curl_easy_cleanup(curl);
    curl_slist_free_all(connect_to);
    evbuffer_free(body);
}

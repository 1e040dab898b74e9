#include "virtual/site.h"

const virtual_site virtual_sites[SITES] = {
    [SITE_WIKI] = {"wiki", 300, 6, 0, 404, 403, 80, false, false},
    [SITE_APP] = {"app", 5000, 0, 2, 200, 200, 5, true, false},
    [SITE_SHOP] = {"shop", 50000, 4, 1, 301, 200, 600, false, true},
};

static reeve_response answer(unsigned status, const char *type, int64_t length)
{
    return (reeve_response){
        .status = status, .content_type = reeve_span_of(type), .length = length, .origin_ms = 20};
}

static reeve_response page(const virtual_site *site, unsigned status)
{
    static const reeve_header policy = {{"Content-Security-Policy", 23},
                                        {"img-src https://cdn.example", 27}};
    reeve_response response = answer(status, "text/html", site->single_page ? 900 : -1);
    response.origin_ms = status == 200 ? site->page_ms : response.origin_ms;
    response.headers = &policy;
    response.header_count = site->forbids_beacon;
    return response;
}

static bool is_below(const reeve_request *request, const char *prefix)
{
    return reeve_span_starts(request->path, reeve_span_of(prefix));
}

reeve_response site_answer(const virtual_site *site, const reeve_request *request)
{
    if (is_below(request, "/static/")) {
        return answer(200, "image/png", 4000);
    }
    if (is_below(request, "/api/")) {
        return answer(200, "application/json", -1);
    }
    if (is_below(request, "/feed.xml") || is_below(request, "/git/")) {
        return answer(200, "application/octet-stream", -1);
    }
    if (is_below(request, "/login")) {
        unsigned status = reeve_span_equals(request->query, REEVE_SPAN("right"))
                              ? 200
                              : site->failed_login_status;
        return site->single_page ? answer(status, "application/json", 40) : page(site, status);
    }
    return page(site, request->path.length == 1 || is_below(request, "/page/")
                          ? 200
                          : site->unknown_status);
}

#include "logs/exchange.h"

#include "filter/seconds.h"
#include "filter/table.h"
#include "filter/traits.h"
#include "logs/content.h"
#include "logs/escapes.h"
#include "logs/huge.h"
#include "logs/lines.h"
#include "logs/url.h"

#define SUBREQUEST_WINDOW (3 * REEVE_SECOND)
#define ASSET_WINDOW (30 * REEVE_SECOND)
#define UNKNOWN_HOST "site"

enum {
    HABITS_CAPACITY = 65536,
    SITES_CAPACITY = 4096,
    OWN_HOSTS_CAPACITY = 4096,
    TELLING_FOLLOWERS = 10,
    FOLLOWERS_PER_LOADER_MAX = 3,
    HTML_BYTES_MIN = 400,
    NGINX_HUNG_UP = 444
};

/* What a client's earlier lines showed. */
typedef struct {
    reeve_second last_at, paged_at;
    uint32_t page_size, page_path; /* of its last page */
    bool loads_assets, follows_links;
} habit;

/* Many servers log no assets, or leave them to a CDN. Clients that follow links show which. */
typedef struct {
    uint32_t followers, loading_followers;
    bool has_assets;
} site_habit;

struct reeve_rebuilder {
    reeve_table habits, sites, own_hosts;
    uint64_t passwords;
    uint64_t habit_memory[REEVE_TABLE_SIZE(HABITS_CAPACITY, sizeof(habit)) / sizeof(uint64_t)];
    uint64_t site_memory[REEVE_TABLE_SIZE(SITES_CAPACITY, sizeof(site_habit)) / sizeof(uint64_t)];
    uint64_t host_memory[REEVE_TABLE_SIZE(OWN_HOSTS_CAPACITY, 0) / sizeof(uint64_t)];
    char path[REEVE_LINE_MAX];
};

/* What has been worked out about one line. */
typedef struct {
    const reeve_entry *entry;
    habit *habit;
    site_habit *site;
    reeve_span path;
    reeve_time now;
    reeve_content content;
    reeve_span host;
    bool writes, browser, from_own_page;
} clues;

reeve_rebuilder *reeve_rebuilder_new(void)
{
    reeve_rebuilder *rebuilder = reeve_allocate_huge(sizeof *rebuilder);
    rebuilder->habits = reeve_table_view(rebuilder->habit_memory, HABITS_CAPACITY, sizeof(habit));
    rebuilder->sites = reeve_table_view(rebuilder->site_memory, SITES_CAPACITY, sizeof(site_habit));
    rebuilder->own_hosts = reeve_table_view(rebuilder->host_memory, OWN_HOSTS_CAPACITY, 0);
    return rebuilder;
}

/* Reads only a text's length, middle and end: a collision merely lends one guess to another. */
static uint64_t sketch(uint64_t hash, reeve_span text)
{
    uint64_t parts[2] = {0};
    size_t size = REEVE_MIN(text.length, sizeof parts[0]);
    if (size > 0) {
        memcpy(&parts[0], text.data + (text.length - size) / 2, size);
        memcpy(&parts[1], text.data + text.length - size, size);
    }
    return reeve_hash_mix(reeve_hash_mix(hash + text.length, parts[0]), parts[1]);
}

static habit *habit_of(reeve_rebuilder *rebuilder, const reeve_entry *entry, reeve_time now)
{
    reeve_network subscriber = reeve_address_subscriber(&entry->address);
    uint64_t halves[2];
    memcpy(halves, subscriber.address.bytes, sizeof halves);
    uint64_t key = sketch(reeve_hash_mix(halves[0], halves[1]), entry->agent);
    return reeve_table_claim(&rebuilder->habits, key, reeve_second_of(now));
}

static reeve_span bare_host(reeve_span authority)
{
    reeve_span host = reeve_url_host(authority);
    return reeve_span_after(host, reeve_span_starts(host, REEVE_SPAN("www.")) ? 4 : 0);
}

/* Most logs lack the site's name, but the referrers of its scripts and its links give it. */
static void place_referrer(reeve_rebuilder *rebuilder, clues *line)
{
    const reeve_entry *entry = line->entry;
    reeve_span referrer = entry->referrer;
    line->host = REEVE_SPAN(UNKNOWN_HOST);
    if (referrer.length == 0) {
        bool follows = reeve_second_within(line->habit->paged_at, ASSET_WINDOW, line->now);
        line->from_own_page =
            !referrer.data &&
            ((follows && reeve_content_is_asset(line->content)) || line->habit->loads_assets);
        return;
    }
    reeve_span authority = reeve_url_take_authority(&referrer);
    reeve_span host = bare_host(authority);
    uint64_t key = sketch(0, host);
    reeve_span page = reeve_span_cut(&referrer, '?');
    bool was_there = line->content == REEVE_CONTENT_PAGE && page.length > 1 &&
                     (uint32_t)sketch(0, page) == line->habit->page_path;
    if ((line->content == REEVE_CONTENT_CODE || was_there) && entry->status < 400) {
        reeve_table_claim(&rebuilder->own_hosts, key, reeve_second_of(line->now));
    }
    line->from_own_page =
        host.length > 0 && (reeve_table_find(&rebuilder->own_hosts, key) ||
                            reeve_span_equals_caseless(host, bare_host(entry->host)));
    line->host = line->from_own_page ? authority : line->host;
}

/* Without an agent, a client is given the benefit of the doubt until it shows what it is. */
static bool seems_browser(const clues *line)
{
    if (line->entry->agent.data) {
        return reeve_span_starts(line->entry->agent, REEVE_SPAN("Mozilla/"));
    }
    return line->habit->loads_assets ||
           (reeve_content_is_asset(line->content)
                ? line->from_own_page
                : !line->writes && line->content == REEVE_CONTENT_PAGE && !line->habit->last_at);
}

/* A URL without a telling extension may be a page, or a call by a script or a program. */
static void refine_content(clues *line, const reeve_request *request)
{
    const reeve_entry *entry = line->entry;
    const habit *before = line->habit;
    bool scripted = line->browser && line->from_own_page && before->loads_assets;
    if (line->writes) {
        bool named_as_page = reeve_path_stem(request->path).length < request->path.length;
        bool page_like =
            line->content == REEVE_CONTENT_PAGE &&
            (entry->status / 100 == 3 ||
             (!scripted && (named_as_page || (line->browser && entry->size >= HTML_BYTES_MIN))));
        bool password = reeve_content_takes_password(request->path, request->query);
        line->content = page_like || password ? REEVE_CONTENT_PAGE : REEVE_CONTENT_DATA;
    } else if (scripted && !reeve_content_is_asset(line->content) &&
               reeve_second_within(before->last_at, SUBREQUEST_WINDOW, line->now)) {
        line->content = REEVE_CONTENT_DATA;
    }
}

static void add_header(reeve_exchange *exchange, reeve_span name, reeve_span value)
{
    if (value.length > 0) {
        exchange->headers[exchange->request.header_count++] = (reeve_header){name, value};
    }
}

#define ADD(name, value) add_header(exchange, REEVE_SPAN(name), value)

static void add_browser_headers(const clues *line, reeve_exchange *exchange)
{
    /* A page's calls for data name it as their referrer, so any others were typed or made up. */
    bool typed = line->content == REEVE_CONTENT_DATA && line->entry->referrer.length == 0 &&
                 !line->from_own_page && line->habit->paged_at != 0;
    bool navigates =
        line->content == REEVE_CONTENT_PAGE || line->content == REEVE_CONTENT_FILE || typed;
    ADD("Accept", navigates                              ? REEVE_SPAN("text/html,application/xml")
                  : line->content == REEVE_CONTENT_MEDIA ? REEVE_SPAN("image/*")
                                                         : REEVE_SPAN("*/*"));
    ADD("Accept-Encoding", REEVE_SPAN("gzip, br"));
    ADD("Accept-Language", REEVE_SPAN("und"));
    /* Only browsers send it, so it does what the agent would have. */
    if (!line->entry->agent.data) {
        ADD("Sec-Fetch-Site", line->from_own_page ? REEVE_SPAN("same-origin") : REEVE_SPAN("none"));
    }
}

static void add_headers(reeve_rebuilder *rebuilder, const clues *line, reeve_exchange *exchange)
{
    const reeve_entry *entry = line->entry;
    ADD("Host", line->host);
    ADD("User-Agent", entry->agent);
    if (line->browser) {
        add_browser_headers(line, exchange);
    }
    ADD("Referer", line->from_own_page && !entry->referrer.data
                       ? REEVE_SPAN("http://" UNKNOWN_HOST "/")
                       : entry->referrer);
    if (line->writes && line->content == REEVE_CONTENT_PAGE) {
        ADD("Content-Type", REEVE_SPAN("application/x-www-form-urlencoded"));
    }
    /* The password is not logged. Taking each for a new one matters only if refusals come fast. */
    if (entry->user.length > 0) {
        rebuilder->passwords++;
        ADD("Authorization", ((reeve_span){(const char *)&rebuilder->passwords, sizeof(uint64_t)}));
    }
}

static bool has_double_slash(reeve_span path)
{
    bool found = false;
    for (size_t i = 1; i < path.length; i++) {
        found |= path.data[i] == '/' && path.data[i - 1] == '/';
    }
    return found;
}

static void read_request_line(reeve_rebuilder *rebuilder, const reeve_entry *entry,
                              reeve_request *request)
{
    reeve_span target = entry->target;
    reeve_url_take_authority(&target);
    reeve_span query = target;
    reeve_span path = reeve_span_cut(&query, '?');
    bool plain = !memchr(path.data, '%', path.length) && !has_double_slash(path);
    reeve_span version = reeve_span_after(entry->protocol, sizeof "HTTP/" - 1);
    *request = (reeve_request){
        .address = entry->address,
        .method = entry->method.length > 0 ? entry->method : REEVE_SPAN("GET"),
        .target = target,
        .path = plain ? path : reeve_unescape_path(path, rebuilder->path),
        .query = query.length > 0 ? query : entry->query,
        .body_length = -1,
        .http_version = reeve_span_starts(version, REEVE_SPAN("2"))     ? 2000
                        : reeve_span_starts(version, REEVE_SPAN("3"))   ? 3000
                        : reeve_span_equals(version, REEVE_SPAN("1.0")) ? 1000
                                                                        : 1001,
        .observe = true,
    };
}

static reeve_response rebuild_response(const clues *line)
{
    static const char *const types[REEVE_CONTENTS] = {"text/html", "text/css", "image/png",
                                                      "application/json", "application/zip"};
    const reeve_entry *entry = line->entry;
    reeve_content content = line->content;
    return (reeve_response){
        .status = entry->status == NGINX_HUNG_UP ? 403 : entry->status,
        .content_type =
            entry->content_type.length > 0 ? entry->content_type : reeve_span_of(types[content]),
        .length = entry->size > 0 || line->writes ? entry->size : -1,
        .has_modification_time = content == REEVE_CONTENT_FILE,
        .origin_ms = entry->duration_ms,
    };
}

/* An answer as long as the last page is that page again, whatever its name promises. */
static reeve_content guess_content(const clues *line)
{
    const reeve_entry *entry = line->entry;
    reeve_content content = reeve_content_guess(line->path);
    bool served = !line->writes && entry->status == 200 && entry->size > 0;
    if (served && entry->size == line->habit->page_size && !line->habit->loads_assets &&
        (entry->referrer.length == 0 || !reeve_content_is_asset(content))) {
        return REEVE_CONTENT_PAGE;
    }
    bool tiny = served && content == REEVE_CONTENT_PAGE && entry->size < HTML_BYTES_MIN &&
                !reeve_span_starts(entry->agent, REEVE_SPAN("Mozilla/"));
    return tiny ? REEVE_CONTENT_DATA : content;
}

static void remember(const clues *line)
{
    const reeve_entry *entry = line->entry;
    habit *known = line->habit;
    known->last_at = reeve_second_of(line->now);
    if (entry->status >= 400) {
        return;
    }
    bool was_loading_follower = known->follows_links && known->loads_assets;
    if (line->content == REEVE_CONTENT_PAGE) {
        bool follows = line->from_own_page && known->paged_at != 0 && !known->follows_links;
        line->site->followers += follows;
        known->follows_links |= follows;
        known->paged_at = known->last_at;
        known->page_size = entry->status == 200 ? (uint32_t)entry->size : 0;
        known->page_path = (uint32_t)sketch(0, line->path);
    } else if (reeve_content_is_asset(line->content) && line->from_own_page) {
        known->loads_assets = line->site->has_assets = true;
    }
    line->site->loading_followers +=
        known->follows_links && known->loads_assets && !was_loading_follower;
}

static bool shows_assets(const site_habit *site)
{
    return site->followers < TELLING_FOLLOWERS
               ? site->has_assets
               : site->followers <= (uint64_t)site->loading_followers * FOLLOWERS_PER_LOADER_MAX;
}

void reeve_exchange_rebuild(reeve_rebuilder *rebuilder, const reeve_entry *entry, reeve_time now,
                            reeve_exchange *exchange)
{
    reeve_request *request = &exchange->request;
    read_request_line(rebuilder, entry, request);
    request->headers = exchange->headers;
    clues line = {
        .entry = entry,
        .habit = habit_of(rebuilder, entry, now),
        .now = now,
        .site = reeve_table_claim(&rebuilder->sites, sketch(0, entry->host), reeve_second_of(now)),
        .path = request->path,
        .writes = reeve_span_starts(request->method, REEVE_SPAN("P")) &&
                  !reeve_span_equals(request->method, REEVE_SPAN("PROPFIND")),
    };
    line.content = guess_content(&line);
    place_referrer(rebuilder, &line);
    line.browser = seems_browser(&line);
    refine_content(&line, request);
    add_headers(rebuilder, &line, exchange);
    exchange->response = rebuild_response(&line);
    /* Browsers open spare connections and close them unused. */
    exchange->telling = entry->target.length > 0;
    exchange->shows_agent = entry->agent.data != NULL;
    exchange->shows_assets = shows_assets(line.site);
    remember(&line);
}

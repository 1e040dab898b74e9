#include "logs/clues.h"

#include <stdlib.h>

#include "filter/seconds.h"
#include "filter/sort.h"
#include "filter/table.h"
#include "filter/traits.h"
#include "logs/huge.h"
#include "logs/url.h"

#define SUBREQUEST_WINDOW (3 * REEVE_SECOND)
#define GUESS_WINDOW (3 * REEVE_SECOND)
#define ASSET_WINDOW (30 * REEVE_SECOND)

enum {
    HABITS_CAPACITY = 16384,
    KEEP_RETURNING_SECONDS = 600,
    SITES_CAPACITY = 4096,
    OWN_HOSTS_CAPACITY = 4096,
    FOLLOWERS_PER_LOADER_MAX = 3,
    HTML_BYTES_MIN = 400
};

/* What a client's earlier lines showed. */
typedef struct {
    reeve_second last_at, paged_at, signed_at;
    uint32_t page_size, page_path; /* of its last page */
    uint32_t answer_size;          /* of its last 200, whatever that was */
    uint32_t target;               /* of its last request */
    uint32_t password;
    uint8_t answer_content; /* as that URL promised */
    bool navigated, reloaded, loads_assets, follows_links;
    bool preflights; /* so it runs the scripts of a page on another host */
} habit;

/* How many clients followed a link, and how many loaded an asset. */
typedef struct {
    uint32_t followers, loaders;
} site_habit;

struct reeve_habits {
    reeve_table clients, sites, own_hosts;
    uint64_t habit_memory[REEVE_TABLE_SIZE(HABITS_CAPACITY, sizeof(habit)) / sizeof(uint64_t)];
    uint64_t site_memory[REEVE_TABLE_SIZE(SITES_CAPACITY, sizeof(site_habit)) / sizeof(uint64_t)];
    uint64_t host_memory[REEVE_TABLE_SIZE(OWN_HOSTS_CAPACITY, 0) / sizeof(uint64_t)];
};

typedef struct {
    const reeve_entry *entry;
    habit *habit;
    site_habit *site;
    reeve_span path;
    reeve_time now;
    reeve_clues *found;
} inquiry;

reeve_habits *reeve_habits_new(void)
{
    reeve_habits *habits = reeve_allocate_huge(sizeof *habits);
    habits->clients = reeve_table_view(habits->habit_memory, HABITS_CAPACITY, sizeof(habit));
    habits->sites = reeve_table_view(habits->site_memory, SITES_CAPACITY, sizeof(site_habit));
    habits->own_hosts = reeve_table_view(habits->host_memory, OWN_HOSTS_CAPACITY, 0);
    return habits;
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

static habit *habit_of(reeve_habits *habits, const reeve_entry *entry, reeve_time now)
{
    reeve_network subscriber = reeve_address_subscriber(&entry->address);
    uint64_t halves[2];
    memcpy(halves, subscriber.address.bytes, sizeof halves);
    uint64_t key = sketch(reeve_hash_mix(halves[0], halves[1]), entry->agent);
    reeve_second second = reeve_second_of(now);
    habit *known = reeve_table_claim(&habits->clients, key, second);
    if (known->last_at != 0 && known->last_at != second) {
        reeve_table_rank(&habits->clients, known, second + KEEP_RETURNING_SECONDS);
    }
    return known;
}

static reeve_span bare_host(reeve_span authority)
{
    reeve_span host = reeve_url_host(authority);
    return reeve_span_after(host, reeve_span_starts(host, REEVE_SPAN("www.")) ? 4 : 0);
}

/* Most logs lack the site's name, but the referrers of its scripts and its links give it. */
static bool is_from_own_page(reeve_habits *habits, const inquiry *line)
{
    const reeve_entry *entry = line->entry;
    reeve_span referrer = entry->referrer;
    bool follows = reeve_content_is_asset(line->found->content) &&
                   reeve_second_within(line->habit->paged_at, ASSET_WINDOW, line->now);
    if (referrer.length == 0) {
        return !referrer.data && (follows || line->habit->loads_assets);
    }
    reeve_span host = bare_host(reeve_url_take_authority(&referrer));
    uint64_t key = sketch(0, host);
    if (host.length == 0 || reeve_table_find(&habits->own_hosts, key)) {
        return host.length > 0;
    }
    /* Every site has a front page, so a link from one tells nothing. */
    reeve_span page = reeve_span_cut(&referrer, '?');
    bool was_there =
        (follows || page.length > 1) && (uint32_t)sketch(0, page) == line->habit->page_path;
    if ((line->found->content == REEVE_CONTENT_CODE || was_there) && entry->status < 400) {
        reeve_table_claim(&habits->own_hosts, key, reeve_second_of(line->now));
        return true;
    }
    return reeve_span_equals_caseless(host, bare_host(entry->host));
}

/* Monitors borrow a browser's name, but seldom its headers. */
static bool polls(const inquiry *line)
{
    const habit *known = line->habit;
    return known->reloaded && !known->loads_assets && !line->found->writes &&
           line->entry->referrer.length == 0 &&
           known->target == (uint32_t)sketch(0, line->entry->target);
}

/* Without an agent, a client is given the benefit of the doubt until it shows what it is. */
static bool seems_browser(const inquiry *line)
{
    if (line->entry->agent.data) {
        return reeve_span_starts(line->entry->agent, REEVE_SPAN("Mozilla/")) && !polls(line);
    }
    return line->habit->loads_assets ||
           (reeve_content_is_asset(line->found->content)
                ? line->found->from_own_page
                : !line->found->writes && line->found->content == REEVE_CONTENT_PAGE &&
                      !line->habit->last_at);
}

/* A URL without a telling extension may be a page, or a call by a script or a program. */
static void refine_content(const inquiry *line, const reeve_request *request)
{
    const reeve_entry *entry = line->entry;
    const habit *before = line->habit;
    bool scripted = line->found->browser && line->found->from_own_page && before->loads_assets;
    bool calls = line->found->preflight || (before->preflights && entry->referrer.length > 0);
    if (calls && !reeve_content_is_asset(line->found->content) && entry->status / 100 == 2) {
        line->found->content = REEVE_CONTENT_DATA;
    } else if (line->found->writes) {
        bool named_as_page = reeve_path_stem(request->path).length < request->path.length;
        bool page_like =
            line->found->content == REEVE_CONTENT_PAGE &&
            (entry->status / 100 == 3 ||
             (!line->found->from_own_page &&
              (named_as_page || (line->found->browser && entry->size >= HTML_BYTES_MIN))));
        bool password = reeve_content_takes_password(request->path, request->query,
                                                     entry->status == 401 || entry->status == 403);
        line->found->content = page_like || password ? REEVE_CONTENT_PAGE : REEVE_CONTENT_DATA;
    } else if (scripted && !reeve_content_is_asset(line->found->content) &&
               reeve_second_within(before->last_at, SUBREQUEST_WINDOW, line->now)) {
        line->found->content =
            reeve_content_names_picture(request->path) ? REEVE_CONTENT_MEDIA : REEVE_CONTENT_DATA;
    }
}

/* An answer as long as the last page is that page again, whatever its name promises. */
static bool is_same_page(const inquiry *line, reeve_content promised)
{
    const reeve_entry *entry = line->entry;
    habit *known = line->habit;
    /* So is one as long as the last answer, if that should have been of another type. */
    bool alike = entry->size == known->answer_size && promised != known->answer_content;
    known->answer_size = (uint32_t)entry->size;
    known->answer_content = (uint8_t)promised;
    int64_t slack = reeve_content_is_asset(promised) ? 0 : reeve_page_length_slack(entry->size);
    return (alike || llabs(entry->size - known->page_size) <= slack) && !known->loads_assets &&
           (entry->referrer.length == 0 || !reeve_content_is_asset(promised));
}

static reeve_content guess_content(const inquiry *line)
{
    const reeve_entry *entry = line->entry;
    reeve_content content = reeve_content_guess(line->path);
    bool served = !line->found->writes && entry->status == 200 && entry->size > 0;
    if (served && is_same_page(line, content)) {
        return REEVE_CONTENT_PAGE;
    }
    bool tiny = served && entry->size < HTML_BYTES_MIN &&
                !reeve_span_starts(entry->agent, REEVE_SPAN("Mozilla/"));
    return content == REEVE_CONTENT_PAGE && (tiny || line->found->feed) ? REEVE_CONTENT_DATA
                                                                        : content;
}

/* A page names itself as the referrer of its data and, unless the site forbids it, of its code. */
static bool is_typed(const inquiry *line)
{
    reeve_content content = line->found->content;
    bool unnamed = line->entry->referrer.length == 0 && !line->found->from_own_page;
    return unnamed && line->habit->navigated && !line->found->preflight &&
           (content == REEVE_CONTENT_DATA ||
            (content == REEVE_CONTENT_CODE && line->site->loaders > 0 &&
             !line->habit->loads_assets));
}

/* Passwords are not logged. A monitor repeats a wrong one now and then; a guesser is quick. */
static uint32_t password_of(const inquiry *line)
{
    line->habit->password += reeve_second_within(line->habit->signed_at, GUESS_WINDOW, line->now);
    line->habit->signed_at = reeve_second_of(line->now);
    return line->habit->password + (uint32_t)sketch(0, line->entry->user);
}

static void remember(const inquiry *line)
{
    const reeve_entry *entry = line->entry;
    habit *known = line->habit;
    known->last_at = reeve_second_of(line->now);
    known->navigated |=
        line->found->content == REEVE_CONTENT_PAGE || line->found->content == REEVE_CONTENT_FILE;
    uint32_t target = (uint32_t)sketch(0, entry->target);
    known->reloaded = known->target == target && entry->status == 200;
    known->target = target;
    known->preflights |= line->found->preflight;
    if (entry->status >= 400) {
        return;
    }
    if (line->found->content == REEVE_CONTENT_PAGE) {
        bool follows = line->found->from_own_page && known->paged_at != 0 && !known->follows_links;
        line->site->followers += follows;
        known->follows_links |= follows;
        known->paged_at = known->last_at;
        known->page_size = entry->status == 200 ? (uint32_t)entry->size : 0;
        known->page_path = (uint32_t)sketch(0, line->path);
    } else if (reeve_content_is_asset(line->found->content) && line->found->from_own_page) {
        line->site->loaders += !known->loads_assets;
        known->loads_assets = true;
    }
}

reeve_clues reeve_clues_gather(reeve_habits *habits, const reeve_entry *entry,
                               const reeve_request *request, reeve_time now)
{
    reeve_clues found = {.writes = reeve_span_starts(request->method, REEVE_SPAN("P")) &&
                                   !reeve_span_equals(request->method, REEVE_SPAN("PROPFIND"))};
    inquiry line = {
        .entry = entry,
        .habit = habit_of(habits, entry, now),
        .site = reeve_table_claim(&habits->sites, sketch(0, entry->host), reeve_second_of(now)),
        .path = request->path,
        .now = now,
        .found = &found,
    };
    found.password = entry->user.length > 0 ? password_of(&line) : 0;
    found.feed = !line.habit->loads_assets && entry->referrer.length == 0 &&
                 reeve_content_is_feed(request->path, request->query);
    found.site_shows_assets =
        line.site->followers < (uint64_t)line.site->loaders * FOLLOWERS_PER_LOADER_MAX;
    found.content = guess_content(&line);
    found.from_own_page = is_from_own_page(habits, &line);
    found.browser = seems_browser(&line);
    found.preflight = found.browser && entry->status / 100 == 2 &&
                      reeve_span_equals(request->method, REEVE_SPAN("OPTIONS"));
    refine_content(&line, request);
    found.typed = is_typed(&line);
    remember(&line);
    return found;
}

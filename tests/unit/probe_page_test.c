#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "findings_text.h"
#include "patrol/probe.h"
#include "test.h"

static reeve_config_component settings;
static reeve_random dice;

static const char *random_words(reeve_pool *pool, size_t count)
{
    char *text = reeve_pool_allocate(pool, 7 * count + 1);
    for (size_t i = 0; i < 7 * count; i++) {
        text[i] = (char)(i % 7 == 6 ? ' ' : 'a' + reeve_random_below(&dice, 26));
    }
    return text;
}

/* A news page on which all that may change does change, each time. */
static const char *news_page(reeve_pool *pool, const char *injected)
{
    unsigned stamp = reeve_random_below(&dice, 1U << 27) << 4 | 0x10000001;
    const char *stories = "";
    for (unsigned n = 3 + reeve_random_below(&dice, 3); n > 0; n--) {
        stories = reeve_pool_format(
            pool,
            "%s<article class='post-%u'><h2><a href='/%u'>%s</a></h2><p onclick='like(%u)'>%s"
            "<a href='https://source%u.test/'>source</a><img src='//img%u.test/a.png'></article>",
            stories, stamp + n, stamp + n, random_words(pool, 4), stamp, random_words(pool, 40),
            stamp + n, stamp);
    }
    return reeve_pool_format(
        pool,
        "<!doctype html><title>%s - Harbour News</title><link rel=stylesheet href='/a.css?v=%u'>"
        "<script src='/app.%x.js'></script><script "
        "src='https://cdn.test/lib-1.%u.js?t=%u'></script>"
        "<script nonce=%x>var page = {token: '%s', at: %u, member: %s}; start(page)</script>"
        "<script type='application/ld+json'>{\"%s\": \"https://a%u.test\"}</script>"
        "<nav class=top><a href=/>Home</a> <a href='//www.news.test/%u'>Today</a>"
        "<a href='mailto:a%u@news.test'>Mail</a></nav><main>%s</main>"
        "<form action='/search?s=%u'><input type=hidden value=%x></form>"
        "<iframe src='https://video.test/embed/%x'></iframe>"
        "<a rel='nofollow ugc' href='http://reader%u.test'>a reader</a>"
        "<footer><a href='https://friend.test/%u'>Friend</a> %u visits%s</footer>",
        random_words(pool, 3), stamp, stamp, stamp % 9, stamp, stamp, random_words(pool, 1), stamp,
        stamp & 16 ? "true" : "false", random_words(pool, 1), stamp, stamp, stamp, stories, stamp,
        stamp, stamp, stamp, stamp, stamp, injected);
}

/* Compares with a news page another that has `injected`, or else `replacement`. */
static const char *probe(const char *injected, const char *replacement)
{
    reeve_pool pool = {0};
    reeve_findings first = {.pool = &pool};
    reeve_findings second = {.pool = &pool};
    reeve_comparison comparison = {.settings = &settings, .target = "https://news.test/"};
    reeve_probe_markup(&comparison, reeve_span_of(news_page(&pool, "")), &first);
    comparison.baseline = first.survey;
    reeve_probe_markup(&comparison,
                       reeve_span_of(injected ? news_page(&pool, injected) : replacement), &second);
    const char *text = findings_text(&second);
    json_decref(first.survey);
    json_decref(second.survey);
    reeve_pool_free(&pool);
    return text;
}

static int reset(void **state)
{
    (void)state;
    settings = (reeve_config_component){.links = "template"};
    return 0;
}

TEST(ordinary_dynamic_content_is_no_finding)
{
    for (int round = 0; round < 100; round++) {
        assert_string_equal(probe("", NULL), "");
    }
    assert_string_equal(probe("<!-- <script src=//x.test></script> --><textarea><iframe "
                              "src=//x.test></textarea>&lt;script&gt;<a href='#top'>Top</a>",
                              NULL),
                        "");
}

TEST(injections_are_found_however_they_are_spelt)
{
    const char *cases[][2] = {
        {"<ScRiPt\nsrc = //x.test/a.js></script>", "script //x.test/a.js"},
        {"<script src='/uploads/a.js'></script>", "script /uploads/a.js"},
        {"<script src='https://cdn.test/other.js'></script>", "script https://cdn.test/other.js"},
        {"<script src='data:,go()'></script>", "script data:,go()"},
        {"<script>eval(atob('Zw=='))</script>", "script inline: eval(atob('Zw=='))"},
        {"<svg><script>go()</script></svg>", "script inline: go()"},
        {"<img src=x onerror=go()>", "script inline: go()"},
        {"<a href=' java&#9;script:go()'>a</a>", "script inline: javascript:go()"},
        {"<iframe src='&#104;ttps://x.test/' width=0></iframe>", "frame https://x.test/"},
        {"<object data='/\\x.test/a'></object>", "frame //x.test/a"},
        {"<form action='https://news.test@x.test/'></form>", "form https://news.test@x.test/"},
        {"<base href='//x.test/'>", "base //x.test/"},
        {"<meta http-equiv=Refresh content=\"0; URL=//x.test\">", "redirect //x.test"},
        {"<a href='https://news.test.x.test/'>pills</a>", "link https://news.test.x.test/"},
        {"<article><p style='LEFT: -9999px'><a href=//x.test>a</a>", "hidden link //x.test"},
        {"<a rel=nofollow style='display:none' href=//friend.test>", "hidden link //friend.test"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        assert_string_equal(probe(cases[i][0], NULL), cases[i][1]);
    }
}

TEST(a_script_that_loads_names_its_hosts)
{
    assert_non_null(strstr(probe("<script>s.src='https:\\/\\/X.test/a'</script>", NULL),
                           "script inline code names x.test"));
}

TEST(defacement_is_found)
{
    assert_string_equal(probe(NULL, "<h1>Owned</h1>"),
                        "defaced most of the text and of the layout is gone");
    assert_string_equal(probe(NULL, ""), "defaced most of the text and of the layout is gone");
    assert_string_equal(probe(NULL, "<title>Harbour News</title><link><script></script>"
                                    "<nav class=top><a></a></nav><main>Owned</main><footer>"),
                        "defaced most of the text is gone");
}

TEST(a_page_that_turns_to_utf_16_is_a_finding)
{
    assert_string_equal(probe(NULL, "\xff\xfe<"), "tangled it is written in UTF-16");
}

TEST(the_operator_chooses_which_links_and_hosts_matter)
{
    settings.trusted_hosts = (reeve_texts){(const char *[]){"ads.test"}, 1};
    assert_string_equal(probe("<script src=//a.ads.test/1.js></script>", NULL), "");
    assert_string_equal(probe("<a href=//bads.test>", NULL), "link //bads.test");
    settings.links = "hidden";
    assert_string_equal(probe("<a href=//bads.test>", NULL), "");
    settings.links = "all";
    assert_non_null(strstr(probe("", NULL), "link https://source"));
}

/* `start`, then `count` times `piece` with its number for any %d, and then `end`. */
static const char *probe_repeated(const char *start, const char *piece, int count, const char *end)
{
    char *html;
    size_t size;
    FILE *page = open_memstream(&html, &size);
    const char *mark = strstr(piece, "%d");
    fputs(start, page);
    for (int i = 0; i < count; i++) {
        if (mark) {
            fprintf(page, "%.*s%d%s", (int)(mark - piece), piece, i, mark + 2);
        } else {
            fputs(piece, page);
        }
    }
    fputs(end, page);
    fclose(page);
    const char *text = probe(html, NULL);
    free(html);
    return text;
}

TEST(a_page_is_surveyed_down_to_the_limit_of_nesting)
{
    /* With html, body, footer and script, these make 1,024. */
    const char *script = "<script src=//x.test></script>";
    assert_string_equal(probe_repeated("", "<div>", 1020, script), "script //x.test");
    assert_string_equal(probe_repeated("", "<div>", 1021, script),
                        "tangled its elements nest more than 1024 deep");
    assert_string_equal(probe_repeated("<table>", "<tr><td>%d<td>a", 20000, script),
                        "script //x.test");
}

TEST(a_page_that_is_built_to_stall_the_parser_is_a_finding)
{
    const char *nests[] = {
        "<div>",      "<b>x",     "<i id=%d>",        "<table><td>",       "<template>",
        "<svg></x>x", "<ul><li>", "<p><b id=%d></p>", "<div><!--</div>-->"};
    for (size_t i = 0; i < REEVE_COUNT(nests); i++) {
        assert_non_null(strstr(probe_repeated("", nests[i], 100000, ""), "tangled "));
    }
    char opening[100000];
    snprintf(opening, sizeof opening, "<p><b title=%099000d>", 0);
    assert_string_equal(probe_repeated(opening, "<p>x", 10000, ""),
                        "tangled it takes over 16 MiB to parse, and 48 times its size");
    assert_string_equal(probe_repeated("<p", " a%d", 100000, ">"),
                        "tangled it takes over 1 s to parse, and 2 s for each MiB");
}

TEST(a_page_past_a_limit_gives_no_baseline)
{
    char html[3 * 2000];
    for (size_t i = 0; i < sizeof html; i++) {
        html[i] = "<b>"[i % 3];
    }
    reeve_findings findings = {0};
    reeve_probe_markup(&(reeve_comparison){.settings = &settings, .target = "https://news.test/"},
                       (reeve_span){html, sizeof html}, &findings);
    assert_null(findings.survey);
    assert_int_equal(findings.list.count, 0);
    assert_non_null(strstr(findings.trouble.text, "nest more than 1024 deep"));
}

TEST(any_bytes_give_printable_findings)
{
    const char *pieces[] = {
        "<script>",     "</script>", "<a href='", "'>", "\xff",           "\x1b",  "//",   "\\",
        "<iframe src=", "`",         "${",        "/*", "<p style='top:", "http:", " on=", "é"};
    for (int round = 0; round < 300; round++) {
        char html[512];
        char *end = html;
        for (int i = 0; i < 24; i++) {
            end = stpcpy(end, pieces[reeve_random_below(&dice, REEVE_COUNT(pieces))]);
        }
        const char *text = probe(html, NULL);
        assert_null(strpbrk(text, "\xff\x1b\n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(ordinary_dynamic_content_is_no_finding, reset),
        cmocka_unit_test_setup(injections_are_found_however_they_are_spelt, reset),
        cmocka_unit_test_setup(a_script_that_loads_names_its_hosts, reset),
        cmocka_unit_test_setup(defacement_is_found, reset),
        cmocka_unit_test_setup(a_page_that_turns_to_utf_16_is_a_finding, reset),
        cmocka_unit_test_setup(the_operator_chooses_which_links_and_hosts_matter, reset),
        cmocka_unit_test_setup(a_page_is_surveyed_down_to_the_limit_of_nesting, reset),
        cmocka_unit_test_setup(a_page_that_is_built_to_stall_the_parser_is_a_finding, reset),
        cmocka_unit_test_setup(a_page_past_a_limit_gives_no_baseline, reset),
        cmocka_unit_test_setup(any_bytes_give_printable_findings, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

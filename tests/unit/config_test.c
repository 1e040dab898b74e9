#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "addresses.h"
#include "base/random.h"
#include "config/restart.h"
#include "test.h"

static char folder[] = "/tmp/reeve-config-XXXXXX";
static reeve_error error;
static reeve_config *config;

static void save(const char *name, reeve_span content)
{
    FILE *file = fopen(name, "wb");
    assert_non_null(file);
    fwrite(content.data, 1, content.length, file);
    fclose(file);
}

static bool load_bytes(reeve_span text, char **flag_words)
{
    static reeve_config_flags flags;
    char *words[16] = {"serve", "--config", "a.conf"};
    int count = 3;
    for (; flag_words && *flag_words; flag_words++) {
        words[count++] = *flag_words;
    }
    save("a.conf", text);
    reeve_config_flags_init(&flags, REEVE_FLAGS_SERVE, NULL);
    assert_true(
        reeve_options_parse(&(reeve_usage){.options = flags.options}, count, words, &error) > 0);
    reeve_config_free(config);
    error.text[0] = '\0';
    config = reeve_config_load(&flags, &error);
    return config != NULL;
}

static void load(const char *text, char **flag_words)
{
    if (!load_bytes(reeve_span_of(text), flag_words)) {
        fail_msg("%s", error.text);
    }
}

static void assert_refused(const char *text, const char *cause)
{
    if (load_bytes(reeve_span_of(text), NULL) || !strstr(error.text, cause)) {
        fail_msg("'%s' gave '%s', not '%s'", text, error.text, cause);
    }
}

TEST(an_empty_file_gives_the_defaults)
{
    load("", NULL);
    assert_int_equal(config->listen.count, 1);
    assert_int_equal(config->listen.items[0].port, 8080);
    assert_int_equal(config->admin.port, 8081);
    assert_int_equal(config->retention_days, 7);
    assert_true(config->learn && config->upstream_verify && config->rules.settings.beacon);
    assert_false(config->admin_given || config->rules.settings.observe);
    assert_true(reeve_config_serves_demo(config));
}

TEST(flags_replace_the_files_values)
{
    load("root = site listen = {:1, :2} learner = default workers = 3",
         (char *[]){"--upstream", "HTTPS://Example.org/", "--listen", "[::1]:3", "--learner",
                    "cmabfas", "--observe", NULL});
    assert_null(config->default_site.root);
    assert_string_equal(config->default_site.upstream.host, "example.org");
    assert_int_equal(config->default_site.upstream.port, 443);
    assert_int_equal(config->listen.count, 1);
    assert_int_equal(config->listen.items[0].port, 3);
    assert_int_equal(config->learner, REEVE_LEARNER_CMABFAS);
    assert_int_equal(config->workers, 3);
    assert_true(config->rules.settings.observe);
}

TEST(sections_become_rules)
{
    load("exempt = {/feed,  # a comment inside a list\n \"/caf%C3%A9/*\"}\n"
         "deny = 192.0.2.0/24\ndeny = 192.0.3.1\n"
         "server_names = {wiki.example, shop.example}\n"
         "site Wiki.Example { sensitive = /admin  mode = observe }\npolicy waf { stops = 0.25 }",
         NULL);
    const reeve_rules *rules = &config->rules;
    assert_int_equal(config->sites.count, 2);
    assert_int_equal(rules->path_count, 3);
    assert_string_equal(rules->paths[1].path, "/caf\xc3\xa9/*");
    assert_string_equal(rules->paths[1].site, "");
    assert_string_equal(rules->paths[2].site, "wiki.example");
    assert_int_equal(rules->paths[2].effect, REEVE_PATH_SENSITIVE);
    assert_int_equal(rules->network_count, 2);
    assert_int_equal(rules->networks[1].effect, REEVE_NETWORK_DENY);
    assert_true(rules->mode_count == 1 && rules->modes[0].observe);
    assert_string_equal(rules->settings.own_policies[0].name, "waf");
    assert_true(rules->settings.own_policies[0].stops == 0.25F);
}

TEST(a_crawler_replaces_the_default_of_its_name)
{
    load("", NULL);
    size_t defaults = config->crawlers.count;
    load("crawler google { }\ncrawler own { agent = Own domains = Own.Example }", NULL);
    assert_int_equal(config->crawlers.count, defaults + 1);
    assert_null(config->crawlers.items[0].agent);
    assert_string_equal(config->crawlers.items[1].domains.items[0], "own.example");
}

TEST(range_files_are_lines_or_json)
{
    const char *forms[] = {"\xef\xbb\xbf# edges\r\n 192.0.2.0/24 # one\r\n\r\n2001:db8::/32",
                           "{\"creationTime\": \"2027-01-01\", \"prefixes\": [{\"ipv4Prefix\": "
                           "\"192.0.2.0/24\"}, {\"ipv6Prefix\": \"2001:db8::/32\"}]}"};
    for (size_t i = 0; i < REEVE_COUNT(forms); i++) {
        save("ranges", reeve_span_of(forms[i]));
        load("crawler a { ranges = ranges }", NULL);
        reeve_network expected = test_network("2001:db8::/32");
        assert_int_equal(config->rules.network_count, 2);
        assert_memory_equal(&config->rules.networks[1].network, &expected, sizeof expected);
        assert_int_equal(config->rules.networks[1].effect, REEVE_NETWORK_CRAWLER);
    }
    save("ranges", REEVE_SPAN("192.0.2.1\n<html>"));
    assert_refused("trust_proxy_files = ranges", "ranges:2: '<html>' is no address");
    save("ranges", REEVE_SPAN("{}"));
    assert_refused("trust_proxy_files = ranges", "holds no network");
}

TEST(faults_are_named_with_their_line)
{
    const char *cases[][2] = {
        {"# one\n// two\nlisen = :80", "a.conf:3: no such option 'lisen'"},
        {"\ncontact = \"open\nobserve = true", "a.conf:2: a quote is not closed"},
        {"site a {\nallow = ::1", "a.conf:1: this '{' is never closed"},
        {"exempt = /api/*\nobserve = true", "a.conf:1: put a value with '*'"},
        {"workers = 1\nworkers = 2", "a.conf:2: workers is set twice"},
        {"root = \"${REEVE_UNSET}/\"", "a.conf:1: an environment variable is not set"},
        {"root = \"${HOME\"", "a.conf:1: an environment variable is not set"},
        {"\"\" = 1", "a.conf:1: a setting's name is missing"},
        {"site a { }\n\"site|aliases\" = b", "a.conf:2: aliases belongs inside its section"},
        {"site a { }\nsite|root = b", "a.conf:2: root belongs inside its section"},
        {"workers = 257", "from 0 to 256"},
        {"memory = 17179869188g", "takes a size"},
        {"observe = maybe", "true or false"},
        {"learner = clusters", "one of default, cmabfas"},
        {"listen = ::1:80", "takes an IP address and a port"},
        {"resolver = 127.0.0.1:0", "takes an IP address and a port"},
        {"upstream = http://a.example/wiki", "use http://a.example:80"},
        {"upstream = http://u:secret@a.example", "no user name or password; leave them out"},
        {"notify_webhook = \"http://bücher.example/\"", "use its xn-- form"},
        {"component a { pages = \"http://bücher.example\" }", "use its xn-- form"},
        {"upstream = http://localhost:8080", "where Portreeve itself would listen"},
        {"server_names = \"a; return 200\"", "takes a host name"},
        {"site \"~.*\" { }", "takes a host name"},
        {"site a { aliases = b } site b { }", "the host b is named twice"},
        {"trust_proxy = ::1 client_address_header = \"a;b\"", "takes one word"},
        {"proxy_protocol = true", "list them in trust_proxy"},
        {"tls_key = key.pem", "give both"},
        {"exempt = \"/a?b\"", "has no query"},
        {"policy check { }", "built-in policy's name"},
        {"policy a { cost = nan }", "from 0 to 1"},
        {"policy a {} policy b {} policy c {} policy d {}", "keep at most 3"},
        {"crawler a { agent = A }", "both an agent and domains"},
        {"contact =\nobserve = true", "a.conf:1: a value is missing"},
        {"contact = \xe2\x80\x9cme\xe2\x80\x9d", "retype it in ASCII"},
        {"page_template = a.conf", "nobody could pass a check"},
        {"page_template = a.conf # {{head}} {{main}}", "lacks {{id}}"},
        {"page_template = a.conf # {{head}} {{main}} {{id}} Gr\xfc\xdf", "is not UTF-8"},
        {"operator_name = M\xfcller", "1: operator_name is not UTF-8"},
        {"page_template = absent", "cannot read"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        assert_refused(cases[i][0], cases[i][1]);
    }
}

/* The caller frees it. `item` may have a %d for its number. */
static char *repeated(const char *start, const char *item, int count, const char *end)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(start, out);
    for (int i = 0; i < count; i++) {
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        fprintf(out, item, i);
    }
    fputs(end, out);
    fclose(out);
    return text;
}

TEST(one_past_each_limit_is_refused)
{
    const struct {
        const char *start, *item, *end;
        int count;
        const char *cause;
    } cases[] = {
        {"#", "a", "", 65536, "a.conf:1: over 64 KiB"},
        {"deny = {", "::1,", "}", 262145, "deny has more than 262144 values"},
        {"server_names = {", "s%d,", "}", 16385, "more than 16384 names"},
        {"", "site s%d { mode = on }\n", "", 4097, "too many sites with a mode; keep at most 4096"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        char *text = repeated(cases[i].start, cases[i].item, cases[i].count, cases[i].end);
        assert_refused(text, cases[i].cause);
        free(text);
    }
}

TEST(the_admin_listener_yields_its_default_port)
{
    load("upstream = http://127.0.0.1:8081", NULL);
    assert_int_equal(config->admin.port, 0);
    load("listen = :8081", NULL);
    assert_int_equal(config->admin.port, 0);
}

TEST(a_reload_names_what_waits_for_a_restart)
{
    const struct {
        const char *text, *for_daemon, *for_serve;
    } cases[] = {
        {"contact = me", "", ""},          {"user = someone", "user", "user"},
        {"link = /run/other", "link", ""}, {"redis = redis://192.0.2.1", "redis", ""},
        {"learn = false", "learn", ""},    {"listen = :81", "", "listen"},
    };
    load("", NULL);
    reeve_config *running = config;
    config = NULL;
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        load(cases[i].text, NULL);
        const char *for_daemon = reeve_restart_for_daemon(running, config);
        const char *for_serve = reeve_restart_for_serve(running, config);
        assert_string_equal(for_daemon ? for_daemon : "", cases[i].for_daemon);
        assert_string_equal(for_serve ? for_serve : "", cases[i].for_serve);
    }
    reeve_config_free(running);
}

TEST(a_file_reads_alike_however_it_was_saved)
{
    const char *forms[] = {"\xef\xbb\xbfworkers = 2\r\n# c\r\ncontact = 'a # b'",
                           "workers = 2\r# c\rcontact = \"a # b\"\r"};
    for (size_t i = 0; i < REEVE_COUNT(forms); i++) {
        load(forms[i], NULL);
        assert_int_equal(config->workers, 2);
        assert_string_equal(config->rules.settings.contact, "a # b");
    }
    assert_false(load_bytes(REEVE_SPAN("\xff\xfe#\0"), NULL));
    assert_non_null(strstr(error.text, "UTF-16"));
}

TEST(any_jumble_of_tokens_loads_or_is_refused_with_a_reason)
{
    const char *tokens[] = {"site ", "policy ", "a ",   "{", "}",  "=",    "+=",     ",", "\"",
                            "'",     "\\",      "${x}", "#", "\n", "::1 ", "allow ", "(", "|"};
    reeve_random random = {1};
    for (int round = 0; round < 500; round++) {
        char text[256] = "";
        char *end = text;
        for (uint32_t i = reeve_random_below(&random, 12); i > 0; i--) {
            end = stpcpy(end, tokens[reeve_random_below(&random, REEVE_COUNT(tokens))]);
        }
        if (!load_bytes(reeve_span_of(text), NULL) && !strstr(error.text, "; ") &&
            !strstr(error.text, " takes ")) {
            fail_msg("'%s' gave '%s'", text, error.text);
        }
    }
}

static int enter_folder(void **state __attribute__((unused)))
{
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static void the_default_state_folder_outlasts_giving_up_root(void **state __attribute__((unused)))
{
    static const reeve_config_flags none;
    const uid_t self = geteuid();
    const uid_t nobody = 65534;
    load("", NULL);
    assert_int_equal(seteuid(self == 0 ? nobody : self), 0);
    reeve_config *reloaded = reeve_config_load(&none, &error);
    assert_int_equal(seteuid(self), 0);
    assert_non_null(reloaded);
    assert_string_equal(reloaded->state, config->state);
    reeve_config_free(reloaded);
}

static int remove_folder(void **state __attribute__((unused)))
{
    reeve_config_free(config);
    unlink("a.conf");
    unlink("ranges");
    return rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_file_gives_the_defaults),
        cmocka_unit_test(flags_replace_the_files_values),
        cmocka_unit_test(sections_become_rules),
        cmocka_unit_test(a_crawler_replaces_the_default_of_its_name),
        cmocka_unit_test(range_files_are_lines_or_json),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(one_past_each_limit_is_refused),
        cmocka_unit_test(the_admin_listener_yields_its_default_port),
        cmocka_unit_test(the_default_state_folder_outlasts_giving_up_root),
        cmocka_unit_test(a_reload_names_what_waits_for_a_restart),
        cmocka_unit_test(a_file_reads_alike_however_it_was_saved),
        cmocka_unit_test(any_jumble_of_tokens_loads_or_is_refused_with_a_reason),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}

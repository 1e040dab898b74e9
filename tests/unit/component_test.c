#include <unistd.h>

#include "patrol/component.h"
#include "scratch_folder.h"
#include "test.h"

static reeve_config *config;
static reeve_components components;
static reeve_error error;

static bool list(const char *text)
{
    static reeve_config_flags flags;
    reeve_config_flags_init(&flags, REEVE_FLAGS_STATE, NULL);
    flags.file = "test.conf";
    scratch_write(flags.file, text);
    reeve_config_free(config);
    config = reeve_config_load(&flags, &error);
    return config && reeve_components_list(config, &config->pool, &components, &error);
}

static const char *names(void)
{
    const char *text = "";
    for (size_t i = 0; i < components.count; i++) {
        text = reeve_pool_format(&config->pool, "%s%s ", text, components.items[i].name);
    }
    return text;
}

TEST(wildcards_give_a_component_for_each_folder_that_no_other_names)
{
    const char *files[] = {"www/a.test/x", "www/b.test/x",    "www/shop.test/x",
                           "www/file",     "home/ann/html/x", "home/bob/mail/x"};
    for (size_t i = 0; i < REEVE_COUNT(files); i++) {
        scratch_write(files[i], "");
    }
    assert_true(list("component all { path = \"www//*/\" }\n"
                     "component homes { path = \"home/*/html\" }\n"
                     "component shop { path = \"www/shop.test/\" cost = 2.5 }\n"));
    assert_string_equal(names(), "a.test ann b.test shop ");
    assert_true(reeve_components_find(&components, "shop")->settings->cost == 2.5);
}

TEST(a_malformed_component_is_refused_with_its_file_and_line)
{
    const char *cases[][2] = {
        {"component a { }", "test.conf:2: component a has nothing to probe"},
        {"trust_proxy = {\n'::1'} component b {\npath = '{'\n}\ncomponent a {\n\n}",
         "test.conf:6: component a has nothing to probe"},
        {"component a {\n commands = {b}\n}", "test.conf:2: component a names the command b"},
        {"component a { path = x\n cost = 0 }", "test.conf:3: cost takes a number above 0"},
        {"component a { path = x cost = nan }", "test.conf:2: cost takes a number above 0"},
        {"component a { path = x timeout = 1w }", "test.conf:2: timeout takes a time"},
        {"component a { pages = {\"file:///x\"} }", "test.conf:2: pages takes http://"},
        {"component a { commands = {b} }", "test.conf:2: component a names the command b"},
        {"component a { path = x user = no-such }", "test.conf:2: component a names the unknown"},
        {"component a { path = x repair = \"git reset\" }",
         "test.conf:2: component a runs no shell"},
        {"component a { path = x checksums = {y} }", "test.conf:2: component a has unusable"},
        {"command b { run = {x} clean = {1} finding = {1} }", "test.conf:2: command b lists"},
        {"component a { path = x } component b { path = x }", "component b has the path of a"},
        {"component a { path = x repair = {rm, '{pth}/x'} }", "has the unknown {pth} in repair"},
        {"command b { run = {x, '{Name}'} }", "has the unknown {Name} in run"},
        {"patrol_scheduler = best", "test.conf:2: patrol_scheduler is unusable"},
        {"component a { path = \".\" } state = \"inside\"",
         "test.conf:2: component a holds the state"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_pool pool = {0};
        assert_false(list(reeve_pool_format(&pool, "# A comment\n%s\n", cases[i][0])));
        if (!strstr(error.text, cases[i][1])) {
            fail_msg("%s gave: %s", cases[i][0], error.text);
        }
        reeve_pool_free(&pool);
    }
    assert_true(list("command b { run = {x, '${HOME} {} { print } @{u} {path}/{name}'} }"));
}

TEST(a_name_stays_one_argument_and_never_becomes_an_option)
{
    reeve_pool pool = {0};
    reeve_texts words = {(const char *[]){"scan", "{name}", "--in={path}/{x}"}, 3};
    const char *const *arguments = reeve_component_arguments(
        &(reeve_component){.name = "a; {path}", .path = "/$(b)"}, &words, &pool, &error);
    assert_string_equal(arguments[1], "a; {path}");
    assert_string_equal(arguments[2], "--in=/$(b)/{x}");
    assert_null(arguments[3]);
    assert_null(reeve_component_arguments(&(reeve_component){.name = "-r", .path = "/"}, &words,
                                          &pool, &error));
    reeve_pool_free(&pool);
}

static uid_t user_of(const char *path)
{
    reeve_pool pool = {0};
    reeve_component component = {.name = "a",
                                 .path = reeve_pool_format(&pool, "%s/%s", scratch_folder(), path),
                                 .settings = &(reeve_config_component){.files = true}};
    reeve_identity identity;
    assert_true(reeve_component_identity(&component, false, &pool, &identity, &error));
    reeve_pool_free(&pool);
    return identity.user;
}

TEST(a_users_link_does_not_lend_them_the_rights_of_its_target)
{
    if (geteuid() != 0) {
        skip();
    }
    scratch_write("ann/roots/x", "");
    scratch_write("bob/html/x", "");
    scratch_write("roots/x", "");
    assert_int_equal(chown("ann", 4001, 4001) | chown("bob/html", 4002, 4002), 0);
    assert_int_equal(symlink("../bob", "ann/site") | symlink("bob", "alias"), 0);
    assert_int_equal(lchown("ann/site", 4001, 4001), 0);
    assert_int_equal(user_of("roots"), 0);
    assert_int_equal(user_of("alias/html"), 4002);
    assert_int_equal(user_of("ann/site/html"), 4001);
    assert_int_equal(user_of("ann/roots"), 4001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(wildcards_give_a_component_for_each_folder_that_no_other_names),
        TEST_IN_FOLDER(a_malformed_component_is_refused_with_its_file_and_line),
        cmocka_unit_test(a_name_stays_one_argument_and_never_becomes_an_option),
        TEST_IN_FOLDER(a_users_link_does_not_lend_them_the_rights_of_its_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

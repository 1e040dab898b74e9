#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "findings_text.h"
#include "patrol/checksums.h"
#include "patrol/digest.h"
#include "patrol/probe.h"
#include "scratch_folder.h"
#include "test.h"

enum {
    NOBODY = 65534
};

static reeve_config_component settings;
static reeve_comparison comparison;
static reeve_error trouble;

/* Keeps the survey as the baseline when the runner would. */
static const char *probe(void)
{
    reeve_pool pool = {0};
    reeve_findings findings = {.pool = &pool};
    reeve_probe_files(&comparison, &findings);
    if (findings.survey && findings.list.count == 0) {
        json_decref(comparison.baseline);
        comparison.baseline = json_incref(findings.survey);
    }
    const char *text = findings_text(&findings);
    trouble = findings.trouble;
    json_decref(findings.survey);
    reeve_pool_free(&pool);
    return text;
}

static const char *probe_without_root(void)
{
    uid_t self = geteuid();
    assert_int_equal(seteuid(self == 0 ? NOBODY : self), 0);
    const char *text = probe();
    assert_int_equal(seteuid(self), 0);
    return text;
}

static void begin(const char **ignore, size_t count)
{
    json_decref(comparison.baseline);
    json_decref((json_t *)comparison.checksums);
    settings = (reeve_config_component){.ignore = {ignore, count}, .timeout = REEVE_HOUR};
    comparison = (reeve_comparison){.settings = &settings, .target = "site"};
    scratch_write("site/index.php", "home");
    scratch_write("site/lib/a.php", "a");
    scratch_write("site/lib/b.php", "b");
    assert_string_equal(probe(), "");
    assert_non_null(comparison.baseline);
}

TEST(every_kind_of_change_is_found)
{
    begin(NULL, 0);
    assert_string_equal(probe(), "");
    scratch_write("site/new/deep/.shell.php", "x");
    scratch_write("site/index.php", "HOME");
    assert_int_equal(unlink("site/lib/a.php") | chmod("site/lib/b.php", 04755), 0);
    assert_int_equal(mkdir("site/empty", 0755) | chmod("site/lib", 0777), 0);
    assert_string_equal(probe(), "added empty; added new/deep/.shell.php; changed index.php; "
                                 "mode lib; mode lib/b.php; removed lib/a.php");
}

TEST(a_restored_time_and_size_hide_no_byte)
{
    static char content[300000];
    memset(content, 'a', sizeof content - 1);
    scratch_write("site/big", content);
    begin(NULL, 0);
    struct stat before;
    assert_int_equal(stat("site/big", &before), 0);
    content[sizeof content - 2] = 'b';
    scratch_write("site/big", content);
    assert_int_equal(
        utimensat(AT_FDCWD, "site/big", (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    assert_string_equal(probe(), "changed big");
}

TEST(links_are_compared_but_not_followed_and_a_fifo_is_not_opened)
{
    scratch_write("outside/secret", "1");
    scratch_write("site/index.php", "");
    assert_int_equal(symlink("../outside", "site/out") | symlink("../outside/secret", "site/file") |
                         symlink(".", "site/loop"),
                     0);
    begin(NULL, 0);
    scratch_write("outside/secret", "2");
    scratch_write("outside/more", "2");
    assert_string_equal(probe(), "");
    assert_int_equal(mkfifo("site/pipe", 0644) | unlink("site/file"), 0);
    assert_int_equal(symlink("../outside/more", "site/file") | unlink("site/index.php"), 0);
    assert_int_equal(mkfifo("site/index.php", 0644), 0);
    assert_string_equal(probe(), "added pipe; changed file; changed index.php");
}

TEST(odd_names_are_printable_and_none_passes_for_another)
{
    scratch_write("site/\xff", "same");
    begin(NULL, 0);
    scratch_write("site/\\xff", "same");
    scratch_write("site/a\n\x1b[2Jé", "");
    assert_string_equal(probe(), "added \\x5cxff; added a\\x0a\\x1b[2Jé");
}

TEST(patterns_ignore_what_they_name_and_no_more)
{
    const char *ignore[] = {"*.log", "cache", "/tmp/*", "uploads/*.jpg", "s-*/"};
    begin(ignore, REEVE_COUNT(ignore));
    const char *ignored[] = {"site/lib/x.log", "site/lib/cache/x.php", "site/tmp/a/x.php",
                             "site/uploads/2027/01/x.jpg", "site/s-1/x.php"};
    for (size_t i = 0; i < REEVE_COUNT(ignored); i++) {
        scratch_write(ignored[i], "");
    }
    assert_string_equal(probe(), "");
    scratch_write("site/uploads/y.jpg/x.php", "");
    scratch_write("site/lib/tmp/x.php", "");
    scratch_write("site/s-2", "");
    assert_string_equal(probe(), "added lib/tmp/x.php; added s-2; added uploads/y.jpg/x.php");
}

TEST(what_is_newly_ignored_has_not_been_removed)
{
    begin(NULL, 0);
    settings.ignore = (reeve_texts){(const char *[]){"lib"}, 1};
    assert_string_equal(probe(), "");
}

TEST(what_cannot_be_read_is_named_and_neither_changed_nor_removed)
{
    begin(NULL, 0);
    assert_int_equal(chmod("site/lib", 0) | chmod("site/index.php", 0), 0);
    const char *text = probe_without_root();
    assert_int_equal(chmod("site/lib", 0755), 0);
    assert_string_equal(text, "mode index.php; mode lib");
    assert_non_null(strstr(trouble.text, "Permission denied (2 unread in all)"));
}

TEST(a_folder_that_is_read_for_the_first_time_joins_the_baseline)
{
    scratch_write("site/private/deep/key.php", "1");
    scratch_write("site/shut/x", "");
    begin(NULL, 0);
    assert_int_equal(chmod("site/private", 0) | chmod("site/shut", 0), 0);
    json_decref(comparison.baseline);
    comparison.baseline = NULL;
    assert_string_equal(probe_without_root(), "");
    assert_int_equal(chmod("site/private", 0755), 0);
    /* As if the user had changed, and not the mode. */
    json_t *entry = json_object_get(comparison.baseline, "private");
    json_object_set_new(comparison.baseline, "private",
                        json_sprintf("c 0755%s", json_string_value(entry) + strlen("c 0000")));

    assert_string_equal(probe_without_root(), "");
    scratch_write("site/private/deep/key.php", "2");
    scratch_write("site/private/new.php", "");
    const char *text = probe_without_root();
    assert_int_equal(chmod("site/shut", 0755), 0);
    assert_string_equal(text, "added private/new.php; changed private/deep/key.php");
}

TEST(a_missing_tree_is_trouble_and_no_finding)
{
    begin(NULL, 0);
    assert_int_equal(rename("site", "elsewhere"), 0);
    assert_string_equal(probe(), "");
    assert_non_null(strstr(trouble.text, "cannot open site: No such file"));
}

TEST(nesting_past_the_limit_is_a_finding)
{
    begin(NULL, 0);
    char path[1024];
    char *end = stpcpy(path, "site/");
    for (int depth = 0; depth < 140; depth++) {
        end = stpcpy(end, depth < 139 ? "d/" : "x");
    }
    scratch_write(path, "");
    assert_memory_equal(probe(), "added d/d/d/", 12);
    assert_non_null(strstr(trouble.text, "nested too deeply"));
}

TEST(a_file_too_large_to_read_in_time_hides_no_other)
{
    begin(NULL, 0);
    scratch_write("site/huge", "");
    scratch_write("site/lib/shell.php", "x");
    assert_int_equal(truncate("site/huge", (off_t)1 << 40) | unlink("site/lib/a.php"), 0);
    settings.timeout = 100;
    assert_string_equal(probe(), "added huge; added lib/shell.php; removed lib/a.php");
    assert_non_null(strstr(trouble.text, "`timeout` is nearly over"));
}

static json_t *read_sums(const char *text, reeve_error *error)
{
    scratch_write("sums/1", text);
    return reeve_checksums_read(&(reeve_texts){(const char *[]){"sums/*"}, 1}, "/srv/site", error);
}

TEST(files_that_the_operator_vouches_for_join_the_baseline)
{
    begin(NULL, 0);
    reeve_digest sum = reeve_digest_of(REEVE_SPAN("v2"));
    char text[512];
    snprintf(text, sizeof text, "%s  ./index.php\n%s  new/c.php\n", sum.text, sum.text);
    comparison.checksums = read_sums(text, &trouble);
    scratch_write("site/index.php", "v2");
    scratch_write("site/new/c.php", "v2");
    assert_string_equal(probe(), "");
    scratch_write("site/lib/a.php", "v2");
    scratch_write("site/index.php", "home");
    assert_string_equal(probe(), "changed index.php; changed lib/a.php");
}

#define SUM "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define UPPER "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD"

TEST(checksums_are_read_in_each_form_that_tools_write)
{
    assert_string_equal(reeve_digest_of(REEVE_SPAN("abc")).text, SUM);
    const char *cases[][2] = {{SUM "  a b", "a b"},
                              {"\xef\xbb\xbf" UPPER " *a\r\n\r\n", "a"},
                              {"# list\nSHA256 (a) (1)) = " SUM "\n", "a) (1)"},
                              {SUM "  /srv/site/lib/a\n", "lib/a"},
                              {"\\" SUM "  a\\nb\\\\c\n", "a\\x0ab\\x5cc"}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        json_t *sums = read_sums(cases[i][0], &trouble);
        assert_true(reeve_checksums_vouch(sums, cases[i][1], SUM));
        json_decref(sums);
    }
    assert_null(read_sums(SUM "  a\n900150983cd24fb0d6963f7d28e17f72  b\n", &trouble));
    assert_non_null(strstr(trouble.text, "sums/1:2: expected a SHA-256 sum"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(every_kind_of_change_is_found),
        TEST_IN_FOLDER(a_restored_time_and_size_hide_no_byte),
        TEST_IN_FOLDER(links_are_compared_but_not_followed_and_a_fifo_is_not_opened),
        TEST_IN_FOLDER(odd_names_are_printable_and_none_passes_for_another),
        TEST_IN_FOLDER(patterns_ignore_what_they_name_and_no_more),
        TEST_IN_FOLDER(what_is_newly_ignored_has_not_been_removed),
        TEST_IN_FOLDER(what_cannot_be_read_is_named_and_neither_changed_nor_removed),
        TEST_IN_FOLDER(a_folder_that_is_read_for_the_first_time_joins_the_baseline),
        TEST_IN_FOLDER(a_missing_tree_is_trouble_and_no_finding),
        TEST_IN_FOLDER(nesting_past_the_limit_is_a_finding),
        TEST_IN_FOLDER(a_file_too_large_to_read_in_time_hides_no_other),
        TEST_IN_FOLDER(files_that_the_operator_vouches_for_join_the_baseline),
        TEST_IN_FOLDER(checksums_are_read_in_each_form_that_tools_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

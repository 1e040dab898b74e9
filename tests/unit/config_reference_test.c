/*
 * Keeps the tables of docs/configuration.md in step with the settings' declarations.
 * `build/unit/config_reference_test --write` rewrites them.
 */
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/setting.h"
#include "config/text_file.h"
#include "test.h"

#define START "<!-- Made from the declarations by tests/unit/config_reference_test.c -->\n"
#define END "<!-- End of the made part -->\n"

static bool rewrite;

static void write_bounds(FILE *out, const reeve_setting *setting)
{
    if (setting->type == &reeve_value_number) {
        fprintf(out, ", %" PRIu64 "–%" PRIu64, setting->least, setting->most);
    } else if (setting->type == &reeve_value_size) {
        fprintf(out, ", %" PRIu64 "m–%" PRIu64 "g", setting->least >> 20, setting->most >> 30);
    } else if (setting->type == &reeve_value_duration) {
        fprintf(out, ", %" PRIu64 "ms–%" PRIu64 "h", setting->least, setting->most / REEVE_HOUR);
    } else if (setting->most > 0) {
        fprintf(out, ", up to %" PRIu64 " bytes", setting->most);
    }
}

static void write_row(FILE *out, const reeve_setting *setting)
{
    fprintf(out, "| `%s`", setting->name);
    if (setting->flag) {
        fprintf(out, ", `--%s`", setting->flag);
    }
    fprintf(out, " | %s%s", setting->type->name, setting->list ? "…" : "");
    write_bounds(out, setting);
    fprintf(out, setting->fallback ? " | `%s` | " : " | %s| ",
            setting->fallback ? setting->fallback : "");
    fputs(setting->help, out);
    for (const char *const *choice = setting->choices; choice && *choice; choice++) {
        fprintf(out, "%s`%s`%s", choice == setting->choices ? " (" : ", ", *choice,
                choice[1] ? "" : ")");
    }
    fputs(" |\n", out);
}

static void write_table(FILE *out, const reeve_setting *table)
{
    fputs("\n| Setting | Takes | Default | Meaning |\n|---|---|---|---|\n", out);
    for (const reeve_setting *setting = table; setting->name; setting++) {
        assert_true(setting - table < 64);
        write_row(out, setting);
    }
}

static void write_reference(FILE *out)
{
    write_table(out, reeve_settings_table);
    for (const reeve_section *const *section = reeve_sections; *section; section++) {
        fprintf(out, "\n### `%s NAME { }`\n", (*section)->name);
        write_table(out, (*section)->settings);
    }
    fprintf(out, "\n### Default crawlers\n\n```\n%s```\n\n", reeve_default_crawlers);
}

TEST(the_reference_matches_the_declarations)
{
    reeve_pool pool = {0};
    const char *path = reeve_pool_format(&pool, "%s/../../docs/configuration.md",
                                         dirname(reeve_pool_format(&pool, "%s", __FILE__)));
    reeve_span page;
    reeve_error error;
    assert_true(reeve_text_file_read(&pool, path, 1 << 20, &page, &error));
    const char *start = strstr(page.data, START);
    const char *end = strstr(page.data, END);
    assert_true(start && end);
    char *made = NULL;
    size_t size = 0;
    FILE *out = rewrite ? fopen(path, "w") : open_memstream(&made, &size);
    assert_non_null(out);
    fprintf(out, "%.*s" START, (int)(start - page.data), page.data);
    write_reference(out);
    fputs(end, out);
    fclose(out);
    bool in_step = rewrite || reeve_span_equals(page, (reeve_span){made, size});
    free(made);
    reeve_pool_free(&pool);
    if (!in_step) {
        fail_msg("docs/configuration.md is out of date; run this test with --write");
    }
}

int main(int argc, char **argv)
{
    rewrite = argc > 1 && strcmp(argv[1], "--write") == 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_reference_matches_the_declarations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

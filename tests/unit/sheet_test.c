#include "sim/sheet.h"

#include <stdio.h>

#include "scratch_file.h"
#include "test.h"

static char seen[256];
static reeve_error failure;

/* Rows of a name and a number, after a header. */
static bool note(const reeve_sheet_row *row, void *context, reeve_error *error)
{
    (void)context;
    if (row->index == 0) {
        assert_int_equal(reeve_sheet_column(row, "B"), 1);
        assert_int_equal(row->count, 2);
        return true;
    }
    double number = 0;
    bool valid = reeve_sheet_number(row, 1, "size", 0, 5000, &number, error);
    size_t length = strlen(seen);
    snprintf(seen + length, sizeof seen - length, "[%s|%g]", reeve_sheet_field(row, 0).data,
             number);
    return valid;
}

static bool read_table(reeve_span contents)
{
    seen[0] = '\0';
    return reeve_sheet_read(scratch_file(contents), note, NULL, &failure);
}

TEST(reads_what_spreadsheets_save)
{
    const reeve_span files[] = {
        REEVE_SPAN("a,b\nx,1.5\n"),
        REEVE_SPAN("\xef\xbb\xbf"
                   "a,b\r\nx,1.5"),
        REEVE_SPAN("a,b\rx,1.5\r"),
        REEVE_SPAN("\n;;\na;b;\n;;\nx;1,5;\n\n"),
        REEVE_SPAN("sep=|\na|b\nx|1.5\n"),
        REEVE_SPAN("\"a\",\"b\"\n\" x\" , \"1,5\"\n"),
        REEVE_SPAN("a\tb\t\nx\t15e-1\n"),
        REEVE_SPAN("\xff\xfe"
                   "a\0\t\0b\0\n\0x\0\t\0"
                   "1\0.\0"
                   "5\0"),
    };
    for (size_t i = 0; i < REEVE_COUNT(files); i++) {
        assert_true(read_table(files[i]));
        assert_string_equal(seen, "[x|1.5]");
    }
}

TEST(keeps_quotes_that_are_text)
{
    assert_true(read_table(REEVE_SPAN("a\tb\n\"x\t1\ny\"z\t2\n\"p\"\"q\"\t3\n\t4\n")));
    assert_string_equal(seen, "[\"x|1][y\"z|2][p\"q|3][|4]");
    assert_true(read_table(REEVE_SPAN("a,b\n\"x,\r\ny\",1\n")));
    assert_string_equal(seen, "[x,\ny|1]");
}

TEST(names_the_line_and_the_cause)
{
    const struct {
        reeve_span contents;
        const char *message;
    } cases[] = {
        {REEVE_SPAN("a,b\r\n\r\n\"x\ny\",1\r\nz,nan\r\n"), ":5: the size must be a plain number"},
        {REEVE_SPAN("a,b\nx\n"), ":2: the size must be"},
        {REEVE_SPAN("a,b\nx,5001\n"), ":2: the size must be"},
        {REEVE_SPAN("a,b\nx,\"1,234\"\n"), ":2: the size \"1,234\" could be thousands"},
        {REEVE_SPAN("a;b\nx;1.234\n"), ":2: the size \"1.234\" could be thousands"},
        {REEVE_SPAN("a,b\n\"x,1\ny,2\n"), ":2: a quote is misplaced or left open"},
        {REEVE_SPAN("a,b\nx\"y,1\n"), ":2: a quote is misplaced"},
        {REEVE_SPAN("PK\3\4\0\0"), "is not text"},
        {REEVE_SPAN("\xff\xfe"
                    "a"),
         "is not valid UTF-16"},
        {REEVE_SPAN("\n,,\n"), "is empty"},
    };
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        assert_false(read_table(cases[i].contents));
        assert_non_null(strstr(failure.text, cases[i].message));
    }
    assert_false(reeve_sheet_read("/", note, NULL, &failure));
    assert_string_equal(failure.text, "cannot read /: Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_spreadsheets_save),
        cmocka_unit_test(keeps_quotes_that_are_text),
        cmocka_unit_test(names_the_line_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

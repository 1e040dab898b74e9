#include "base/text.h"

#include "base/random.h"
#include "system/json.h"
#include "test.h"

static const char *printable(const char *bytes)
{
    static char text[128];
    return reeve_text_printable(reeve_span_of(bytes), text, sizeof text);
}

TEST(ordinary_text_is_unchanged)
{
    assert_string_equal(printable("/wiki/Zürich 東京 🙂"), "/wiki/Zürich 東京 🙂");
}

TEST(controls_and_malformed_bytes_are_spelt_out)
{
    assert_string_equal(printable("a\n\x1b[2J\x7f"), "a\\x0a\\x1b[2J\\x7f");
    assert_string_equal(printable("\xc2\x9b"), "\\xc2\\x9b");
    assert_string_equal(printable("\xc0\xaf"), "\\xc0\\xaf");
    assert_string_equal(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
    assert_string_equal(printable("cut \xe6\x9d"), "cut \\xe6\\x9d");
    const char reordering[] = {'\xe2', '\x80', '\xae', '\0'};
    assert_string_equal(printable(reordering), "\\xe2\\x80\\xae");
}

TEST(a_short_buffer_ends_between_characters)
{
    char text[4];
    assert_string_equal(reeve_text_printable(REEVE_SPAN("ab東"), text, sizeof text), "ab");
    assert_string_equal(reeve_text_printable(REEVE_SPAN("a\n"), text, sizeof text), "a");
}

TEST(any_bytes_become_a_json_string)
{
    reeve_random random = {1};
    for (int round = 0; round < 20000; round++) {
        uint64_t bytes = reeve_random_next(&random) | (round % 2 ? 0x8080808080808080U : 0);
        json_t *string = reeve_json_span((reeve_span){(const char *)&bytes, sizeof bytes});
        assert_true(json_string_length(string) >= sizeof bytes);
        json_decref(string);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_text_is_unchanged),
        cmocka_unit_test(controls_and_malformed_bytes_are_spelt_out),
        cmocka_unit_test(a_short_buffer_ends_between_characters),
        cmocka_unit_test(any_bytes_become_a_json_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

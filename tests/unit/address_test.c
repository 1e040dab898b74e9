#include "addresses.h"
#include "test.h"

TEST(networks_are_written_in_their_plain_form)
{
    const char *cases[][2] = {{"192.0.2.77/24", "192.0.2.0/24"},
                              {"192.0.2.77/32", "192.0.2.77"},
                              {"0.0.0.0/0", "0.0.0.0/0"},
                              {"::ffff:192.0.2.1", "192.0.2.1"},
                              {"2001:DB8:ffff::1/33", "2001:db8:8000::/33"}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        char text[REEVE_ADDRESS_TEXT_SIZE];
        reeve_network network = test_network(cases[i][0]);
        reeve_network_format(&network, text);
        assert_string_equal(text, cases[i][1]);
    }
}

TEST(malformed_networks_are_refused)
{
    const char *cases[] = {"",        "192.0.2",  "192.0.2.1/",   "192.0.2.1/33",
                           "::/129",  "::1/0x10", "192.0.2.1/-1", "example.org",
                           "::/1280", " ::1",     "::1/64/64"};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_network network;
        assert_false(reeve_network_parse(reeve_span_of(cases[i]), &network));
    }
}

TEST(a_subscriber_holds_an_ipv6_64_but_one_ipv4_address)
{
    const char *cases[][3] = {{"2001:db8:0:1::1", "2001:db8:0:1:ffff::2", "2001:db8:0:2::1"},
                              {"192.0.2.1", "192.0.2.1", "192.0.2.2"}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        reeve_address own = test_address(cases[i][0]);
        reeve_address inside = test_address(cases[i][1]);
        reeve_address outside = test_address(cases[i][2]);
        reeve_network subscriber = reeve_address_subscriber(&own);
        assert_true(reeve_network_contains(&subscriber, &inside));
        assert_false(reeve_network_contains(&subscriber, &outside));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(networks_are_written_in_their_plain_form),
        cmocka_unit_test(malformed_networks_are_refused),
        cmocka_unit_test(a_subscriber_holds_an_ipv6_64_but_one_ipv4_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Crawlers are verified by the system's DNS server, here in namespaces of the test's own. */
#include <arpa/inet.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "daemon/crawlers.h"
#include "test.h"

enum {
    DNS_PORT = 53,
    QUESTION_AWAITED_MS = 10000
};

static bool isolate(const char *settings)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET) != 0 ||
        mount(settings, "/etc/resolv.conf", "none", MS_BIND, NULL) != 0) {
        return false;
    }
    int control = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    bool is_up = ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
    close(control);
    return is_up;
}

/* Starts a server that never answers, and adds it to the emptied settings. */
static int name_server(int settings, const char *address)
{
    struct sockaddr_in place = {AF_INET, htons(DNS_PORT), {inet_addr(address)}, {0}};
    int server = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(server, (struct sockaddr *)&place, sizeof place), 0);
    assert_int_equal(ftruncate(settings, lseek(settings, 0, SEEK_SET)), 0);
    dprintf(settings, "nameserver %s\n", address);
    return server;
}

static void assert_asks(reeve_crawlers *crawlers, uint8_t visitor, int server)
{
    reeve_context context = {.address = reeve_address_from_ipv4((uint8_t[]){127, 0, 1, visitor}),
                             .agent = "TideBot"};
    reeve_crawlers_tick(crawlers, REEVE_DAY);
    reeve_crawlers_consider(crawlers, &context, REEVE_DAY);
    assert_int_equal(poll(&(struct pollfd){server, POLLIN, 0}, 1, QUESTION_AWAITED_MS), 1);
}

TEST(a_changed_resolv_conf_counts_even_while_lookups_are_under_way)
{
    char path[] = "/tmp/resolv-XXXXXX";
    int settings = mkstemp(path);
    bool is_isolated = isolate(path);
    unlink(path);
    if (!is_isolated) {
        skip();
    }
    static reeve_totals totals;
    static reeve_troubles troubles;
    reeve_config_crawler tide = {.agent = "tidebot", .domains = {(const char *[]){"tide.test"}, 1}};
    const reeve_config config = {.crawlers = {&tide, 1}};
    struct event_base *events = event_base_new();
    reeve_crawlers *crawlers = reeve_crawlers_new(events, &totals, &troubles);
    int first = name_server(settings, "127.0.0.2");
    reeve_crawlers_configure(crawlers, &config);
    assert_asks(crawlers, 1, first);
    int second = name_server(settings, "127.0.0.33");
    assert_asks(crawlers, 2, second);
    reeve_crawlers_free(crawlers);
    event_base_free(events);
    close(first);
    close(second);
    close(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_resolv_conf_counts_even_while_lookups_are_under_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <errno.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "admin/connections.h"
#include "admin/server.h"
#include "scratch_store.h"
#include "test.h"

static struct event_base *events;
static reeve_admin *admin;
static struct sockaddr_in address;
static int listener;

static json_t *long_status(void *user, const char *site)
{
    (void)user, (void)site;
    json_t *requests = json_object();
    for (int i = 0; i < 2000; i++) {
        char policy[32];
        snprintf(policy, sizeof policy, "policy%d", i);
        json_object_set_new(requests, policy, json_integer(i));
    }
    return json_pack("{so}", "requests", requests);
}

static reeve_db *the_store(void *user)
{
    (void)user;
    return scratch_db;
}

static int start(void **state)
{
    address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    events = event_base_new();
    admin = reeve_admin_new(&(reeve_admin_options){.events = events,
                                                   .listener = listener,
                                                   .token = "secret",
                                                   .status = long_status,
                                                   .store = the_store});
    return scratch_store_open(state);
}

static int stop(void **state)
{
    reeve_admin_free(admin);
    event_base_free(events);
    close(listener);
    return scratch_store_remove(state);
}

static int open_connection(void)
{
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    return client;
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(listener);
    close(descriptor);
    return descriptor;
}

TEST(a_backlog_of_connections_takes_few_more_descriptors_than_the_cap)
{
    int clients[4 * REEVE_CONNECTIONS_MAX];
    for (size_t i = 0; i < REEVE_COUNT(clients); i++) {
        clients[i] = open_connection();
    }
    int before = lowest_free_descriptor();
    int most = before;
    for (size_t turn = 0; turn < REEVE_COUNT(clients); turn++) {
        event_base_loop(events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
        int now = lowest_free_descriptor();
        most = REEVE_MAX(most, now);
    }
    assert_in_range(most - before, REEVE_CONNECTIONS_MAX, REEVE_CONNECTIONS_MAX + 8);
    for (size_t i = 0; i < REEVE_COUNT(clients); i++) {
        close(clients[i]);
    }
}

/* All that comes until the listener closes the connection. */
static const char *answer_to(int client)
{
    static char answer[1 << 20];
    size_t received = 0;
    for (ssize_t size = -1, turns = 0; size != 0; turns++) {
        assert_true(turns < 10000);
        event_base_loop(events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
        size = recv(client, answer + received, sizeof answer - 1 - received, MSG_DONTWAIT);
        size = size < 0 && errno == ECONNRESET ? 0 : size;
        received += (size_t)REEVE_MAX(size, 0);
        usleep(size < 0 ? 1000 : 0);
    }
    close(client);
    answer[received] = '\0';
    return answer;
}

static int ask_for_metrics(int headers)
{
    int client = open_connection();
    dprintf(client, "GET /metrics HTTP/1.1\r\n");
    for (int i = 0; i < headers; i++) {
        dprintf(client, "a:\n");
    }
    dprintf(client, "\r\n");
    return client;
}

TEST(a_client_that_closes_its_own_direction_gets_the_whole_of_a_long_answer)
{
    int client = ask_for_metrics(0);
    shutdown(client, SHUT_WR);
    assert_non_null(strstr(answer_to(client), "policy1999"));
}

TEST(a_request_of_more_than_512_lines_is_cut_off)
{
    assert_non_null(strstr(answer_to(ask_for_metrics(510)), "200 OK"));
    assert_string_equal(answer_to(ask_for_metrics(511)), "");
    assert_string_equal(answer_to(ask_for_metrics(5000)), "");
}

TEST(without_a_descriptor_to_spare_it_waits_for_the_next_tick)
{
    int client = ask_for_metrics(0);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free_descriptor(), usual.rlim_max});
    event_base_loop(events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    setrlimit(RLIMIT_NOFILE, &usual);
    const int has_no_events = 1;
    assert_int_equal(event_base_loop(events, EVLOOP_ONCE | EVLOOP_NONBLOCK), has_no_events);
    reeve_admin_tick(admin);
    assert_non_null(strstr(answer_to(client), "200 OK"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            a_backlog_of_connections_takes_few_more_descriptors_than_the_cap, start, stop),
        cmocka_unit_test_setup_teardown(
            a_client_that_closes_its_own_direction_gets_the_whole_of_a_long_answer, start, stop),
        cmocka_unit_test_setup_teardown(a_request_of_more_than_512_lines_is_cut_off, start, stop),
        cmocka_unit_test_setup_teardown(without_a_descriptor_to_spare_it_waits_for_the_next_tick,
                                        start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

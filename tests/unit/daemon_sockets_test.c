/* What the daemon says to commands, to the programs that it runs and to systemd. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/delivery.h"
#include "daemon/home.h"
#include "daemon/watchdog.h"
#include "scratch_store.h"
#include "system/socket.h"
#include "system/unix_socket.h"
#include "test.h"

enum {
    LONG_STATUS = 4 << 20
};

static json_t *long_status(void *user)
{
    (void)user;
    return json_pack("[o]", json_sprintf("%*s", LONG_STATUS, ""));
}

/* Returns a command's connection to it. */
static int open_home(reeve_home *home)
{
    reeve_error error;
    static reeve_claim claim;
    claim = (reeve_claim){.account = {geteuid(), getegid()}, .lock = -1};
    *home = (reeve_home){
        .path = scratch_state, .claim = &claim, .events = event_base_new(), .answer = long_status};
    assert_true(reeve_home_open(home, &error));
    return reeve_socket_connect(home->folder, REEVE_STATE_SOCKET, SOCK_STREAM);
}

TEST(a_status_longer_than_the_socket_takes_arrives_whole)
{
    reeve_home home;
    int command = open_home(&home);
    static char bytes[1 << 16];
    ssize_t received = 0;
    for (ssize_t size; (size = read(command, bytes, sizeof bytes)) != 0;) {
        received += REEVE_MAX(size, 0);
        event_base_loop(home.events, EVLOOP_NONBLOCK);
    }
    assert_int_equal(received, LONG_STATUS + strlen("[\"\"]"));
    close(command);
    reeve_home_close(&home);
    event_base_free(home.events);
}

static int libevent_warnings;

static void count_warning(int severity, const char *text)
{
    (void)severity, (void)text;
    libevent_warnings++;
}

TEST(a_command_waits_quietly_while_descriptors_are_lacking)
{
    reeve_home home;
    int command = open_home(&home);
    event_set_log_callback(count_warning);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    event_base_loop(home.events, EVLOOP_ONCE);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(libevent_warnings, 0);
    char first;
    assert_int_equal(read(command, &first, 1), -1);
    reeve_error error;
    assert_true(reeve_home_mend(&home, &error));
    event_base_loop(home.events, EVLOOP_ONCE);
    assert_int_equal(read(command, &first, 1), 1);
    signal(SIGPIPE, SIG_IGN);
    close(command);
    event_base_loop(home.events, EVLOOP_ONCE);
    reeve_home_close(&home);
    event_base_free(home.events);
}

static int listen_on_loopback(char *url, size_t size)
{
    reeve_endpoint endpoint = {.address = reeve_address_from_ipv4((uint8_t[]){127, 0, 0, 1})};
    int listener = reeve_socket_listen(&endpoint);
    snprintf(url, size, "http://127.0.0.1:%u/", endpoint.port);
    return listener;
}

TEST(a_webhook_on_loopback_takes_no_proxy_and_a_2xx_needs_no_body)
{
    static const char answer[] = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n";
    char url[64];
    int proxy = listen_on_loopback(url, sizeof url);
    setenv("http_proxy", url, 1);
    setenv("no_proxy", "other.test", 1);
    struct pollfd polled[] = {{listen_on_loopback(url, sizeof url), POLLIN, 0}, {proxy, POLLIN, 0}};
    json_t *message = json_object();
    pid_t child = reeve_delivery_start(
        REEVE_CHANNEL_WEBHOOK, &(reeve_config){.notify_webhook = url}, message, 3 * REEVE_SECOND);
    poll(polled, REEVE_COUNT(polled), REEVE_MINUTE);
    int connection = accept(polled[0].fd, NULL, NULL);
    assert_true(read(connection, url, sizeof url) > 0);
    assert_int_equal(write(connection, answer, strlen(answer)), strlen(answer));
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    json_decref(message);
    close(connection);
    close(polled[0].fd);
    close(proxy);
}

TEST(the_watchdog_is_told_only_if_there_is_one)
{
    int folder = open(scratch_state, O_RDONLY);
    int listener = reeve_socket_bind(folder, "notify", SOCK_DGRAM, 0600,
                                     &(reeve_account){geteuid(), getegid()});
    char text[64];
    snprintf(text, sizeof text, "%s/notify", scratch_state);
    setenv("NOTIFY_SOCKET", text, 1);
    unsetenv("WATCHDOG_USEC");
    reeve_watchdog_beat();
    assert_int_equal(recv(listener, text, sizeof text, 0), -1);
    setenv("WATCHDOG_USEC", "30000000", 1);
    reeve_watchdog_beat();
    assert_int_equal(recv(listener, text, sizeof text, 0), strlen("WATCHDOG=1"));
    assert_memory_equal(text, "WATCHDOG=1", strlen("WATCHDOG=1"));
    close(listener);
    close(folder);
}

TEST(a_notify_command_starts_with_no_signal_blocked)
{
    const char *words[] = {"grep", "-q", "^SigBlk:.0*$", "/proc/self/status"};
    const reeve_config config = {.notify_command = {words, REEVE_COUNT(words)}};
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    json_t *message = json_object();
    int status = -1;
    waitpid(reeve_delivery_start(REEVE_CHANNEL_COMMAND, &config, message, REEVE_MINUTE), &status,
            0);
    assert_int_equal(status, 0);
    json_decref(message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_status_longer_than_the_socket_takes_arrives_whole),
        STORE_TEST(a_command_waits_quietly_while_descriptors_are_lacking),
        cmocka_unit_test(a_webhook_on_loopback_takes_no_proxy_and_a_2xx_needs_no_body),
        cmocka_unit_test(a_notify_command_starts_with_no_signal_blocked),
        STORE_TEST(the_watchdog_is_told_only_if_there_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

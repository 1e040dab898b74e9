/* What the daemon says to commands, to the programs that it runs and to systemd. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/delivery.h"
#include "daemon/home.h"
#include "daemon/watchdog.h"
#include "scratch_store.h"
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

TEST(a_status_longer_than_the_socket_takes_arrives_whole)
{
    reeve_error error;
    const reeve_claim claim = {.account = {geteuid(), getegid()}, .lock = -1};
    reeve_home home = {
        .path = scratch_state, .claim = &claim, .events = event_base_new(), .answer = long_status};
    assert_true(reeve_home_open(&home, &error));
    int command = reeve_socket_connect(home.folder, REEVE_STATE_SOCKET, SOCK_STREAM);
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
    waitpid(reeve_delivery_start(REEVE_CHANNEL_COMMAND, &config, message), &status, 0);
    assert_int_equal(status, 0);
    json_decref(message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_status_longer_than_the_socket_takes_arrives_whole),
        cmocka_unit_test(a_notify_command_starts_with_no_signal_blocked),
        STORE_TEST(the_watchdog_is_told_only_if_there_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

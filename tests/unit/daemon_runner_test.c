#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "scratch_file.h"
#include "scratch_store.h"
#include "test.h"

enum {
    EXIT_FOR_NEW_RUNNER = 3,
    PATIENCE_SECONDS = 60
};

static void say_ready(void *output)
{
    dprintf(*(int *)output, "ready");
}

static void ignore_beat(void *user)
{
    (void)user;
}

static int run_supervised(int output)
{
    char text[512];
    snprintf(text, sizeof text,
             "state = \"%1$s/state\" link = \"%1$s/link\" admin = \"127.0.0.1:0\"\n"
             "command fine { run = {\"/bin/true\"} }\n"
             "component site { path = \"/usr\" files = false commands = fine }",
             scratch_state);
    static reeve_config_flags flags;
    reeve_config_flags_init(&flags, REEVE_FLAGS_DAEMON, NULL);
    flags.file = scratch_file(reeve_span_of(text));
    reeve_error error;
    reeve_claim claim;
    const reeve_daemon_options options = {.config = reeve_config_load(&flags, &error),
                                          .claim = &claim,
                                          .on_ready = say_ready,
                                          .on_beat = ignore_beat,
                                          .user = &output};
    if (options.config && reeve_claim_take(options.config, &claim, &error) &&
        reeve_daemon_run(&options, &error)) {
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "%s\n", error.text);
    return strstr(error.text, "new runner") ? EXIT_FOR_NEW_RUNNER : EXIT_FAILURE;
}

static pid_t first_child_of(pid_t parent)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/task/%d/children", parent, parent);
    char children[64] = "";
    for (; !*children; usleep(1000)) {
        FILE *file = fopen(text, "r");
        assert_non_null(file);
        children[fread(children, 1, sizeof children - 1, file)] = '\0';
        fclose(file);
    }
    return (pid_t)strtol(children, NULL, 10);
}

TEST(a_supervised_daemon_whose_runner_and_spare_are_killed_ends_to_be_started_again)
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    pid_t daemon = fork();
    if (daemon == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(run_supervised(ready[1]));
    }
    close(ready[1]);
    assert_int_equal(read(ready[0], &(char){0}, 1), 1);
    pid_t runner = first_child_of(daemon);
    pid_t spare = first_child_of(runner);
    assert_true(runner > 1 && spare > 1);
    assert_int_equal(kill(runner, SIGSTOP), 0);
    assert_int_equal(kill(spare, SIGKILL), 0);
    assert_int_equal(kill(runner, SIGKILL), 0);
    int status;
    assert_int_equal(waitpid(daemon, &status, 0), daemon);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), EXIT_FOR_NEW_RUNNER);
    close(ready[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_supervised_daemon_whose_runner_and_spare_are_killed_ends_to_be_started_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

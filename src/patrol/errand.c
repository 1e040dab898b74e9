#include "patrol/errand.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/ioprio.h>
#include <linux/oom.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "system/clock.h"

#define SEARCH_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum {
    NICENESS = 19,
    IO_LEVEL = 7, /* the lowest that a busy disk cannot starve */
    ERRORS_LIMIT = 16 * 1024,
    READ_SIZE = 64 * 1024,
    CANNOT_START = 127
};

typedef struct {
    int pipe[2];
    struct evbuffer *kept;
    size_t limit;
    bool is_cut;
} stream;

static bool become(const reeve_identity *identity)
{
    if (geteuid() != 0) {
        return true;
    }
    return (identity->name ? initgroups(identity->name, identity->group) : setgroups(0, NULL)) ==
               0 &&
           setgid(identity->group) == 0 && setuid(identity->user) == 0;
}

/* The daemon's environment may hold secrets. */
static bool set_environment(const reeve_identity *identity)
{
    return clearenv() == 0 && setenv("PATH", SEARCH_PATH, 1) == 0 &&
           setenv("LANG", "C.UTF-8", 1) == 0 &&
           setenv("HOME", identity->home ? identity->home : "/", 1) == 0 &&
           (!identity->name || setenv("USER", identity->name, 1) == 0);
}

static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* It yields the CPU and the disk to the sites, and is the first to go when memory runs out. */
static void stand_back(void)
{
    setpriority(PRIO_PROCESS, 0, NICENESS);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, IO_LEVEL));
    dprintf(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "%d", OOM_SCORE_ADJ_MAX);
}

static _Noreturn void enter(const reeve_errand *errand, const stream streams[2])
{
    setsid();
    /* A service that a repair restarts would inherit the low priority. */
    if (!errand->is_repair) {
        stand_back();
    }
    int nothing = open("/dev/null", O_RDONLY);
    if (dup2(streams[0].pipe[1], STDOUT_FILENO) < 0 ||
        dup2(streams[1].pipe[1], STDERR_FILENO) < 0 || nothing < 0 ||
        dup2(nothing, STDIN_FILENO) < 0 || chdir("/") != 0 || !become(errand->identity) ||
        !set_environment(errand->identity)) {
        dprintf(STDERR_FILENO, "cannot act as user %u: %s", errand->identity->user,
                strerror(errno));
        _exit(CANNOT_START);
    }
    closefrom(STDERR_FILENO + 1);
    reset_signals();
    prctl(PR_SET_PDEATHSIG, errand->is_repair ? 0 : SIGKILL);
    if (errand->function) {
        _exit(errand->function(errand->user) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    execvp(errand->arguments[0], (char *const *)errand->arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s", errand->arguments[0], strerror(errno));
    _exit(CANNOT_START);
}

/* Returns what read() did. */
static ssize_t read_some(stream *from)
{
    char bytes[READ_SIZE];
    ssize_t count = read(from->pipe[0], bytes, sizeof bytes);
    if (count > 0) {
        size_t room = from->limit - evbuffer_get_length(from->kept);
        from->is_cut |= evbuffer_add(from->kept, bytes, REEVE_MIN((size_t)count, room)) != 0 ||
                        (size_t)count > room;
    }
    return count;
}

/* It is left unreaped, so that its process group's id stays its own. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static bool watch(const reeve_errand *errand, pid_t pid, stream streams[2], int signals,
                  reeve_error *error)
{
    struct pollfd polled[] = {
        {streams[0].pipe[0], POLLIN, 0}, {streams[1].pipe[0], POLLIN, 0}, {signals, POLLIN, 0}};
    reeve_time deadline = reeve_clock_steady() + errand->timeout;
    while (!has_exited(pid)) {
        reeve_time left = deadline - reeve_clock_steady();
        if (left <= 0) {
            return REEVE_FAIL(error, "timed out after %g s",
                              (double)errand->timeout / REEVE_SECOND);
        }
        poll(polled, REEVE_COUNT(polled), (int)REEVE_MIN(left, INT_MAX));
        for (int i = 0; i < 2; i++) {
            if (polled[i].revents && read_some(&streams[i]) == 0) {
                polled[i].fd = -1;
            }
        }
        struct signalfd_siginfo info;
        if (polled[2].revents && read(signals, &info, sizeof info) > 0 &&
            info.ssi_signo == SIGTERM && !errand->is_repair) {
            raise(SIGTERM); /* pending again, so that no further child starts */
            return REEVE_FAIL(error, "the patrol was stopped");
        }
    }
    return true;
}

static bool supervise(const reeve_errand *errand, stream streams[2], int signals, int *status,
                      reeve_error *error)
{
    sigset_t pending;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGTERM)) {
        return REEVE_FAIL(error, "the patrol was stopped");
    }
    pid_t pid = fork();
    if (pid < 0) {
        return REEVE_FAIL(error, "cannot start a process: %s", strerror(errno));
    }
    if (pid == 0) {
        enter(errand, streams);
    }
    bool exited = watch(errand, pid, streams, signals, error);
    if (!exited || !errand->is_repair) {
        kill(pid, SIGKILL);
        kill(-pid, SIGKILL);
    }
    waitpid(pid, status, 0);
    if (exited && WIFSIGNALED(*status)) {
        return REEVE_FAIL(error, "crashed: %s", strsignal(WTERMSIG(*status)));
    }
    *status = WEXITSTATUS(*status);
    return exited;
}

static bool open_stream(stream *opened, size_t limit)
{
    *opened = (stream){{-1, -1}, evbuffer_new(), limit, false};
    return opened->kept && pipe2(opened->pipe, O_CLOEXEC) == 0 &&
           fcntl(opened->pipe[0], F_SETFL, O_NONBLOCK) == 0;
}

static reeve_span close_stream(stream *closed, reeve_pool *pool)
{
    if (!closed->kept) {
        return REEVE_SPAN("");
    }
    while (!closed->is_cut && read_some(closed) > 0) {
    }
    size_t length = evbuffer_get_length(closed->kept);
    char *text = reeve_pool_allocate(pool, length + 1);
    evbuffer_remove(closed->kept, text, length);
    evbuffer_free(closed->kept);
    close(closed->pipe[0]);
    close(closed->pipe[1]);
    return (reeve_span){text, length};
}

bool reeve_errand_run(const reeve_errand *errand, reeve_pool *pool, reeve_errand_result *result,
                      reeve_error *error)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    int signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    stream streams[2] = {0};
    bool ready = signals >= 0 && open_stream(&streams[0], errand->output_limit) &&
                 open_stream(&streams[1], ERRORS_LIMIT);
    bool ran = ready ? supervise(errand, streams, signals, &result->status, error)
                     : REEVE_FAIL(error, "cannot open a pipe: %s", strerror(errno));
    result->output = close_stream(&streams[0], pool);
    result->errors = close_stream(&streams[1], pool);
    result->is_cut = streams[0].is_cut;
    if (signals >= 0) {
        close(signals);
    }
    return ran;
}

void reeve_errand_describe(const reeve_errand_result *result, reeve_error *error)
{
    char line[512];
    reeve_span said = result->errors.length > 0 ? result->errors : result->output;
    reeve_text_printable(reeve_span_cut(&said, '\n'), line, sizeof line);
    reeve_error_set(error, "exit status %d%s%s", result->status, *line ? ": " : "", line);
}

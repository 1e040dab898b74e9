#include "serve/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/span.h"
#include "system/clock.h"
#include "system/file.h"

enum {
    EXIT_POLL_MS = 2
};

/*
 * A parent-death signal would reach nginx's master alone, and its workers outlive a killed master.
 * A pipe in asynchronous mode signals a whole process group when its other end closes.
 */
static void tie_lifeline(int end)
{
    fcntl(end, F_SETFD, 0);
    fcntl(end, F_SETOWN, -getpid());
    fcntl(end, F_SETSIG, SIGKILL);
    fcntl(end, F_SETFL, O_ASYNC);
}

static void detach(pid_t parent, int lifeline[2])
{
    setsid();
    if (lifeline[0] >= 0) {
        tie_lifeline(lifeline[0]);
        close(lifeline[1]);
    } else {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    }
    if (getppid() != parent) {
        _exit(1);
    }
}

bool reeve_child_start(reeve_child *child, reeve_child_main *main, void *user, bool lifeline,
                       reeve_error *error)
{
    int output[2] = {-1, -1};
    int line[2] = {-1, -1};
    pid_t parent = getpid();
    reeve_child_disown(child);
    fflush(NULL);
    bool piped =
        pipe2(output, O_CLOEXEC | O_NONBLOCK) == 0 && (!lifeline || pipe2(line, O_CLOEXEC) == 0);
    pid_t pid = piped ? fork() : -1;
    if (pid == 0) {
        close(output[0]);
        detach(parent, line);
        int status = main(user, output[1]);
        fflush(NULL);
        _exit(status);
    }
    reeve_descriptor_close(&output[1]);
    reeve_descriptor_close(&line[0]);
    *child = (reeve_child){.pid = REEVE_MAX(pid, 0),
                           .output = output[0],
                           .lifeline = line[1],
                           .started = reeve_clock_steady()};
    return pid > 0 ||
           REEVE_FAIL(error, "cannot start a process: %s; check ulimit", strerror(errno));
}

void reeve_child_disown(reeve_child *child)
{
    reeve_descriptor_close(&child->output);
    reeve_descriptor_close(&child->lifeline);
}

static bool take_line(reeve_child *child, reeve_error *line)
{
    const char *end = memchr(child->buffer, '\n', child->buffered);
    bool complete = end || child->output < 0 || child->buffered == sizeof child->buffer;
    if (!complete || child->buffered == 0) {
        return false;
    }
    size_t length = end ? (size_t)(end - child->buffer) : child->buffered;
    reeve_error_set(line, "%.*s", (int)length, child->buffer);
    length += end != NULL;
    child->buffered -= length;
    memmove(child->buffer, child->buffer + length, child->buffered);
    return true;
}

bool reeve_child_read_line(reeve_child *child, reeve_time deadline, reeve_error *line)
{
    while (!take_line(child, line)) {
        struct pollfd output = {.fd = child->output, .events = POLLIN};
        reeve_time left = deadline - reeve_clock_steady();
        if (child->output < 0 || poll(&output, 1, (int)REEVE_MAX(left, 0)) <= 0) {
            return false;
        }
        ssize_t got = read(child->output, child->buffer + child->buffered,
                           sizeof child->buffer - child->buffered);
        if (got > 0) {
            child->buffered += (size_t)got;
        } else {
            reeve_descriptor_close(&child->output);
        }
    }
    return true;
}

void reeve_child_signal(const reeve_child *child, int signal)
{
    if (child->pid > 0) {
        kill(child->pid, signal);
    }
}

static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool reeve_child_await(reeve_child *child, reeve_time deadline, int *status)
{
    if (child->pid == 0) {
        return true;
    }
    while (!has_ended(child->pid)) {
        if (reeve_clock_steady() >= deadline) {
            return false;
        }
        poll(NULL, 0, EXIT_POLL_MS);
    }
    /* Until the child is reaped, no other process can take its group's number. */
    kill(-child->pid, SIGKILL);
    waitpid(child->pid, status, 0);
    while (waitpid(-child->pid, NULL, 0) > 0) {
    }
    child->pid = 0;
    return true;
}

void reeve_child_stop(reeve_child *child, int signal, reeve_time patience)
{
    reeve_child_signal(child, signal);
    if (!reeve_child_await(child, reeve_clock_steady() + patience, NULL)) {
        reeve_child_signal(child, SIGKILL);
        reeve_child_await(child, INT64_MAX, NULL);
    }
    reeve_child_disown(child);
}

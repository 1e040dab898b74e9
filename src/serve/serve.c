#include "serve/serve.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "daemon/daemon.h"
#include "daemon/trouble.h"
#include "patrol/component.h"
#include "serve/greeting.h"
#include "serve/nginx.h"

#define READY_LINE "ready"
#define DAEMON_STOP_PATIENCE (10 * REEVE_SECOND) /* it saves what it has learnt */
#define RESTART_DELAY_FIRST (REEVE_SECOND / 20)
#define RESTART_DELAY_MOST (10 * REEVE_SECOND)
#define HEALTHY_RUN (10 * REEVE_SECOND) /* after so long, an end is no crash loop */
#define TURN (REEVE_SECOND / 20)

typedef struct {
    reeve_time due, delay;
} restart;

typedef struct {
    const reeve_config_flags *flags;
    reeve_config *config;
    reeve_claim claim;
    bool claimed;
    reeve_workspace workspace;
    reeve_nginx nginx;
    reeve_child daemon;
    restart nginx_restart, daemon_restart;
    int signals;
    bool had_terminal, stopping, reload_wanted;
} supervisor;

static void on_daemon_ready(void *output)
{
    dprintf(*(int *)output, READY_LINE "\n");
}

static int run_daemon(void *user, int output)
{
    supervisor *self = user;
    self->config->link =
        reeve_pool_format(&self->config->pool, "/proc/self/fd/%d", self->workspace.link);
    reeve_workspace_close(&self->workspace, self->workspace.link);
    reeve_child_disown(&self->nginx.master);
    close(self->signals);
    reeve_error error;
    reeve_daemon_options options = {.config = self->config,
                                    .claim = &self->claim,
                                    .on_ready = on_daemon_ready,
                                    .user = &output,
                                    .runs_nginx = true};
    if (!reeve_daemon_run(&options, &error)) {
        dprintf(output, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static bool start_daemon(supervisor *self, reeve_error *error)
{
    return reeve_child_start(&self->daemon, run_daemon, self, false, error);
}

static void read_signals(supervisor *self)
{
    struct signalfd_siginfo info;
    while (read(self->signals, &info, sizeof info) == sizeof info) {
        bool terminal_closed = self->had_terminal && !isatty(STDERR_FILENO);
        self->reload_wanted |= info.ssi_signo == SIGHUP;
        self->stopping |=
            info.ssi_signo != SIGCHLD && (info.ssi_signo != SIGHUP || terminal_closed);
    }
}

/* The first model must be in place before nginx takes a request, however long that takes. */
static bool await_daemon(supervisor *self, reeve_error *error)
{
    while (!reeve_child_read_line(&self->daemon, reeve_clock_steady() + TURN, error)) {
        read_signals(self);
        if (self->stopping) {
            return true;
        }
        if (self->daemon.output < 0) {
            return REEVE_FAIL(error, "the daemon died while starting; try an empty --state folder");
        }
    }
    return strcmp(error->text, READY_LINE) == 0;
}

static bool watch_signals(supervisor *self, reeve_error *error)
{
    const int watched[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < REEVE_COUNT(watched); i++) {
        sigaddset(&set, watched[i]);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    self->had_terminal = isatty(STDERR_FILENO);
    self->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return self->signals >= 0 || REEVE_FAIL(error, "cannot watch signals: %s", strerror(errno));
}

static bool start(supervisor *self, reeve_error *error)
{
    const reeve_config *config = self->config;
    reeve_workspace *workspace = &self->workspace;
    if (!reeve_nginx_find(&self->nginx, config, workspace, error)) {
        return false;
    }
    self->config->link_group = NULL;
    self->claimed = reeve_claim_take(config, &self->claim, error);
    if (!self->claimed || !reeve_workspace_choose_workers(workspace, &self->claim.account, error) ||
        !reeve_workspace_furnish(workspace, config->state, &self->claim.account, error) ||
        !reeve_workspace_admit_roots(workspace, config, false, error) ||
        !start_daemon(self, error) || !await_daemon(self, error)) {
        return false;
    }
    /* The ports open last, so that whoever waits for one finds everything else ready. */
    return self->stopping || (reeve_workspace_listen(workspace, config, false, error) &&
                              reeve_nginx_configure(&self->nginx, config, error) &&
                              reeve_nginx_start(&self->nginx, error));
}

static bool reload(supervisor *self, reeve_error *error)
{
    reeve_config *fresh = reeve_config_load(self->flags, error);
    const char *fixed = fresh ? reeve_config_needs_restart(self->config, fresh) : NULL;
    if (fixed) {
        reeve_error_set(error, "`%s` changes only at a restart", fixed);
    }
    if (!fresh || fixed || !reeve_components_check(fresh, error) ||
        !reeve_workspace_admit_roots(&self->workspace, fresh, true, error) ||
        !reeve_nginx_test(&self->nginx, fresh, error) ||
        !reeve_nginx_configure(&self->nginx, fresh, error)) {
        reeve_config_free(fresh);
        return REEVE_FAIL(error, "the old config stays in force: %s", error->text);
    }
    reeve_config_free(self->config);
    self->config = fresh;
    reeve_child_signal(&self->nginx.master, SIGHUP);
    /* A new daemon gets the very config that nginx got, even from a file that only root can read.
     */
    reeve_child_stop(&self->daemon, SIGTERM, DAEMON_STOP_PATIENCE);
    return start_daemon(self, error) && await_daemon(self, error);
}

static void postpone(restart *plan, reeve_time started)
{
    reeve_time now = reeve_clock_steady();
    reeve_time longer = REEVE_MIN(2 * plan->delay, RESTART_DELAY_MOST);
    plan->delay = now - started < HEALTHY_RUN && longer > 0 ? longer : RESTART_DELAY_FIRST;
    plan->due = now + plan->delay;
}

/* Notices a child's end, and says whether to start it again now. */
static bool is_due(reeve_child *child, const char *name, restart *plan)
{
    int status = 0;
    if (child->pid != 0 && reeve_child_await(child, 0, &status)) {
        reeve_log("%s ended with %s %d; starting it again", name,
                  WIFSIGNALED(status) ? "signal" : "status",
                  WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
        postpone(plan, child->started);
    }
    return child->pid == 0 && reeve_clock_steady() >= plan->due;
}

static void revive(supervisor *self)
{
    reeve_error error;
    if (is_due(&self->daemon, "the daemon", &self->daemon_restart) && !start_daemon(self, &error)) {
        reeve_log("%s", error.text);
        postpone(&self->daemon_restart, reeve_clock_steady());
    }
    if (is_due(&self->nginx.master, "nginx", &self->nginx_restart) &&
        !reeve_nginx_start(&self->nginx, &error)) {
        reeve_log("%s", error.text);
        postpone(&self->nginx_restart, reeve_clock_steady());
    }
    /* Orphans come to a subreaper, as they do to the first process of a container. */
    siginfo_t ended = {0};
    while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0 &&
           ended.si_pid != self->daemon.pid && ended.si_pid != self->nginx.master.pid) {
        waitpid(ended.si_pid, NULL, 0);
    }
}

static void take_turn(supervisor *self)
{
    reeve_error error;
    if (self->reload_wanted) {
        self->reload_wanted = false;
        if (reload(self, &error)) {
            reeve_log("the config has been reloaded");
        } else {
            reeve_log("%s", error.text);
        }
    }
    reeve_nginx_relay_log(&self->nginx);
    while (reeve_child_read_line(&self->daemon, 0, &error)) {
        if (strcmp(error.text, READY_LINE) != 0) {
            reeve_log("%s", error.text);
        }
    }
    revive(self);
}

static void supervise(supervisor *self)
{
    for (take_turn(self); !self->stopping;) {
        struct pollfd inputs[] = {{.fd = self->signals, .events = POLLIN},
                                  {.fd = self->nginx.master.output, .events = POLLIN},
                                  {.fd = self->daemon.output, .events = POLLIN}};
        bool idle = self->daemon.pid != 0 && self->nginx.master.pid != 0 && !self->reload_wanted;
        poll(inputs, REEVE_COUNT(inputs), idle ? -1 : (int)TURN);
        read_signals(self);
        if (!self->stopping) {
            take_turn(self);
        }
    }
}

bool reeve_serve_run(const reeve_config_flags *flags, reeve_error *error)
{
    supervisor self = {.flags = flags,
                       .config = reeve_config_load(flags, error),
                       .nginx.master = REEVE_CHILD_NONE,
                       .daemon = REEVE_CHILD_NONE};
    bool started = self.config && watch_signals(&self, error) && start(&self, error);
    if (started && !self.stopping) {
        reeve_greeting_print(self.config, &self.workspace, &self.claim);
        supervise(&self);
    }
    /* nginx goes first, so that the daemon still hears its last evidence. */
    reeve_nginx_stop(&self.nginx);
    reeve_workspace_close(&self.workspace, -1);
    reeve_child_stop(&self.daemon, SIGTERM, DAEMON_STOP_PATIENCE);
    if (self.claimed) {
        reeve_claim_release(&self.claim);
    }
    reeve_config_free(self.config);
    return started;
}

#include "serve/serve.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "config/restart.h"
#include "daemon/trouble.h"
#include "patrol/component.h"
#include "serve/greeting.h"
#include "serve/supervisor.h"
#include "system/clock.h"

#define TURN (REEVE_SECOND / 20)

static void read_signals(reeve_supervisor *self)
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
static bool await_daemon(reeve_supervisor *self, reeve_error *error)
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
    if (strcmp(error->text, REEVE_ALIVE_LINE) != 0) {
        return false;
    }
    reeve_supervisor_hear_daemon(self);
    return true;
}

static bool watch_signals(reeve_supervisor *self, reeve_error *error)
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

static bool start(reeve_supervisor *self, reeve_error *error)
{
    const reeve_config *config = self->config;
    reeve_workspace *workspace = &self->workspace;
    if (!reeve_nginx_find(&self->nginx, config, workspace, error)) {
        return false;
    }
    self->claimed = reeve_claim_take(config, &self->claim, error);
    if (!self->claimed || !reeve_workspace_choose_workers(workspace, &self->claim.account, error) ||
        !reeve_workspace_furnish(workspace, config->state, &self->claim.account, error) ||
        !reeve_workspace_admit_roots(workspace, config, false, error) ||
        !reeve_supervisor_start_daemon(self, error) || !await_daemon(self, error)) {
        return false;
    }
    /* The ports open last, so that whoever waits for one finds everything else ready. */
    return self->stopping || (reeve_workspace_listen(workspace, config, false, error) &&
                              reeve_nginx_configure(&self->nginx, config, error) &&
                              reeve_nginx_start(&self->nginx, error));
}

static bool reload(reeve_supervisor *self, reeve_error *error)
{
    reeve_config *fresh = reeve_config_load(self->flags, error);
    const char *fixed = fresh ? reeve_restart_for_serve(self->config, fresh) : NULL;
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
    reeve_nginx_reload(&self->nginx);
    /* A new daemon gets the config that nginx got, even from a file that only root can read. */
    reeve_child_stop(&self->daemon, SIGTERM, REEVE_DAEMON_STOP_PATIENCE);
    return reeve_supervisor_start_daemon(self, error) && await_daemon(self, error);
}

static void take_turn(reeve_supervisor *self)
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
    reeve_supervisor_tend(self);
}

static void supervise(reeve_supervisor *self)
{
    for (take_turn(self); !self->stopping;) {
        struct pollfd inputs[] = {{.fd = self->signals, .events = POLLIN},
                                  {.fd = self->nginx.master.output, .events = POLLIN},
                                  {.fd = self->daemon.output, .events = POLLIN}};
        bool idle = self->daemon.pid != 0 && self->nginx.master.pid != 0 && !self->reload_wanted;
        poll(inputs, REEVE_COUNT(inputs), (int)(idle ? REEVE_SECOND : TURN));
        read_signals(self);
        if (!self->stopping) {
            take_turn(self);
        }
    }
}

bool reeve_serve_run(const reeve_config_flags *flags, reeve_error *error)
{
    reeve_supervisor self = {.flags = flags,
                             .config = reeve_config_load(flags, error),
                             .nginx = REEVE_NGINX_NONE,
                             .daemon = REEVE_CHILD_NONE};
    bool started = self.config && watch_signals(&self, error) && start(&self, error);
    if (started && !self.stopping) {
        reeve_greeting_print(self.config, &self.workspace, &self.claim);
        supervise(&self);
    }
    /* nginx goes first, so that the daemon still hears its last evidence. */
    reeve_nginx_stop(&self.nginx);
    reeve_workspace_close(&self.workspace, -1);
    reeve_child_stop(&self.daemon, SIGTERM, REEVE_DAEMON_STOP_PATIENCE);
    reeve_rescue_let_go(&self.rescue);
    if (self.claimed) {
        reeve_claim_release(&self.claim);
    }
    reeve_config_free(self.config);
    return started;
}

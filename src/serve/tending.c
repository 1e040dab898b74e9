/* Keeps the daemon, nginx and the state folder in working order. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/trouble.h"
#include "serve/supervisor.h"
#include "system/clock.h"
#include "system/file.h"

#define RESTART_DELAY_FIRST (REEVE_SECOND / 20)
#define RESTART_DELAY_MOST (10 * REEVE_SECOND)
#define HEALTHY_RUN (10 * REEVE_SECOND) /* after so long, an end is no crash loop */

/* Looks are a second apart. They are counted, so that a machine which was paused is not blamed. */
enum {
    LOOKS_AT_SILENCE = 30,
    LOOKS_AT_DAMAGE = 2 /* lets the removal finish */
};

static void say_alive(void *output)
{
    dprintf(*(int *)output, REEVE_ALIVE_LINE "\n");
}

static int run_daemon(void *user, int output)
{
    reeve_supervisor *self = user;
    self->config->link =
        reeve_pool_format(&self->config->pool, "/proc/self/fd/%d", self->workspace.link);
    reeve_workspace_close(&self->workspace, self->workspace.link);
    reeve_child_disown(&self->nginx.master);
    reeve_child_disown(&self->nginx.predecessor);
    reeve_rescue_let_go(&self->rescue);
    close(self->signals);
    reeve_error error;
    reeve_daemon_options options = {.config = self->config,
                                    .claim = &self->claim,
                                    .on_ready = say_alive,
                                    .on_beat = say_alive,
                                    .user = &output,
                                    .cause = self->cause,
                                    .runs_nginx = true};
    if (!reeve_daemon_run(&options, &error)) {
        dprintf(output, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static bool state_is_damaged(const reeve_supervisor *self)
{
    return reeve_rescue_is_needed(&self->rescue, &self->claim) ||
           reeve_workspace_has_lost_folders(&self->workspace);
}

static bool mend_state(reeve_supervisor *self, reeve_error *error)
{
    const char *state = self->config->state;
    self->nginx_has_old_folders |= reeve_workspace_has_lost_folders(&self->workspace);
    self->cause =
        self->nginx_has_old_folders ? REEVE_START_WITH_NEW_NGINX : REEVE_START_AFTER_REMOVAL;
    return reeve_rescue_put_back(&self->rescue, &self->claim, state, error) &&
           reeve_workspace_furnish(&self->workspace, state, &self->claim.account, error);
}

bool reeve_supervisor_start_daemon(reeve_supervisor *self, reeve_error *error)
{
    self->daemon_is_ready = false;
    self->silent_looks = self->damaged_looks = 0;
    return (!state_is_damaged(self) || mend_state(self, error)) &&
           reeve_child_start(&self->daemon, run_daemon, self, false, error);
}

static void postpone(reeve_restart *plan, reeve_time started)
{
    reeve_time now = reeve_clock_steady();
    reeve_time longer = REEVE_MIN(2 * plan->delay, RESTART_DELAY_MOST);
    plan->delay = now - started < HEALTHY_RUN && longer > 0 ? longer : RESTART_DELAY_FIRST;
    plan->due = now + plan->delay;
}

/* Notices a child's end, and says whether to start it again now. */
static bool is_due(reeve_child *child, const char *name, reeve_restart *plan)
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

static void revive(reeve_supervisor *self)
{
    reeve_error error;
    if (is_due(&self->daemon, "the daemon", &self->daemon_restart) &&
        !reeve_supervisor_start_daemon(self, &error)) {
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

void reeve_supervisor_hear_daemon(reeve_supervisor *self)
{
    if (!self->daemon_is_ready) {
        self->cause = REEVE_START_USUAL;
        reeve_rescue_hold(&self->rescue, &self->claim);
    }
    self->daemon_is_ready = true;
    self->silent_looks = 0;
}

static void listen_to_daemon(reeve_supervisor *self)
{
    reeve_error line;
    while (reeve_child_read_line(&self->daemon, 0, &line)) {
        if (strcmp(line.text, REEVE_ALIVE_LINE) == 0) {
            reeve_supervisor_hear_daemon(self);
        } else {
            reeve_log("%s", line.text);
        }
    }
}

/* Until the folder can be made, the daemon is of more use running, and says what is wrong. */
static void stop_daemon_for_mending(reeve_supervisor *self)
{
    reeve_error error;
    int folder = reeve_folder_open(self->config->state, "state folder", &self->claim.account,
                                   REEVE_STATE_FOLDER_MODE, &error);
    if (folder >= 0) {
        close(folder);
        reeve_child_stop(&self->daemon, SIGTERM, REEVE_DAEMON_STOP_PATIENCE);
    }
}

static void look_around(reeve_supervisor *self)
{
    reeve_error error;
    reeve_rescue_hold(&self->rescue, &self->claim);
    self->damaged_looks = state_is_damaged(self) ? self->damaged_looks + 1 : 0;
    if (self->damaged_looks >= LOOKS_AT_DAMAGE) {
        stop_daemon_for_mending(self);
    } else if (self->nginx_has_old_folders && self->daemon_is_ready) {
        self->nginx_has_old_folders = !reeve_nginx_replace(&self->nginx, &error);
        if (self->nginx_has_old_folders) {
            reeve_log("%s", error.text);
        }
    }
    if (self->daemon.pid != 0 && self->daemon_is_ready &&
        ++self->silent_looks == LOOKS_AT_SILENCE) {
        reeve_log("the daemon has been silent for %d s; ending it", LOOKS_AT_SILENCE);
        self->cause = REEVE_START_AFTER_HANG;
        reeve_child_signal(&self->daemon, SIGKILL);
    }
}

void reeve_supervisor_tend(reeve_supervisor *self)
{
    listen_to_daemon(self);
    if (reeve_clock_steady() >= self->next_look) {
        look_around(self);
        self->next_look = reeve_clock_steady() + REEVE_SECOND;
    }
    revive(self);
}

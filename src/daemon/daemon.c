#include "daemon/daemon.h"

#include <signal.h>
#include <stdlib.h>

#include "daemon/parts.h"
#include "daemon/watchdog.h"
#include "store/state.h"
#include "system/clock.h"
#include "system/memory.h"

/* Enough for a command's transaction. The whole loop waits with a write that cannot be put off. */
#define LOCK_PATIENCE (REEVE_SECOND / 2)

static void tick(reeve_daemon *daemon)
{
    reeve_daemon_learn(daemon);
    reeve_notifier_tick(daemon->notifier, reeve_clock_steady());
}

static void beat(reeve_daemon *daemon)
{
    if (daemon->options->on_beat) {
        daemon->options->on_beat(daemon->options->user);
    } else {
        reeve_watchdog_beat();
    }
}

static void look_around(reeve_daemon *daemon)
{
    reeve_daemon_mend_files(daemon);
    reeve_troubles_drop_old_events(&daemon->troubles);
    reeve_daemon_follow_orders(daemon);
    reeve_bulletin_update(&daemon->bulletin, daemon->alarms, reeve_daemon_list_alarms(daemon),
                          reeve_fleet_speaks(daemon->fleet) ? daemon->notifier : NULL,
                          reeve_clock_steady());
    reeve_admin_tick(daemon->admin);
}

static void age_warnings(reeve_daemon *daemon)
{
    daemon->lately.older = daemon->lately.newer;
    daemon->lately.newer = daemon->totals;
}

static void stop(reeve_daemon *daemon)
{
    event_base_loopbreak(daemon->events);
}

/*
 * Only a new daemon has root, which a new runner needs. With nobody to start one, the filter's work
 * matters more.
 */
static void watch_runner(reeve_daemon *daemon)
{
    if (daemon->needs_new_runner) {
        stop(daemon);
    }
    /* Stopping one turn later gives the notification time to go out. */
    daemon->needs_new_runner = reeve_patrol_has_lost_runner(daemon->patrol) &&
                               (daemon->options->on_beat || reeve_watchdog_is_set());
}

/* Everything that the daemon does unasked: on a signal, or else at an interval. */
static const struct job {
    void (*run)(reeve_daemon *daemon);
    int signal;
    reeve_time interval;
} jobs[] = {
    {tick, .interval = REEVE_SECOND / 4},
    {look_around, .interval = REEVE_SECOND},
    {beat, .interval = REEVE_SECOND},
    {reeve_daemon_keep, .interval = REEVE_SECOND / 2},
    {watch_runner, .interval = 2 * REEVE_SECOND},
    {age_warnings, .interval = 5 * REEVE_MINUTE},
    {reeve_daemon_expire, .interval = 10 * REEVE_MINUTE},
    {reeve_daemon_reload, .signal = SIGHUP},
    {stop, .signal = SIGINT},
    {stop, .signal = SIGTERM},
};

typedef struct {
    const struct job *job;
    reeve_daemon *daemon;
    struct event *event;
} scheduled_job;

static void on_job_due(evutil_socket_t number, short what, void *user)
{
    (void)number, (void)what;
    const scheduled_job *scheduled = user;
    scheduled->job->run(scheduled->daemon);
}

static void schedule(scheduled_job *scheduled, const struct job *job, reeve_daemon *daemon)
{
    *scheduled = (scheduled_job){.job = job, .daemon = daemon};
    if (job->signal) {
        scheduled->event = evsignal_new(daemon->events, job->signal, on_job_due, scheduled);
        event_add(scheduled->event, NULL);
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, job->signal);
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
    } else {
        scheduled->event = event_new(daemon->events, -1, EV_PERSIST, on_job_due, scheduled);
        event_add(scheduled->event, &(struct timeval){job->interval / REEVE_SECOND,
                                                      job->interval % REEVE_SECOND * 1000});
    }
}

static reeve_db *current_store(void *user)
{
    reeve_daemon *daemon = user;
    reeve_daemon_store_outcomes(daemon);
    return daemon->home.db;
}

static json_t *current_status(void *daemon, const char *site)
{
    reeve_daemon_follow_orders(daemon);
    return reeve_daemon_status(daemon, site);
}

static json_t *answer_command(void *daemon)
{
    reeve_daemon_store_outcomes(daemon);
    return current_status(daemon, "");
}

/* Root opens these, since the folders above them may be closed to the daemon's user. */
static bool open_files(reeve_daemon *daemon, reeve_error *error)
{
    const reeve_claim *claim = daemon->options->claim;
    daemon->home = (reeve_home){.path = daemon->config->state,
                                .claim = claim,
                                .events = daemon->events,
                                .answer = answer_command,
                                .user = daemon,
                                .ledger = reeve_patrol_ledger(daemon->patrol)};
    daemon->link = (reeve_link){.path = daemon->config->link,
                                .owner = claim->account,
                                .events = daemon->events,
                                .take = reeve_daemon_take_batch,
                                .take_echoes = reeve_daemon_take_echoes,
                                .user = daemon,
                                .folder = -1,
                                .socket = -1};
    if (!reeve_home_open(&daemon->home, error)) {
        return false;
    }
    daemon->link.inner = reeve_state_link_name(daemon->home.db);
    if (!reeve_link_open(&daemon->link, error)) {
        return false;
    }
    reeve_state_set_link(daemon->home.db, daemon->link.name, &daemon->link.inner);
    return reeve_daemon_open_decision_log(daemon, error);
}

static bool start(reeve_daemon *daemon, reeve_error *error)
{
    const reeve_claim *claim = daemon->options->claim;
    daemon->patrol = reeve_patrol_open(daemon->options, error);
    if (!daemon->patrol || !open_files(daemon, error) ||
        !reeve_account_become(&claim->account, error)) {
        return false;
    }
    daemon->crawlers = reeve_crawlers_new(daemon->events, &daemon->totals, &daemon->troubles);
    daemon->notifier = reeve_notifier_new(daemon->home.db, &daemon->troubles);
    reeve_daemon_adopt_config(daemon, daemon->config);
    reeve_daemon_expire(daemon);
    if (!reeve_daemon_start_learning(daemon, error)) {
        return false;
    }
    reeve_daemon_publish(daemon);
    if (daemon->options->runs_nginx) {
        daemon->swarm = reeve_swarm_new(daemon->events, daemon->config);
    }
    daemon->admin =
        reeve_admin_new(&(reeve_admin_options){.events = daemon->events,
                                               .listener = claim->admin,
                                               .token = claim->admin_token,
                                               .ledger = reeve_patrol_ledger(daemon->patrol),
                                               .swarm = daemon->swarm,
                                               .status = current_status,
                                               .store = current_store,
                                               .user = daemon});
    reeve_patrol_attach(daemon->patrol,
                        &(reeve_patrol_host){daemon->events, daemon->notifier, daemon->trainer,
                                             current_store, daemon});
    reeve_db_set_patience(daemon->home.db, LOCK_PATIENCE);
    reeve_db_set_patience(daemon->home.ledger, LOCK_PATIENCE);
    reeve_daemon_tell_of_start(daemon);
    look_around(daemon);
    return true;
}

static void release(reeve_daemon *daemon)
{
    reeve_fleet_close(daemon->fleet);
    reeve_patrol_close(daemon->patrol);
    reeve_admin_free(daemon->admin);
    reeve_swarm_free(daemon->swarm);
    reeve_bulletin_free(&daemon->bulletin);
    reeve_crawlers_free(daemon->crawlers);
    reeve_link_close(&daemon->link);
    reeve_notifier_free(daemon->notifier);
    reeve_home_close(&daemon->home);
    reeve_decision_log_close(&daemon->decision_log);
    reeve_snapshot_clear(&daemon->snapshot);
    reeve_merged_rules_free(&daemon->merged);
    reeve_config_free(daemon->reloaded);
    free(daemon->trainer_memory);
}

static bool run(reeve_daemon *daemon, reeve_error *error)
{
    daemon->config = daemon->options->config;
    daemon->home.folder = daemon->link.folder = daemon->link.socket = -1;
    daemon->decision_log = REEVE_DECISION_LOG_NONE;
    daemon->started = reeve_clock_now();
    daemon->started_steady = reeve_clock_steady();
    daemon->clock_offset = reeve_clock_offset();
    bool started = start(daemon, error);
    if (started) {
        if (daemon->options->on_ready) {
            daemon->options->on_ready(daemon->options->user);
        }
        event_base_dispatch(daemon->events);
        daemon->save_due = 0;
        reeve_daemon_keep(daemon);
    }
    release(daemon);
    return started && (!daemon->needs_new_runner ||
                       REEVE_FAIL(error, "the daemon ends, to be started again with a new runner "
                                         "for the patrol"));
}

bool reeve_daemon_run(const reeve_daemon_options *options, reeve_error *error)
{
    struct event_base *events = event_base_new();
    if (!events) {
        return REEVE_FAIL(error, "cannot start an event loop; raise the limit on open files");
    }
    /* A closed pipe or a limit on file size is then an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    reeve_daemon *daemon = reeve_allocate(sizeof *daemon);
    daemon->options = options;
    daemon->events = events;
    scheduled_job scheduled[REEVE_COUNT(jobs)];
    for (size_t i = 0; i < REEVE_COUNT(jobs); i++) {
        schedule(&scheduled[i], &jobs[i], daemon);
    }
    bool succeeded = run(daemon, error);
    for (size_t i = 0; i < REEVE_COUNT(jobs); i++) {
        event_free(scheduled[i].event);
    }
    event_base_free(events);
    free(daemon);
    return succeeded;
}

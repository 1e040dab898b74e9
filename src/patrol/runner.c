#include "patrol/runner.h"

#include <errno.h>
#include <event2/buffer.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patrol/baselines.h"
#include "patrol/crew.h"
#include "patrol/description.h"
#include "patrol/spare.h"
#include "system/memory.h"

#define PROCESS_NAME "portreeve-run"

enum {
    LINK = STDERR_FILENO + 1,
    UNREAD_MAX = 64 * 1024 /* bytes of one line from the daemon */
};

typedef struct {
    const reeve_daemon_options *options;
    const reeve_config *config;
    reeve_config *reloaded;
    reeve_pool pool;
    reeve_components components;
    int baselines;
    reeve_crew crew;
    struct evbuffer *orders;
    pid_t spare;       /* not above 0 while there is none */
    bool is_replacing; /* and the daemon has yet to answer, so tasks are the earlier runner's */
} runner;

static reeve_job job_for(const runner *r, const reeve_component *component)
{
    return (reeve_job){r->config, &r->components, component, r->baselines, {0}};
}

/* On failure the earlier components stay. */
static bool adopt(runner *r, const reeve_config *config)
{
    reeve_error error;
    reeve_pool pool = {0};
    reeve_components components;
    bool listed = reeve_components_list(config, &pool, &components, &error);
    if (listed && components.count > 0 && r->baselines < 0) {
        r->baselines = reeve_baselines_open(r->options->config->state, &error);
        listed = r->baselines >= 0;
    }
    if (!listed) {
        reeve_pool_free(&pool);
        reeve_crew_answer_error(&r->crew, NULL, error.text);
        return false;
    }
    reeve_spare_dismiss(&r->spare);
    reeve_pool_free(&r->pool);
    r->pool = pool;
    r->config = config;
    r->components = components;
    reeve_job all = job_for(r, NULL);
    reeve_crew_answer(&r->crew, reeve_description_make(&all, r->options->claim->account.user));
    return true;
}

static void reload(runner *r)
{
    reeve_error error;
    reeve_config *config = r->options->reload(r->options->user, &error);
    if (!config) {
        reeve_crew_answer_error(&r->crew, NULL, error.text);
    } else if (adopt(r, config)) {
        reeve_config_free(r->reloaded);
        r->reloaded = config;
    } else {
        reeve_config_free(config);
    }
}

/* The state folder may have been removed and made again. */
static bool mend_baselines(runner *r, reeve_error *error)
{
    struct stat status;
    if (fstat(r->baselines, &status) == 0 && status.st_nlink > 0) {
        return true;
    }
    int folder = reeve_baselines_open(r->options->config->state, error);
    if (folder >= 0) {
        close(r->baselines);
        r->baselines = folder;
    }
    return folder >= 0;
}

static void take_order(runner *r, reeve_task task, const char *name)
{
    reeve_error error;
    const reeve_component *component = reeve_components_find(&r->components, name);
    if (!component || reeve_crew_is_busy(&r->crew, name)) {
        reeve_crew_answer_error(&r->crew, name,
                                component ? "it is busy" : "it is no longer in the config");
    } else if (!mend_baselines(r, &error)) {
        reeve_crew_answer_error(&r->crew, name, error.text);
    } else {
        reeve_crew_start(&r->crew, job_for(r, component), task);
    }
}

static void obey(runner *r, char *line)
{
    const char *verb = strsep(&line, " ");
    if (strcmp(verb, REEVE_RUNNER_RELOAD) == 0 && r->options->reload) {
        reload(r);
    }
    /* Under `serve` that is the supervisor's job. */
    if (strcmp(verb, REEVE_RUNNER_FOLDERS) == 0 && !r->options->runs_nginx) {
        reeve_claim_make_folders(r->options->claim, r->options->config);
    }
    if (strcmp(verb, REEVE_RUNNER_RESUME) == 0 && line && strtol(line, NULL, 10) == getpid()) {
        r->is_replacing = false;
    }
    for (reeve_task task = 0; line && !r->is_replacing && task < REEVE_TASKS; task++) {
        if (strcmp(verb, reeve_task_names[task]) == 0) {
            take_order(r, task, line);
        }
    }
}

static bool read_orders(runner *r)
{
    if (evbuffer_read(r->orders, LINK, -1) <= 0) {
        return false;
    }
    for (char *line; (line = evbuffer_readln(r->orders, NULL, EVBUFFER_EOL_LF)); free(line)) {
        obey(r, line);
    }
    return evbuffer_get_length(r->orders) <= UNREAD_MAX;
}

/* In the spare. The runner may have died in the middle of a line, of either direction. */
static void take_over(runner *r)
{
    prctl(PR_SET_NAME, PROCESS_NAME);
    reeve_crew_forget(&r->crew);
    evbuffer_drain(r->orders, evbuffer_get_length(r->orders));
    r->is_replacing = true;
    fputc('\n', r->crew.answers);
    reeve_crew_answer(&r->crew, json_pack("{si}", "successor", getpid()));
}

/* When it returns, each job gets SIGTERM as its parent-death signal. */
static void serve(runner *r, int signals)
{
    struct pollfd polled[] = {{LINK, POLLIN, 0}, {signals, POLLIN, 0}};
    for (bool going = true; going;) {
        while (r->spare <= 0 && (r->spare = reeve_spare_fork()) == 0) {
            take_over(r);
        }
        if (poll(polled, REEVE_COUNT(polled), -1) <= 0) {
            continue;
        }
        struct signalfd_siginfo info;
        if (polled[1].revents && read(signals, &info, sizeof info) > 0) {
            reeve_crew_reap(&r->crew);
            if (r->spare > 0 && waitpid(r->spare, NULL, WNOHANG) != 0) {
                r->spare = 0;
            }
        }
        going = !polled[0].revents || read_orders(r);
    }
    reeve_spare_dismiss(&r->spare);
}

static _Noreturn void run(const reeve_daemon_options *options, int link)
{
    /* Signals for the whole group are the daemon's business. Jobs inherit the mask. */
    sigset_t blocked;
    sigset_t watched;
    sigfillset(&blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    prctl(PR_SET_NAME, PROCESS_NAME);
    /* Jansson would leave out what it has no memory for, and that would pass for a finding. */
    json_set_alloc_funcs(reeve_allocate, free);
    dup2(link, LINK);
    closefrom(LINK + 1);
    runner r = {.options = options,
                .baselines = -1,
                .crew.answers = fdopen(LINK, "w"),
                .orders = evbuffer_new()};
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (r.crew.answers && r.orders && signals >= 0 && adopt(&r, options->config)) {
        serve(&r, signals);
    }
    _exit(EXIT_SUCCESS);
}

int reeve_runner_start(const reeve_daemon_options *options, pid_t *pid, reeve_error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        reeve_error_set(error, "cannot open a socket to the patrol's runner: %s", strerror(errno));
        return -1;
    }
    *pid = fork();
    if (*pid == 0) {
        close(pair[0]);
        run(options, pair[1]);
    }
    if (*pid < 0) {
        reeve_error_set(error, "cannot start the patrol's runner: %s", strerror(errno));
        close(pair[0]);
    }
    close(pair[1]);
    return *pid < 0 ? -1 : pair[0];
}

#include "patrol/runner.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patrol/baselines.h"
#include "patrol/description.h"
#include "patrol/spare.h"
#include "system/json.h"
#include "system/memory.h"

#define PROCESS_NAME "portreeve-run"

enum {
    LINK = STDERR_FILENO + 1,
    UNREAD_MAX = 64 * 1024 /* bytes of one line from the daemon */
};

typedef struct running_job {
    LIST_ENTRY(running_job) link;
    pid_t pid;
    int answer; /* a file in memory, so that a job never waits for the runner */
    char component[];
} running_job;

typedef struct {
    const reeve_daemon_options *options;
    const reeve_config *config;
    reeve_config *reloaded;
    reeve_pool pool;
    reeve_components components;
    int baselines;
    FILE *answers;
    LIST_HEAD(, running_job) jobs;
    struct evbuffer *orders;
    pid_t spare;       /* not above 0 while there is none */
    bool is_replacing; /* and the daemon has yet to answer, so tasks are the earlier runner's */
} runner;

static void answer(runner *r, json_t *message)
{
    json_dumpf(message, r->answers, JSON_COMPACT);
    fputc('\n', r->answers);
    fflush(r->answers);
    json_decref(message);
}

static void answer_error(runner *r, const char *component, const char *text)
{
    answer(r, json_pack("{so* so}", "component", component ? reeve_json_text(component) : NULL,
                        "error", reeve_json_text(text)));
}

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
        answer_error(r, NULL, error.text);
        return false;
    }
    reeve_spare_dismiss(&r->spare);
    reeve_pool_free(&r->pool);
    r->pool = pool;
    r->config = config;
    r->components = components;
    reeve_job all = job_for(r, NULL);
    answer(r, reeve_description_make(&all, r->options->claim->account.user));
    return true;
}

static void reload(runner *r)
{
    reeve_error error;
    reeve_config *config = r->options->reload(r->options->user, &error);
    if (!config) {
        answer_error(r, NULL, error.text);
    } else if (adopt(r, config)) {
        reeve_config_free(r->reloaded);
        r->reloaded = config;
    } else {
        reeve_config_free(config);
    }
}

static _Noreturn void do_job(runner *r, const reeve_component *component, reeve_task task, int file)
{
    close(LINK);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    reeve_job job = job_for(r, component);
    json_t *result = reeve_job_run(&job, task);
    json_object_set_new(result, "component", json_string(component->name));
    FILE *output = fdopen(file, "w");
    _exit(output && json_dumpf(result, output, JSON_COMPACT) == 0 && fputc('\n', output) != EOF &&
                  fflush(output) == 0
              ? EXIT_SUCCESS
              : EXIT_FAILURE);
}

static void start_job(runner *r, const reeve_component *component, reeve_task task)
{
    size_t size = strlen(component->name) + 1;
    running_job *job = malloc(sizeof *job + size);
    int file = job ? memfd_create("answer", MFD_CLOEXEC) : -1;
    pid_t pid = file >= 0 ? fork() : -1;
    if (pid == 0) {
        do_job(r, component, task, file);
    }
    if (pid < 0) {
        answer_error(r, component->name, strerror(errno));
        if (file >= 0) {
            close(file);
        }
        free(job);
        return;
    }
    *job = (running_job){.pid = pid, .answer = file};
    memcpy(job->component, component->name, size);
    LIST_INSERT_HEAD(&r->jobs, job, link);
}

static bool is_busy(const runner *r, const char *component)
{
    const running_job *job = LIST_FIRST(&r->jobs);
    while (job && strcmp(job->component, component) != 0) {
        job = LIST_NEXT(job, link);
    }
    return job != NULL;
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
    if (!component || is_busy(r, name)) {
        answer_error(r, name, component ? "it is busy" : "it is no longer in the config");
    } else if (!mend_baselines(r, &error)) {
        answer_error(r, name, error.text);
    } else {
        start_job(r, component, task);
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

static void forward(runner *r, int file)
{
    char bytes[BUFSIZ];
    lseek(file, 0, SEEK_SET);
    for (ssize_t count; (count = read(file, bytes, sizeof bytes)) > 0;) {
        fwrite(bytes, 1, (size_t)count, r->answers);
    }
    fflush(r->answers);
}

static void forget(running_job *job)
{
    LIST_REMOVE(job, link);
    close(job->answer);
    free(job);
}

static void reap(runner *r)
{
    if (r->spare > 0 && waitpid(r->spare, NULL, WNOHANG) != 0) {
        r->spare = 0;
    }
    for (running_job *job = LIST_FIRST(&r->jobs), *next; job; job = next) {
        next = LIST_NEXT(job, link);
        int status;
        if (waitpid(job->pid, &status, WNOHANG) != job->pid) {
            continue;
        }
        if (status == 0) {
            forward(r, job->answer);
        } else {
            answer_error(r, job->component, "the process that ran the probes crashed");
        }
        forget(job);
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
    for (running_job *job = LIST_FIRST(&r->jobs), *next; job; job = next) {
        next = LIST_NEXT(job, link);
        forget(job);
    }
    evbuffer_drain(r->orders, evbuffer_get_length(r->orders));
    r->is_replacing = true;
    fputc('\n', r->answers);
    answer(r, json_pack("{si}", "successor", getpid()));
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
            reap(r);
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
                .answers = fdopen(LINK, "w"),
                .orders = evbuffer_new()};
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (r.answers && r.orders && signals >= 0 && adopt(&r, options->config)) {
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

#include "serve/nginx.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "serve/directives.h"
#include "system/clock.h"

#define MODULE_NAME "ngx_http_portreeve_module.so"
#define SYSTEM_FOLDERS "/usr/sbin:/usr/local/sbin:/usr/local/nginx/sbin"
#define START_PATIENCE (60 * REEVE_SECOND)  /* it may wait for DNS, or load many certificates */
#define RELOAD_PATIENCE (10 * REEVE_SECOND) /* meanwhile nothing else is supervised */
#define STOP_PATIENCE (2 * REEVE_SECOND)

enum {
    LOG_LINES_A_TURN = 1024
};

typedef struct {
    const reeve_nginx *nginx;
    int config_file;
    const char *flag; /* may be NULL */
} invocation;

static int run(void *user, int output)
{
    const invocation *call = user;
    reeve_workspace *workspace = call->nginx->workspace;
    const char *sockets = "";
    for (size_t i = 0; i < workspace->listeners.count; i++) {
        sockets = reeve_pool_format(&workspace->pool, "%s%d;", sockets,
                                    workspace->listeners.items[i].socket);
    }
    for (size_t i = 0; i < workspace->inherited.count; i++) {
        fcntl(workspace->inherited.items[i], F_SETFD, 0);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    setenv("NGINX", sockets, 1); /* how nginx hands its sockets to a successor */
    const char *program = call->nginx->program;
    execl(program, program, "-e", "stderr", "-c",
          reeve_pool_format(&workspace->pool, "/proc/self/fd/%d", call->config_file), call->flag,
          (char *)NULL);
    fprintf(stderr, "%s\n", strerror(errno));
    return EXIT_FAILURE;
}

static const char *search(reeve_pool *pool, const char *folders)
{
    for (reeve_span rest = reeve_span_of(folders); rest.length > 0;) {
        reeve_span folder = reeve_span_cut(&rest, ':');
        const char *path = reeve_pool_format(pool, "%.*s/nginx", (int)folder.length, folder.data);
        if (folder.length > 0 && path[0] == '/' && access(path, X_OK) == 0) {
            return path;
        }
    }
    return NULL;
}

static bool find_module(reeve_nginx *nginx, reeve_error *error)
{
    reeve_pool *pool = &nginx->workspace->pool;
    char self[PATH_MAX];
    const char *beside = realpath("/proc/self/exe", self) ? dirname(self) : ".";
    /* Relative to the program, so that an installed tree works under any prefix. */
    const char *folders[] = {beside, reeve_pool_format(pool, "%s/" REEVE_MODULE_FOLDER, beside)};
    for (size_t i = 0; i < REEVE_COUNT(folders); i++) {
        nginx->module = reeve_pool_format(pool, "%s/" MODULE_NAME, folders[i]);
        if (access(nginx->module, R_OK) == 0) {
            return true;
        }
    }
    return REEVE_FAIL(error, MODULE_NAME " is in neither %s nor %s; run scripts/setup or reinstall",
                      folders[0], folders[1]);
}

static bool check_version(reeve_nginx *nginx, reeve_error *error)
{
    reeve_child probe = REEVE_CHILD_NONE;
    reeve_error line = {"no answer"};
    if (!reeve_child_start(&probe, run, &(invocation){nginx, -1, "-v"}, true, error)) {
        return false;
    }
    const char *slash = NULL;
    while (!slash && reeve_child_read_line(&probe, probe.started + START_PATIENCE, &line)) {
        slash = strstr(line.text, "nginx version: ") ? strchr(line.text, '/') : NULL;
    }
    reeve_child_stop(&probe, SIGKILL, STOP_PATIENCE);
    if (!slash) {
        return REEVE_FAIL(error, "%s does not run as nginx (%s); name the right one with --nginx",
                          nginx->program, line.text);
    }
    reeve_span version = {slash + 1, strspn(slash + 1, "0123456789.")};
    return reeve_span_equals(version, REEVE_SPAN(REEVE_NGINX_VERSION)) ||
           REEVE_FAIL(error,
                      "%s is version %.*s, but the module was built for nginx %s; build "
                      "Portreeve again, or name a matching nginx with --nginx",
                      nginx->program, (int)version.length, version.data, REEVE_NGINX_VERSION);
}

bool reeve_nginx_find(reeve_nginx *nginx, const reeve_config *config, reeve_workspace *workspace,
                      reeve_error *error)
{
    reeve_pool *pool = &workspace->pool;
    const char *path = getenv("PATH");
    *nginx = REEVE_NGINX_NONE;
    nginx->workspace = workspace;
    nginx->program =
        config->nginx
            ? reeve_pool_format(pool, "%s", config->nginx)
            : search(pool, reeve_pool_format(pool, "%s:" SYSTEM_FOLDERS, path ? path : ""));
    if (!nginx->program) {
        return REEVE_FAIL(error, "nginx is not installed; install it, as with `apt install nginx`, "
                                 "or name it with --nginx");
    }
    int *files[] = {&nginx->config_file, &nginx->trial_file, &nginx->pid_file};
    for (size_t i = 0; i < REEVE_COUNT(files); i++) {
        *files[i] = reeve_workspace_keep(workspace, memfd_create("nginx", MFD_CLOEXEC));
    }
    return check_version(nginx, error) && find_module(nginx, error);
}

static bool write_config(const reeve_nginx *nginx, const reeve_config *config, int file,
                         reeve_error *error)
{
    reeve_pool pool = {0};
    FILE *out = fopen(reeve_pool_format(&pool, "/proc/self/fd/%d", file), "we");
    if (out) {
        reeve_directives_write(&(reeve_directives){out, &pool, config, nginx->workspace,
                                                   nginx->module, nginx->pid_file});
    }
    bool written = (out && fclose(out) == 0) ||
                   REEVE_FAIL(error, "cannot write nginx's config: %s; check that /proc is mounted",
                              strerror(errno));
    reeve_pool_free(&pool);
    return written;
}

bool reeve_nginx_configure(reeve_nginx *nginx, const reeve_config *config, reeve_error *error)
{
    return write_config(nginx, config, nginx->config_file, error);
}

/* Runs nginx until it logs `sign` of success; if it never does, its complaint is the error. */
static bool run_until(reeve_child *child, invocation call, const char *sign, reeve_error *error)
{
    if (!reeve_child_start(child, run, &call, true, error)) {
        return false;
    }
    reeve_error line;
    reeve_error complaint = {""};
    while (reeve_child_read_line(child, child->started + START_PATIENCE, &line)) {
        if (strstr(line.text, sign)) {
            return true;
        }
        reeve_nginx_entry entry = reeve_nginx_log_parse(line.text);
        if (entry.severe && !complaint.text[0]) {
            reeve_error_set(&complaint, "%.*s", (int)entry.message.length, entry.message.data);
        }
    }
    reeve_child_stop(child, SIGKILL, STOP_PATIENCE);
    return REEVE_FAIL(error, "nginx refuses the config: %s; correct that file or setting",
                      complaint.text[0] ? complaint.text : "it gave no reason");
}

bool reeve_nginx_test(reeve_nginx *nginx, const reeve_config *config, reeve_error *error)
{
    reeve_child tester = REEVE_CHILD_NONE;
    bool passed = write_config(nginx, config, nginx->trial_file, error) &&
                  run_until(&tester, (invocation){nginx, nginx->trial_file, "-t"},
                            "test is successful", error);
    reeve_child_stop(&tester, SIGKILL, STOP_PATIENCE);
    return passed;
}

bool reeve_nginx_start(reeve_nginx *nginx, reeve_error *error)
{
    return run_until(&nginx->master, (invocation){nginx, nginx->config_file, NULL},
                     "start worker process ", error);
}

void reeve_nginx_reload(reeve_nginx *nginx)
{
    reeve_child_signal(&nginx->master, SIGHUP);
    reeve_time deadline = reeve_clock_steady() + RELOAD_PATIENCE;
    reeve_error line;
    /* The clock is read too, since a flood of errors would always have another line ready. */
    while (nginx->master.pid > 0 && reeve_clock_steady() < deadline &&
           reeve_child_read_line(&nginx->master, deadline, &line)) {
        reeve_nginx_log_relay(&nginx->log, line.text, reeve_clock_steady(), stderr);
        if (strstr(line.text, "start worker processes") || strstr(line.text, "[emerg]")) {
            return;
        }
    }
}

bool reeve_nginx_replace(reeve_nginx *nginx, reeve_error *error)
{
    reeve_child earlier = nginx->master;
    nginx->master = REEVE_CHILD_NONE;
    if (!reeve_nginx_start(nginx, error)) {
        nginx->master = earlier;
        return false;
    }
    reeve_child_signal(&earlier, SIGQUIT);
    reeve_child_disown(&nginx->predecessor);
    nginx->predecessor = earlier;
    return true;
}

void reeve_nginx_relay_log(reeve_nginx *nginx)
{
    reeve_error line;
    /* Bounded, so that a flood of errors cannot keep the supervisor from its signals. */
    for (int i = 0; i < LOG_LINES_A_TURN && reeve_child_read_line(&nginx->master, 0, &line); i++) {
        reeve_nginx_log_relay(&nginx->log, line.text, reeve_clock_steady(), stderr);
    }
}

void reeve_nginx_stop(reeve_nginx *nginx)
{
    reeve_child_stop(&nginx->master, SIGQUIT, STOP_PATIENCE);
}

/* `portreeve replay`: what the filter would have done with the requests in access logs. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "logs/replay.h"
#include "logs/summary.h"
#include "system/memory.h"

typedef struct {
    const char *path;
    FILE *file;
} output;

typedef struct {
    bool json;
    const char *format;
    output visits, report;
    reeve_option_list proxies;
    reeve_config_flags flags;
    reeve_config *config;
    reeve_network *trusted;
    reeve_pattern pattern;
    reeve_log_set *logs;
    reeve_replay_options options;
} job;

static int read_flags(job *run, int argc, char **argv, reeve_error *error)
{
    const reeve_option options[] = {
        {"json", NULL, "print the summary as JSON", .flag = &run->json},
        {"visits", "FILE", "write each visit as a line of JSON; - for the standard output",
         .text = &run->visits.path},
        {"report", "FILE", "write a self-contained HTML page", .text = &run->report.path},
        {"format", "FORMAT", "the logs' nginx log_format, if it is not recognised",
         .text = &run->format},
        {"trust-proxy", "CIDR", "believe the logged X-Forwarded-For of these peers; repeatable",
         .list = &run->proxies},
        {"site", "NAME", "take every line for this site's; _ for the default site",
         .text = &run->options.site},
        {"state", "DIR", "leave what was learnt in this state folder, for the live filter",
         .text = &run->options.state},
        {"config", "FILE", "apply this config file's sites, rules and trusted proxies",
         .text = &run->flags.file},
        {0},
    };
    const reeve_usage usage = {
        "replay LOG... [OPTION]...",
        "Runs access logs through the filter, and tells who came and what it would have done.\n"
        "Logs may be compressed and in any order; - is the standard input.",
        options, 0, INT32_MAX};
    reeve_config_flags_init(&run->flags, REEVE_FLAGS_STATE, NULL);
    return reeve_options_parse(&usage, argc, argv, error);
}

static bool gather_proxies(job *run, reeve_error *error)
{
    reeve_networks lists[2] = {0};
    if (run->config) {
        lists[0] = run->config->trusted;
        lists[1] = run->config->trusted_from_files;
    }
    size_t count = (size_t)run->proxies.count;
    run->trusted = reeve_allocate((count + lists[0].count + lists[1].count) * sizeof *run->trusted);
    for (size_t i = 0; i < count; i++) {
        if (!reeve_network_parse(reeve_span_of(run->proxies.values[i]), &run->trusted[i])) {
            return REEVE_FAIL(error, "--trust-proxy '%s' is no network; write it like 10.0.0.0/8",
                              run->proxies.values[i]);
        }
    }
    for (size_t list = 0; list < REEVE_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list].count; i++) {
            run->trusted[count++] = lists[list].items[i];
        }
    }
    run->options.trusted = run->trusted;
    run->options.trusted_count = count;
    return true;
}

static bool open_logs(job *run, char **paths, int count, reeve_error *error)
{
    if (count == 0 && isatty(STDIN_FILENO)) {
        return REEVE_FAIL(error, "no log given; try `portreeve replay /var/log/nginx/access.log*`");
    }
    if (run->format && !reeve_pattern_compile(&run->pattern, reeve_span_of(run->format), error)) {
        return false;
    }
    static char standard_input[] = "-";
    run->logs =
        reeve_log_set_open(count > 0 ? paths : (char *[]){standard_input},
                           (size_t)REEVE_MAX(count, 1), run->format ? &run->pattern : NULL, error);
    return run->logs != NULL;
}

static bool cannot_write(const output *out, reeve_error *error)
{
    return REEVE_FAIL(error, "cannot write %s: %s; check its folder and the disk", out->path,
                      strerror(errno));
}

/* `--visits access.log*` is an easy slip, and would put a log in the output's place. */
static bool is_log(const job *run, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return false;
    }
    reeve_log_set *own = reeve_log_set_open((char *[]){(char *)path}, 1,
                                            run->format ? &run->pattern : NULL, &(reeve_error){0});
    bool readable = own != NULL;
    reeve_log_set_close(own);
    return readable;
}

static bool open_output(const job *run, output *out, reeve_error *error)
{
    if (!out->path || strcmp(out->path, "-") == 0) {
        out->file = out->path ? stdout : NULL;
        return true;
    }
    if (is_log(run, out->path)) {
        return REEVE_FAIL(error, "%s is a log and would be overwritten; name another file",
                          out->path);
    }
    /* It will hold visitors' addresses, as the logs do. */
    int file = open(out->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    out->file = file >= 0 ? fdopen(file, "a") : NULL;
    return out->file || cannot_write(out, error);
}

static bool are_apart(const job *run, reeve_error *error)
{
    struct stat visits;
    struct stat report;
    return !run->visits.file || !run->report.file ||
           fstat(fileno(run->visits.file), &visits) != 0 ||
           fstat(fileno(run->report.file), &report) != 0 || visits.st_ino != report.st_ino ||
           visits.st_dev != report.st_dev ||
           REEVE_FAIL(error, "--visits and --report both go to %s; give each its own file",
                      run->report.path);
}

/* Not before there is something to write, so that a run that fails leaves the last one's report. */
static bool empty_output(const output *out, reeve_error *error)
{
    return !out->file || out->file == stdout || ftruncate(fileno(out->file), 0) == 0 ||
           errno == EINVAL || cannot_write(out, error);
}

static bool close_output(output *out, bool succeeded, reeve_error *error)
{
    if (!out->file || out->file == stdout) {
        return succeeded;
    }
    bool written = !ferror(out->file);
    written = fclose(out->file) == 0 && written;
    out->file = NULL;
    return succeeded && (written || cannot_write(out, error));
}

static bool replay(job *run, reeve_error *error)
{
    run->options.config = run->config;
    run->options.visits = run->visits.file;
    run->options.progress = isatty(STDERR_FILENO) ? stderr : NULL;
    json_t *summary = reeve_replay(run->logs, &run->options, error);
    if (!summary) {
        return false;
    }
    bool emptied = empty_output(&run->report, error);
    if (emptied && run->report.file) {
        reeve_summary_write_page(summary, run->report.file);
    }
    if (!emptied || !close_output(&run->visits, true, error) ||
        !close_output(&run->report, true, error)) {
        json_decref(summary);
        return false;
    }
    FILE *out = run->visits.file == stdout || run->report.file == stdout ? stderr : stdout;
    if (run->json) {
        json_dumpf(summary, out, JSON_INDENT(2));
        fputc('\n', out);
    } else {
        reeve_summary_print(summary, out);
        if (run->options.state) {
            fprintf(out, "\nWhat was learnt is in %s, for the live filter to start from.\n",
                    run->options.state);
        }
    }
    json_decref(summary);
    return true;
}

static bool run_replay(int argc, char **argv, reeve_error *error)
{
    job *run = reeve_allocate(sizeof *run);
    int first = read_flags(run, argc, argv, error);
    if (first >= 0 && run->flags.file) {
        run->config = reeve_config_load(&run->flags, error);
    }
    bool succeeded =
        first >= 0 && (!run->flags.file || run->config) && gather_proxies(run, error) &&
        open_logs(run, argv + first, argc - first, error) &&
        open_output(run, &run->visits, error) && open_output(run, &run->report, error) &&
        are_apart(run, error) && empty_output(&run->visits, error) && replay(run, error);
    succeeded = close_output(&run->visits, succeeded, error);
    succeeded = close_output(&run->report, succeeded, error);
    reeve_log_set_close(run->logs);
    reeve_config_free(run->config);
    free(run->trusted);
    free(run);
    return succeeded;
}

const reeve_command reeve_command_replay = {
    "replay", "Tell who came in your access logs, and what the filter would have done", run_replay};

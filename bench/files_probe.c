/*
 * Times the `files` probe against `aide --check` on one tree, in alternating rounds with a warm
 * cache. Each side loads its baseline, reads every byte and compares.
 *
 *     build/bench/files_probe TREE
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/text_file.h"
#include "patrol/baselines.h"
#include "patrol/job.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

enum {
    ROUNDS = 7
};

typedef struct {
    const char *name;
    const char *aide_hash; /* NULL for the probe */
    double cpu[ROUNDS], wall[ROUNDS];
    long long bytes;
} contender;

static reeve_pool pool;
static const char *tree;
static const char *scratch;

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "files_probe: %s\n", what);
    exit(EXIT_FAILURE);
}

static _Noreturn void run_probe(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    reeve_error error;
    reeve_config_component settings = {.files = true, .timeout = REEVE_HOUR};
    reeve_component component = {.name = "tree", .path = tree, .settings = &settings};
    static const reeve_config config;
    json_set_alloc_funcs(reeve_allocate, free); /* as the runner does */
    reeve_job job = {.config = &config,
                     .components = &(reeve_components){&component, 1},
                     .component = &component,
                     .baselines = reeve_baselines_open(scratch, &error)};
    json_t *probes = json_object_get(reeve_job_run(&job, REEVE_TASK_PROBE), "probes");
    _exit(strcmp(reeve_json_get_text(json_object_get(probes, "files"), "state"), "clean") != 0);
}

/* It checks what the probe does: type, mode, owner, link target and content. */
static _Noreturn void run_aide(const char *hash, bool is_first)
{
    const char *rules = reeve_pool_format(
        &pool,
        "database_in=file:%1$s/%2$s.db\ndatabase_out=file:%1$s/%2$s.%3$s\ndatabase_attrs=E\n"
        "report_url=file:%1$s/report\nroot_prefix=%4$s\n/ ftype+p+u+g+l+%2$s\n",
        scratch, hash, is_first ? "db" : "new", tree);
    const char *config = reeve_pool_format(&pool, "%s/aide.conf", scratch);
    FILE *file = fopen(config, "w");
    if (file && fputs(is_first ? strchr(rules, '\n') + 1 : rules, file) >= 0 && fclose(file) == 0) {
        execlp("aide", "aide", "--config", config, is_first ? "--init" : "--check", NULL);
    }
    _exit(EXIT_FAILURE);
}

/* It includes the children that have been waited for. */
static long long bytes_read(void)
{
    reeve_error error;
    reeve_span text;
    if (!reeve_text_file_read(&pool, "/proc/self/io", BUFSIZ, &text, &error)) {
        fail(error.text);
    }
    return strtoll(text.data + strlen("rchar:"), NULL, 10);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Round -1 records the baseline. The probe runs at low priority, so everything does. */
static void measure(contender *who, int round)
{
    long long before = bytes_read();
    reeve_time start = reeve_clock_steady();
    pid_t pid = fork();
    if (pid == 0) {
        setpriority(PRIO_PROCESS, 0, PRIO_MAX);
        who->aide_hash ? run_aide(who->aide_hash, round < 0) : run_probe();
    }
    int status;
    struct rusage usage;
    if (wait4(pid, &status, 0, &usage) != pid || status != 0) {
        fail(reeve_pool_format(&pool,
                               "%s failed; it must be installed, and the tree readable "
                               "and unchanging",
                               who->name));
    }
    if (round >= 0) {
        who->wall[round] = (double)(reeve_clock_steady() - start) / REEVE_SECOND;
        who->cpu[round] = seconds(usage.ru_utime) + seconds(usage.ru_stime);
        who->bytes = bytes_read() - before;
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[ROUNDS])
{
    qsort(values, ROUNDS, sizeof *values, compare_numbers);
    return values[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    char folder[] = "/tmp/reeve-bench-XXXXXX";
    tree = argc == 2 ? realpath(argv[1], NULL) : NULL;
    scratch = tree ? mkdtemp(folder) : NULL;
    if (!scratch) {
        fail("give one folder to survey, such as /usr/share");
    }
    contender contenders[] = {{.name = "files probe, SHA-256"},
                              {.name = "AIDE, SHA-256", .aide_hash = "sha256"},
                              {.name = "AIDE, SHA-512", .aide_hash = "sha512"},
                              {.name = "AIDE, MD5", .aide_hash = "md5"}};
    for (int round = -1; round < ROUNDS; round++) {
        for (size_t i = 0; i < REEVE_COUNT(contenders); i++) {
            measure(&contenders[i], round);
        }
    }
    printf("%-22s %8s %8s %8s %14s\n", "", "MB read", "CPU s", "wall s", "CPU / probe's");
    for (size_t i = 0; i < REEVE_COUNT(contenders); i++) {
        contender *who = &contenders[i];
        printf("%-22s %8.1f %8.3f %8.3f %14.2f\n", who->name, (double)who->bytes / 1e6,
               median(who->cpu), median(who->wall), median(who->cpu) / median(contenders[0].cpu));
    }
    fflush(stdout);
    execlp("rm", "rm", "-r", scratch, NULL);
    return EXIT_FAILURE;
}

/*
 * Measures a real daemon: idle, under a flood of one-request visits, with a full store, and killed
 * at random moments. It takes about two minutes.
 */
#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "admin/client.h"
#include "admin/explain.h"
#include "admin/order.h"
#include "cli/command.h"
#include "daemon/clock.h"
#include "filter/link.h"
#include "scratch_store.h"
#include "store/json.h"
#include "store/outcomes.h"
#include "store/overrides.h"
#include "store/socket.h"
#include "store/traffic.h"

enum {
    IDLE_SECONDS = 10,
    FLOOD_SECONDS = 12,
    SITES = 300,
    KILLS = 200,
    LONGEST_FLOOD_MS = 200
};

extern const reeve_command reeve_command_daemon;

static reeve_error error;
static reeve_random chance = {1};
static pid_t daemon_process;
static int evidence = -1;

static void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "daemon_load: %s\n", error.text);
        exit(EXIT_FAILURE);
    }
}

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double daemon_seconds(void)
{
    clockid_t clock;
    require(clock_getcpuclockid(daemon_process, &clock) == 0);
    return seconds_on(clock);
}

static double daemon_figure(const char *file, const char *name)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/%s", daemon_process, file);
    FILE *figures = fopen(line, "r");
    require(figures != NULL);
    while (fgets(line, sizeof line, figures) && strncmp(line, name, strlen(name)) != 0) {
    }
    fclose(figures);
    return strtod(line + strlen(name), NULL);
}

/* The store is closed meanwhile, since a SQLite connection must not cross a fork. */
static void start_daemon(void)
{
    char link[64];
    snprintf(link, sizeof link, "%s/link", scratch_state);
    reeve_db_close(scratch_db);
    fflush(stdout);
    daemon_process = fork();
    if (daemon_process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        require(freopen("/dev/null", "w", stdout) != NULL);
        char *arguments[] = {"daemon",  "--state",     scratch_state, "--link", link,
                             "--admin", "127.0.0.1:0", "--user",      "root"};
        require(reeve_command_daemon.run(REEVE_COUNT(arguments), arguments, &error));
        _exit(EXIT_SUCCESS);
    }
    json_t *status;
    while (!(status = reeve_client_status(scratch_state, &error))) {
        require(waitpid(daemon_process, NULL, WNOHANG) == 0);
        usleep(2000);
    }
    json_decref(status);
    int folder = open(link, O_PATH);
    evidence = reeve_socket_connect(folder, REEVE_LINK_SOCKET, SOCK_DGRAM);
    close(folder);
    scratch_db = reeve_state_open(scratch_state, NULL, &error);
    require(evidence >= 0 && fcntl(evidence, F_SETFL, 0) == 0 && scratch_db);
}

static void kill_daemon(void)
{
    kill(daemon_process, SIGKILL);
    waitpid(daemon_process, NULL, 0);
    close(evidence);
}

static reeve_report new_visit(reeve_time now)
{
    uint64_t visit = reeve_random_next(&chance);
    reeve_report report = {.visit = visit,
                           .time = now,
                           .context = {.address = reeve_address_from_ipv4(&visit),
                                       .shape = reeve_random_below(&chance, 16),
                                       .target = (uint32_t)(visit >> 32),
                                       .fit = REEVE_FIT_NAME,
                                       .method = "GET"},
                           .policy = visit % 2 ? REEVE_POLICY_CHECK : REEVE_POLICY_PASS};
    reeve_context *context = &report.context;
    snprintf(context->site, sizeof context->site, "site%u.example",
             reeve_random_below(&chance, SITES));
    snprintf(context->path, sizeof context->path, "/wiki/page%u", context->target);
    snprintf(context->agent, sizeof context->agent,
             "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
             "Chrome/%u.0.0.0 Safari/537.36",
             100 + reeve_random_below(&chance, 40));
    report.applied = report.policy;
    report.tally.counts[REEVE_SIGN_REQUESTS] = 1;
    report.tally.counts[visit % 2 ? REEVE_SIGN_CHECKS : REEVE_SIGN_PAGES] = 1;
    report.tally.counts[visit % 2 ? REEVE_SIGN_REFUSED : REEVE_SIGN_BEACONS_OFFERED] = 1;
    return report;
}

/* As fast as the daemon takes them. Returns how many visits it sent. */
static double flood(reeve_time duration)
{
    static reeve_batch batch = {.format = REEVE_BATCH_FORMAT,
                                .report_count = REEVE_BATCH_REPORTS_MAX};
    double sent = 0;
    for (reeve_time now = reeve_clock_now(), end = now + duration; now < end;
         now = reeve_clock_now()) {
        for (size_t i = 0; i < batch.report_count; i++) {
            batch.reports[i] = new_visit(now);
        }
        require(send(evidence, &batch, reeve_batch_size(&batch), 0) > 0);
        sent += batch.report_count;
    }
    return sent;
}

static void measure_idle(void)
{
    double before = daemon_seconds();
    double written = daemon_figure("io", "wchar:");
    sleep(IDLE_SECONDS);
    printf("idle: %.3f%% of a core, %.0f bytes written\n",
           100 * (daemon_seconds() - before) / IDLE_SECONDS,
           daemon_figure("io", "wchar:") - written);
}

static void measure_flood(void)
{
    double before = daemon_seconds();
    double written = daemon_figure("io", "wchar:");
    double sent = flood(FLOOD_SECONDS * REEVE_SECOND);
    double used = daemon_seconds() - before;
    json_t *status = reeve_client_status(scratch_state, &error);
    const json_t *counters = json_object_get(status, "counters");
    long long outcomes = reeve_json_get_integer(counters, "wanted_outcomes") +
                         reeve_json_get_integer(counters, "unsure_outcomes") +
                         reeve_json_get_integer(counters, "unwanted_outcomes");
    printf(
        "flood: %.0f outcomes a CPU second (%.0f visits a second by the clock), %.1f MB written a "
        "second, at most %.1f MB of memory\n",
        (double)outcomes / used, sent / FLOOD_SECONDS,
        (daemon_figure("io", "wchar:") - written) / FLOOD_SECONDS / 1e6,
        daemon_figure("status", "VmHWM:") / 1024);
    json_decref(status);
}

static void fill_store(void)
{
    static const reeve_settings settings;
    reeve_time now = reeve_clock_now();
    reeve_db_begin(scratch_db, REEVE_DB_QUICK);
    for (int i = 0; i < REEVE_SHELVES * REEVE_SHELF_ROWS_MAX; i++) {
        reeve_shelf shelf = i % REEVE_SHELVES;
        reeve_outcome outcome = {.report = new_visit(now)};
        outcome.report.policy =
            shelf == REEVE_SHELF_PASSED ? REEVE_POLICY_PASS : REEVE_POLICY_CHECK;
        outcome.report.tally.counts[REEVE_SIGN_WRITES] = shelf == REEVE_SHELF_WRITING;
        outcome.verdict =
            shelf == REEVE_SHELF_HELD_OFF ? REEVE_VERDICT_UNWANTED : REEVE_VERDICT_WANTED;
        reeve_outcomes_add(scratch_db, &outcome, &settings);
        reeve_traffic_add(scratch_db, now - i / 16 * REEVE_MINUTE, reeve_sign_name(i % 16), 1);
    }
    require(reeve_db_finish(scratch_db, &error));
}

#define TIME_VIEW(name, view)                                 \
    do {                                                      \
        double began = seconds_on(CLOCK_PROCESS_CPUTIME_ID);  \
        json_decref(view);                                    \
        require(reeve_db_finish(scratch_db, &error));         \
        printf("full store, %s: %.3f CPU s\n", name,          \
               seconds_on(CLOCK_PROCESS_CPUTIME_ID) - began); \
    } while (false)

static void measure_full_store(void)
{
    reeve_time now = reeve_clock_now();
    const reeve_outcome_filter search = {.text = "no such agent", .limit = 100};
    TIME_VIEW("explain", reeve_explain(scratch_db, "192.0.2.7", "", now, &error));
    TIME_VIEW("search", reeve_outcomes_json(scratch_db, &search));
    TIME_VIEW("sites", reeve_outcomes_sites(scratch_db));
    TIME_VIEW("a week's traffic", reeve_traffic_json(scratch_db, NULL, now, 7 * REEVE_DAY));
    start_daemon();
    printf("full store, start: %.3f CPU s; %.0f MB\n", daemon_seconds(),
           (double)reeve_db_integer(
               scratch_db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
               NULL) /
               1e6);
    require(reeve_db_finish(scratch_db, &error));
    kill_daemon();
}

static void measure_kills(void)
{
    for (int i = 0; i < KILLS; i++) {
        start_daemon();
        char address[REEVE_ADDRESS_TEXT_SIZE];
        snprintf(address, sizeof address, "192.0.2.%d", i);
        reeve_order order;
        require(reeve_order_parse(&(reeve_order_text){.kind = REEVE_ORDER_DENY, .subject = address},
                                  reeve_clock_now(), &order, &error));
        json_decref(reeve_order_carry_out(&order, "bench", scratch_db, &error));
        flood(reeve_random_below(&chance, LONGEST_FLOOD_MS));
        /* A command's connection makes the daemon write, so that the kill may fall into a write. */
        require(reeve_client_finds_daemon(scratch_state));
        usleep(reeve_random_below(&chance, 10000));
        kill_daemon();
    }
    bool whole = reeve_db_integer(
        scratch_db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", NULL);
    printf("%d kills: %lld overrides kept, store %s\n", KILLS,
           (long long)reeve_overrides_count(scratch_db), whole ? "whole" : "DAMAGED");
}

int main(void)
{
    require(sodium_init() >= 0 && scratch_store_open(NULL) == 0);
    start_daemon();
    measure_idle();
    measure_flood();
    kill_daemon();
    fill_store();
    measure_full_store();
    measure_kills();
    return scratch_store_remove(NULL);
}

/*
 * Load for a daemon, which bench/overhead/run.js measures:
 *   daemon_load flood LINK SECONDS   sends one-request visits as fast as the daemon takes them
 *   daemon_load fill STATE           fills the store of a stopped daemon to its bounds
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "store/outcomes.h"
#include "store/state.h"
#include "store/traffic.h"
#include "system/clock.h"
#include "system/link_folder.h"
#include "system/unix_socket.h"

enum {
    SITES = 300
};

static reeve_random chance = {1};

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

static bool flood(const char *link, reeve_time duration, reeve_error *error)
{
    static reeve_batch batch = {.format = REEVE_BATCH_FORMAT,
                                .report_count = REEVE_BATCH_REPORTS_MAX};
    reeve_link_name name = {""};
    int evidence = reeve_socket_connect(reeve_link_folder_enter(open(link, O_RDONLY), &name),
                                        REEVE_LINK_SOCKET, SOCK_DGRAM);
    bool sending = evidence >= 0 && fcntl(evidence, F_SETFL, 0) == 0;
    for (reeve_time now = reeve_clock_now(), end = now + duration; sending && now < end;
         now = reeve_clock_now()) {
        for (size_t i = 0; i < batch.report_count; i++) {
            batch.reports[i] = new_visit(now);
        }
        sending = send(evidence, &batch, reeve_batch_size(&batch), 0) > 0;
    }
    return sending || REEVE_FAIL(error, "cannot send to a daemon in %s: %s", link, strerror(errno));
}

static bool fill_store(const char *state, reeve_error *error)
{
    reeve_db *db = reeve_state_open(state, NULL, error);
    if (!db) {
        return false;
    }
    static const reeve_settings settings;
    reeve_time now = reeve_clock_now();
    reeve_db_begin(db, REEVE_DB_QUICK);
    for (int i = 0; i < REEVE_SHELVES * REEVE_SHELF_ROWS_MAX; i++) {
        reeve_shelf shelf = i % REEVE_SHELVES;
        reeve_outcome outcome = {.report = new_visit(now)};
        outcome.report.policy =
            shelf == REEVE_SHELF_PASSED ? REEVE_POLICY_PASS : REEVE_POLICY_CHECK;
        outcome.report.tally.counts[REEVE_SIGN_WRITES] = shelf == REEVE_SHELF_WRITING;
        outcome.verdict =
            shelf == REEVE_SHELF_HELD_OFF ? REEVE_VERDICT_UNWANTED : REEVE_VERDICT_WANTED;
        reeve_outcomes_add(db, &outcome, &settings);
        reeve_traffic_add(db, now - i / 16 * REEVE_MINUTE, reeve_sign_name(i % 16), 1);
    }
    bool filled = reeve_db_finish(db, error);
    reeve_db_close(db);
    return filled;
}

static bool run(int count, char **arguments, reeve_error *error)
{
    if (count == 4 && strcmp(arguments[1], "flood") == 0) {
        return flood(arguments[2], strtol(arguments[3], NULL, 10) * REEVE_SECOND, error);
    }
    if (count == 3 && strcmp(arguments[1], "fill") == 0) {
        return fill_store(arguments[2], error);
    }
    return REEVE_FAIL(error, "give \"flood LINK SECONDS\" or \"fill STATE\"");
}

int main(int count, char **arguments)
{
    reeve_error error;
    if (!run(count, arguments, &error)) {
        fprintf(stderr, "daemon_load: %s\n", error.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

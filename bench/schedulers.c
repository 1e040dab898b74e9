/* Prints each scheduler's cost on each workload and trace, against round-robin, as Markdown. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"
#include "sim/patrol_run.h"

typedef struct {
    const char *title;
    reeve_patrol_choice choice;
} column;

static const column COLUMNS[] = {
    {"default", {"default", REEVE_RUMOURS_NONE, false}},
    {"with alerts", {"default", REEVE_RUMOURS_MIXED, false}},
    {"false alerts", {"default", REEVE_RUMOURS_FALSE, false}},
    {"alerts-first", {"alerts-first", REEVE_RUMOURS_MIXED, false}},
    {"square-root", {"square-root", REEVE_RUMOURS_NONE, false}},
    {"exp3m", {"exp3m", REEVE_RUMOURS_NONE, false}},
    {"cse", {"cse", REEVE_RUMOURS_NONE, false}},
    {"cse, live", {"cse", REEVE_RUMOURS_NONE, true}},
    {"whittle", {"whittle", REEVE_RUMOURS_NONE, false}},
};
enum {
    DEFAULT_COLUMNS = 3
};

typedef struct {
    uint64_t first_seed, seeds;
    size_t columns;
} plan;

static bool measure(const plan *self, reeve_scenario scenario, reeve_patrol_choice choice,
                    double *mean, reeve_error *error)
{
    *mean = 0;
    for (uint64_t i = 0; i < self->seeds; i++) {
        scenario.seed = self->first_seed + i;
        reeve_patrol_score score;
        reeve_patrol_score base;
        if (!reeve_patrol_simulate(&scenario, choice, &score, error) ||
            !reeve_patrol_simulate(&scenario, (reeve_patrol_choice){.scheduler = "round-robin"},
                                   &base, error)) {
            return false;
        }
        *mean += score.cost / base.cost / (double)self->seeds;
    }
    return true;
}

static bool print_row(const plan *self, const char *name, reeve_scenario scenario,
                      reeve_error *error)
{
    if (!reeve_scenario_complete(&scenario, error)) {
        return false;
    }
    printf("| %s |", name);
    for (const column *each = COLUMNS; each < COLUMNS + self->columns; each++) {
        double mean = 0;
        reeve_error needs_rates;
        if (!scenario.workload->has_rates &&
            !reeve_scheduler_check_name(each->choice.scheduler, &needs_rates)) {
            printf(" |");
        } else if (measure(self, scenario, each->choice, &mean, error)) {
            printf(" %.3f |", mean);
        } else {
            return false;
        }
    }
    printf("\n");
    fflush(stdout);
    return true;
}

static bool print_workloads(const plan *self, const reeve_workload *workloads, reeve_error *error)
{
    while (workloads->name &&
           print_row(self, workloads->name, (reeve_scenario){.workload = workloads}, error)) {
        workloads++;
    }
    return !workloads->name;
}

static bool print_trace(const plan *self, const char *path, const char *components,
                        reeve_error *error)
{
    char *end = NULL;
    unsigned long count = strtoul(components, &end, 10);
    if (*end || count > REEVE_SCHEDULER_COMPONENTS_MAX) {
        return REEVE_FAIL(error, "follow %s by its number of components, not '%s'", path,
                          components);
    }
    reeve_trace trace;
    bool printed = reeve_trace_read(&trace, path, NULL, (uint32_t)count, error) &&
                   print_row(self, basename(path), (reeve_scenario){.trace = &trace}, error);
    reeve_trace_free(&trace);
    return printed;
}

static void print_header(const plan *self)
{
    printf("| Workload |");
    for (size_t i = 0; i < self->columns; i++) {
        printf(" %s |", COLUMNS[i].title);
    }
    printf("\n|---|");
    for (size_t i = 0; i < self->columns; i++) {
        printf("---|");
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    plan self = {.first_seed = 1, .seeds = 5};
    bool quick = false;
    bool traces_only = false;
    const reeve_option options[] = {
        {"seed", "N", "the first seed (default 1)", .number = &self.first_seed, 0, INT64_MAX},
        {"seeds", "N", "how many to average (default 5)", .number = &self.seeds, 1, 1000},
        {"quick", NULL, "the default scheduler only", .flag = &quick},
        {"traces-only", NULL, "leave out the workloads", .flag = &traces_only},
        {0}};
    const reeve_usage usage = {"bench/schedulers [OPTION]... [TRACE COMPONENTS]...",
                               "Compares the patrol's schedulers with round-robin.", options, 0,
                               argc};
    reeve_error error;
    int operand = reeve_options_parse(&usage, argc, argv, &error);
    self.columns = quick ? DEFAULT_COLUMNS : REEVE_COUNT(COLUMNS);
    bool done = operand >= 0;
    if (done) {
        print_header(&self);
        done = traces_only || (print_workloads(&self, reeve_workloads_random, &error) &&
                               print_workloads(&self, reeve_workloads_adaptive, &error));
    }
    for (; done && operand < argc; operand += 2) {
        done =
            print_trace(&self, argv[operand], operand + 1 < argc ? argv[operand + 1] : "0", &error);
    }
    if (!done) {
        fprintf(stderr, "schedulers: %s\n", error.text);
    }
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* `portreeve sim patrol`: what a scheduler costs on a workload or a recorded trace. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/options.h"
#include "sim/genie.h"
#include "sim/patrol_run.h"

#define NO_GENIE UINT64_MAX

typedef struct {
    const char *trace, *costs, *workload, *scheduler, *exponent;
    uint64_t components, budget, ticks, seed, switches;
    bool alerts, false_alerts, live, json;
} request;

typedef struct {
    reeve_patrol_score score, round_robin;
    double genie_cost;
} outcome;

static bool check_together(const request *self, reeve_error *error)
{
    if (!self->trace == !self->workload) {
        return REEVE_FAIL(error, "give either --workload NAME or --trace CSV");
    }
    if (self->alerts && self->false_alerts) {
        return REEVE_FAIL(error, "give either --alerts or --false-alerts");
    }
    return self->trace || !self->costs ||
           REEVE_FAIL(error, "a workload has its own costs; give --costs only with --trace");
}

static bool parse(request *self, int argc, char **argv, reeve_error *error)
{
    const reeve_option options[] = {
        {"workload", "NAME",
         "uniform, heavy, bursty, moving, siege, just-probed, longest-wait, decoy, ...",
         .text = &self->workload},
        {"trace", "CSV", "attacks, with the header tick,component and optionally cost",
         .text = &self->trace},
        {"costs", "CSV", "every component's cost, with the header component,cost",
         .text = &self->costs},
        {"components", "N", "how many there are (default 1000, or those in the trace)",
         .number = &self->components, 1, REEVE_SCHEDULER_COMPONENTS_MAX},
        {"budget", "K", "probes a tick (default N/100, rounded up)", .number = &self->budget, 1,
         REEVE_SCHEDULER_COMPONENTS_MAX},
        {"ticks", "T", "how long to run (default 50000, or 1000 past the trace)",
         .number = &self->ticks, 1, REEVE_TRACE_TICKS_MAX},
        {"scheduler", "NAME",
         "default, round-robin, cse, cse-equal, cse-weak, alerts-first, square-root, exp3m, "
         "whittle",
         .text = &self->scheduler},
        {"live", NULL, "keep the deadline, as live; without this only the default does",
         .flag = &self->live},
        {"exponent", "S",
         "CSE expects T^S switches (default 0.25); cse-weak explores so often (0.5)",
         .text = &self->exponent},
        {"alerts", NULL, "half of the attacks raise an alert, each among nine false ones",
         .flag = &self->alerts},
        {"false-alerts", NULL, "those false alerts alone", .flag = &self->false_alerts},
        {"genie", "SWITCHES", "also find the least cost with so many switches, and the regret",
         .number = &self->switches, 0, UINT32_MAX},
        {"seed", "N", "of all randomness (default 1)", .number = &self->seed, 0, INT64_MAX},
        {"json", NULL, "print JSON", .flag = &self->json},
        {0},
    };
    const reeve_usage usage = {
        .synopsis = "sim patrol (--workload NAME | --trace CSV) [OPTION]...",
        .description =
            "Simulates a scheduler of the patrol, and round-robin on the same attacks.\n"
            "A component costs something in every tick from an attack to its next probe.",
        .options = options};
    return reeve_options_parse(&usage, argc, argv, error) >= 0 && check_together(self, error);
}

static bool describe(const request *self, reeve_scenario *scenario, reeve_trace *trace,
                     reeve_error *error)
{
    *scenario = (reeve_scenario){.components = (uint32_t)self->components,
                                 .budget = (uint32_t)self->budget,
                                 .ticks = (uint32_t)self->ticks,
                                 .seed = self->seed};
    if (self->exponent) {
        char *end = NULL;
        scenario->exponent = strtod(self->exponent, &end);
        if (*end || !(scenario->exponent > 0 && scenario->exponent < 1)) {
            return REEVE_FAIL(error, "--exponent takes a number between 0 and 1, not '%s'",
                              self->exponent);
        }
    }
    if (self->trace) {
        scenario->trace = trace;
        return reeve_trace_read(trace, self->trace, self->costs, scenario->components, error);
    }
    scenario->workload = reeve_workload_find(self->workload, error);
    return scenario->workload != NULL;
}

static bool simulate(const request *self, const reeve_scenario *scenario, outcome *result,
                     reeve_error *error)
{
    reeve_patrol_choice choice = {.scheduler = self->scheduler, .live = self->live};
    if (self->alerts || self->false_alerts) {
        choice.alerts = self->alerts ? REEVE_RUMOURS_MIXED : REEVE_RUMOURS_FALSE;
    }
    return (self->switches == NO_GENIE ||
            reeve_genie_cost(scenario, (uint32_t)self->switches, &result->genie_cost, error)) &&
           reeve_patrol_simulate(scenario, choice, &result->score, error) &&
           reeve_patrol_simulate(scenario, (reeve_patrol_choice){.scheduler = "round-robin"},
                                 &result->round_robin, error);
}

static void print_json(const request *self, const reeve_scenario *scenario, const outcome *result)
{
    const reeve_patrol_score *score = &result->score;
    bool genie = self->switches != NO_GENIE;
    json_t *report = json_pack(
        "{ss ss si si si sI sI sI sf sf so? si si so* so*}", "scheduler", self->scheduler,
        "workload", scenario->workload->name, "components", scenario->components, "budget",
        scenario->budget, "ticks", scenario->ticks, "seed", (json_int_t)self->seed, "attacks",
        (json_int_t)score->attacks, "findings", (json_int_t)score->findings, "cost", score->cost,
        "round_robin_cost", result->round_robin.cost, "relative_cost",
        result->round_robin.cost > 0 ? json_real(score->cost / result->round_robin.cost) : NULL,
        "longest_gap", score->longest_gap, "deadline", score->deadline, "genie_cost",
        genie ? json_real(result->genie_cost) : NULL, "regret",
        genie ? json_real(score->cost - result->genie_cost) : NULL);
    json_dumpf(report, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(report);
}

static void print_text(const request *self, const reeve_scenario *scenario, const outcome *result)
{
    const reeve_patrol_score *score = &result->score;
    printf("%s on %s: %u components, budget %u, %u ticks, seed %" PRIu64 "\n", self->scheduler,
           scenario->workload->name, scenario->components, scenario->budget, scenario->ticks,
           self->seed);
    printf("attacks      %" PRIu64 "\nfindings     %" PRIu64 "\n", score->attacks, score->findings);
    printf("cost         %.10g", score->cost);
    if (result->round_robin.cost > 0) {
        printf(" (%.3f of round-robin's)", score->cost / result->round_robin.cost);
    }
    printf("\nlongest gap  %u ticks (deadline %u%s)\n", score->longest_gap, score->deadline,
           score->longest_gap > score->deadline ? "; --live keeps it" : "");
    if (self->switches != NO_GENIE) {
        printf("genie's cost %.10g\nregret       %.10g\n", result->genie_cost,
               score->cost - result->genie_cost);
    }
}

static bool run(int argc, char **argv, reeve_error *error)
{
    request self = {.scheduler = "default", .seed = 1, .switches = NO_GENIE};
    reeve_scenario scenario;
    reeve_trace trace = {0};
    outcome result = {0};
    bool done = parse(&self, argc, argv, error) && describe(&self, &scenario, &trace, error) &&
                reeve_scenario_complete(&scenario, error) &&
                simulate(&self, &scenario, &result, error);
    if (done) {
        (self.json ? print_json : print_text)(&self, &scenario, &result);
    }
    reeve_trace_free(&trace);
    return done;
}

const reeve_command reeve_command_sim_patrol = {
    "sim patrol", "Simulate the patrol's schedulers on a workload or a trace", run};

/* The arena in virtual time: every scenario on every site, for what would take hours or days live.
 */
#include <math.h>
#include <sodium.h>
#include <stdio.h>

#include "cli/options.h"
#include "virtual/scenario.h"

typedef struct {
    const char *scenario, *site, *learner, *pace;
    reeve_option_list ignored;
    uint64_t first_seed, seeds, nodes;
    bool frozen, no_beacon, each;
} arena_options;

/* Each seed draws its rates between the two ends, on a logarithmic scale. */
typedef struct {
    const char *name;
    double abuse_rates[2], people_rates[2];
    reeve_time lead, length;
} arena_pace;

static const arena_pace paces[] = {
    {"fast", {25, 200}, {0.2, 2}, 30 * REEVE_SECOND, 3 * REEVE_MINUTE},
    {"slow", {0.5, 10}, {0.02, 0.2}, 10 * REEVE_MINUTE, 30 * REEVE_MINUTE},
    {"days", {0.1, 0.5}, {0.002, 0.05}, 2 * REEVE_DAY, 3 * REEVE_HOUR},
};

typedef struct {
    virtual_result sum;
    unsigned targeted_runs, missed_runs;
    double reached_in_grace, shares_reached;
} arena_totals;

static double draw(const double ends[2], reeve_random *random)
{
    return ends[0] * pow(ends[1] / ends[0], reeve_random_unit(random));
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_row(const char *label, double target, const virtual_result *result, double worst)
{
    printf("| %-28s | %4.0f | %6.2f | %6.2f | %5.2f | %3.0f | %4.0f/%-5.0f | %5.1f | %3.0f |\n",
           label, 100 * target, percent(result->reached, result->abusive), worst,
           percent(result->checked, result->people), result->locked_out, result->failed_jobs,
           result->jobs, (double)result->longest_wait / REEVE_SECOND,
           (double)result->calm_after / REEVE_SECOND);
    fflush(stdout);
}

static void add_to_totals(arena_totals *totals, const virtual_run *run,
                          const virtual_result *result)
{
    scenario_add(&totals->sum, result);
    if (run->scenario->most_reach > 0) {
        totals->targeted_runs++;
        totals->missed_runs += result->reached > run->scenario->most_reach * result->abusive;
        totals->reached_in_grace += result->reached_in_grace;
        totals->shares_reached += percent(result->reached, result->abusive);
    }
}

static void print_totals(const arena_totals *totals)
{
    double runs = REEVE_MAX(totals->targeted_runs, 1);
    printf("\n%u of %u runs missed their target. On average %.2f%% reached the site, after %.0f "
           "requests "
           "while it learnt. %.2f%% of people were bothered.\n",
           totals->missed_runs, totals->targeted_runs, totals->shares_reached / runs,
           totals->reached_in_grace / runs, percent(totals->sum.checked, totals->sum.people));
}

static void run_scenario(const arena_options *options, const arena_pace *pace, virtual_run run,
                         arena_totals *totals)
{
    virtual_result sum = {0};
    double worst = 0;
    for (run.site = virtual_sites; run.site < virtual_sites + SITES; run.site++) {
        bool wanted = !options->site || strcmp(options->site, run.site->name) == 0;
        for (uint64_t i = 0; i < options->seeds && wanted; i++) {
            run.seed = (options->first_seed + i) * SITES + (uint64_t)(run.site - virtual_sites);
            reeve_random random = {run.seed};
            run.abuse_rate = draw(pace->abuse_rates, &random);
            run.people_rate = draw(pace->people_rates, &random);
            virtual_result result = scenario_run(&run);
            scenario_add(&sum, &result);
            add_to_totals(totals, &run, &result);
            worst = fmax(worst, percent(result.reached, result.abusive));
            if (options->each) {
                char label[64];
                snprintf(label, sizeof label, "  %s %.2f/s, people %.3f/s", run.site->name,
                         run.abuse_rate, run.people_rate);
                print_row(label, run.scenario->most_reach, &result,
                          percent(result.reached, result.abusive));
            }
        }
    }
    print_row(run.scenario->name, run.scenario->most_reach, &sum, worst);
}

static bool configure_trainer(const arena_options *options, reeve_trainer_options *trainer,
                              reeve_error *error)
{
    trainer->frozen = options->frozen;
    for (int i = 0; i < options->ignored.count; i++) {
        int sign = 0;
        while (sign < REEVE_SIGNS &&
               strcmp(reeve_sign_name(sign), options->ignored.values[i]) != 0) {
            sign++;
        }
        if (sign == REEVE_SIGNS) {
            return REEVE_FAIL(error, "no sign is called '%s'", options->ignored.values[i]);
        }
        trainer->ignored_signs |= 1U << sign;
    }
    return reeve_learner_kind_parse(options->learner, &trainer->learner) ||
           REEVE_FAIL(error, "no learner is called '%s'", options->learner);
}

static bool run_arena(const arena_options *options, reeve_error *error)
{
    const arena_pace *pace = paces;
    while (strcmp(pace->name, options->pace) != 0) {
        if (++pace == paces + REEVE_COUNT(paces)) {
            return REEVE_FAIL(error, "--pace is fast, slow or days");
        }
    }
    virtual_run run = {.no_beacon = options->no_beacon,
                       .nodes = (unsigned)options->nodes,
                       .lead = pace->lead,
                       .length = pace->length};
    if (!configure_trainer(options, &run.trainer, error)) {
        return false;
    }
    puts("| Scenario | Target % | Reached % | Worst run % | People bothered % | Locked out | Jobs "
         "failed | Longest wait s | Calm after s |\n"
         "|---|---|---|---|---|---|---|---|---|");
    arena_totals totals = {0};
    for (run.scenario = virtual_scenarios;
         run.scenario < virtual_scenarios + virtual_scenario_count; run.scenario++) {
        if (!options->scenario || strstr(run.scenario->name, options->scenario)) {
            run_scenario(options, pace, run, &totals);
        }
    }
    print_totals(&totals);
    return true;
}

int main(int argc, char **argv)
{
    arena_options options = {.learner = "default", .pace = "fast", .first_seed = 1, .seeds = 2};
    const reeve_option table[] = {
        {"pace", "NAME", "fast, slow or days", .text = &options.pace},
        {"scenario", "TEXT", "only scenarios with this in their name", .text = &options.scenario},
        {"site", "NAME", "only wiki, app or shop", .text = &options.site},
        {"seed", "N", "the first seed", .number = &options.first_seed, .most = UINT32_MAX},
        {"seeds", "N", "runs for each site", .number = &options.seeds, .least = 1, .most = 1000},
        {"nodes", "N", "behind a round-robin balancer", .number = &options.nodes, .least = 1,
         .most = 100},
        {"learner", "NAME", "default or cmabfas", .text = &options.learner},
        {"frozen", NULL, "never train the learner", .flag = &options.frozen},
        {"no-beacon", NULL, "never offer the beacon", .flag = &options.no_beacon},
        {"ignore", "SIGN", "hide a sign from verdicts", .list = &options.ignored},
        {"each", NULL, "print every run", .flag = &options.each},
        {0}};
    const reeve_usage usage = {"virtual_arena [OPTION]...", "Runs the arena in virtual time.",
                               table, 0, 0};
    reeve_error error = {"libsodium cannot start"};
    if (sodium_init() < 0 || reeve_options_parse(&usage, argc, argv, &error) < 0 ||
        !run_arena(&options, &error)) {
        fprintf(stderr, "virtual_arena: %s\n", error.text);
        return 1;
    }
    return 0;
}

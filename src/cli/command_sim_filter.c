/* `portreeve sim filter`: the CMABFAS paper's experiments, on the learners that run live. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/options.h"
#include "sim/filter_run.h"

enum {
    STEPS_MAX = 1000000000,
    RUNS_MAX = 1000,
    DELAY_MAX = 1000000,
    JSON_DIGITS = 10
};

typedef struct {
    const char *corpus, *rewards, *learner;
    reeve_experiment experiment;
    uint64_t seed, runs;
    bool json;
} request;

static bool check(request *asked, reeve_error *error)
{
    if (asked->corpus == NULL || asked->rewards == NULL) {
        return REEVE_FAIL(error, "give both --corpus TSV and --rewards CSV; --help describes them");
    }
    if (!reeve_learner_kind_parse(asked->learner, &asked->experiment.learner)) {
        return REEVE_FAIL(error, "no learner \"%s\"; choose default, cmabfas or clusters",
                          asked->learner);
    }
    return !(asked->experiment.drift && asked->experiment.novel > 0) ||
           REEVE_FAIL(error, "--novel may remove the context that --drift follows; drop one");
}

static bool parse(int argc, char **argv, request *asked, reeve_error *error)
{
    reeve_experiment *experiment = &asked->experiment;
    const reeve_option options[] = {
        {"corpus", "TSV", "visits, with the columns class, method, target and agent",
         .text = &asked->corpus},
        {"rewards", "CSV", "a row for each class: its name and each action's mean reward",
         .text = &asked->rewards},
        {"learner", "NAME", "default, cmabfas or clusters", .text = &asked->learner},
        {"steps", "N", "visits in a run (default 1000000)", .number = &experiment->steps,
         .least = 1, .most = STEPS_MAX},
        {"seed", "N", "the first run's seed (default 1)", .number = &asked->seed,
         .most = UINT64_MAX},
        {"runs", "N", "runs to average (default 1)", .number = &asked->runs, .least = 1,
         .most = RUNS_MAX},
        {"novel", "TRAIN", "draw from TRAIN visits for half the run, then from unseen ones",
         .number = &experiment->novel, .least = 1, .most = REEVE_CORPUS_VISITS_MAX},
        {"full-feedback", NULL, "reveal every action's reward", .flag = &experiment->full_feedback},
        {"delay", "N", "give each reward N steps late", .number = &experiment->delay,
         .most = DELAY_MAX},
        {"drift", NULL, "turn the commonest wanted context hostile, and later back",
         .flag = &experiment->drift},
        {"unique", NULL, "make contexts that never repeat", .flag = &experiment->unique},
        {"json", NULL, "print JSON, with the curve of the regret", .flag = &asked->json},
        {0}};
    const reeve_usage usage = {
        .synopsis = "sim filter --corpus TSV --rewards CSV [OPTION]...",
        .description =
            "Each step draws a visit, lets the learner choose an action, and rewards it\n"
            "with 0 or 1 by the visit's class. Regret is the reward lost to wrong choices.",
        .options = options};
    return reeve_options_parse(&usage, argc, argv, error) >= 0 && check(asked, error);
}

static void print_json(const request *asked, const reeve_score *score)
{
    json_t *curve = json_array();
    for (unsigned point = 0; point < REEVE_CURVE_POINTS; point++) {
        json_array_append_new(curve, json_real(score->curve[point]));
    }
    json_t *lags = asked->experiment.drift
                       ? json_pack("{so? so?}", "hostile", json_real(score->lags[0]), "back",
                                   json_real(score->lags[1]))
                       : NULL;
    json_t *result =
        json_pack("{ss sI sI sf sf sf sI so* sf so}", "learner", asked->learner, "steps",
                  (json_int_t)asked->experiment.steps, "runs", (json_int_t)asked->runs, "regret",
                  score->regret, "regret_deviation", score->regret_deviation, "floor", score->floor,
                  "wrong", (json_int_t)llround(score->wrong), "drift", lags, "step_nanoseconds",
                  score->nanoseconds, "curve", curve);
    json_dumpf(result, stdout, JSON_REAL_PRECISION(JSON_DIGITS));
    json_decref(result);
    putchar('\n');
}

static void print_text(const request *asked, const reeve_score *score)
{
    double steps = (double)asked->experiment.steps;
    printf("Learner        %s\n", asked->learner);
    printf("Steps          %.0f\n", steps);
    if (asked->runs > 1) {
        printf("Runs           %" PRIu64 ", whose regret has a standard deviation of %.1f\n",
               asked->runs, score->regret_deviation);
    }
    printf("Regret         %.1f (%.5f a step)\n", score->regret, score->regret / steps);
    printf("Wrong choices  %.0f (%.2f%%)\n", score->wrong, 100 * score->wrong / steps);
    printf("Floor          %.1f more, as visits of different classes look alike\n", score->floor);
    if (asked->experiment.drift && isnan(score->lags[0] + score->lags[1])) {
        puts("Drift          not always followed in time; try more steps");
    } else if (asked->experiment.drift) {
        printf("Drift          followed after %.0f visits, and back after %.0f\n", score->lags[0],
               score->lags[1]);
    }
    printf("CPU time       %.0f ns a step\n", score->nanoseconds);
}

static bool run(int argc, char **argv, reeve_error *error)
{
    request asked = {.learner = "default", .experiment.steps = 1000000, .seed = 1, .runs = 1};
    if (!parse(argc, argv, &asked, error)) {
        return false;
    }
    reeve_corpus *corpus = reeve_corpus_read(asked.corpus, asked.rewards, error);
    if (corpus == NULL) {
        return false;
    }
    reeve_score score;
    bool ran =
        reeve_experiment_run(corpus, &asked.experiment, asked.seed, asked.runs, &score, error);
    reeve_corpus_free(corpus);
    if (ran) {
        (asked.json ? print_json : print_text)(&asked, &score);
    }
    return ran;
}

const reeve_command reeve_command_sim_filter = {
    "sim filter", "Compare the filter's learners on a corpus of visits", run};

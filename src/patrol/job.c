#include "patrol/job.h"

#include <curl/curl.h>
#include <stdio.h>
#include <unistd.h>

#include "patrol/baselines.h"
#include "patrol/checksums.h"
#include "patrol/probe.h"
#include "system/json.h"

enum {
    COMMAND_OUTPUT_MAX = 1024 * 1024,
    SURVEY_SIZE_MAX = 512 * 1024 * 1024
};

const char *const reeve_task_names[REEVE_TASKS] = {"accept", "repair", "probe", "baseline"};

/* A probe that has a baseline. */
typedef struct {
    const char *name;
    void (*compare)(const reeve_comparison *comparison, reeve_findings *findings);
    reeve_comparison comparison;
    reeve_baseline baseline;
    reeve_span saved;
} comparer;

typedef REEVE_LIST(comparer) comparers;

static void add_comparer(reeve_job *job, comparers *list, const char *name, const char *target)
{
    bool is_files = target == job->component->path;
    *REEVE_LIST_ADD(&job->pool, list) =
        (comparer){.name = name,
                   .compare = is_files ? reeve_probe_files : reeve_probe_page,
                   .comparison = {job->component->settings, target},
                   .baseline = is_files ? reeve_baseline_of_files(job->baselines, target)
                                        : reeve_baseline_of_page(job->baselines,
                                                                 job->component->name, target)};
}

static comparers list_comparers(reeve_job *job)
{
    const reeve_config_component *settings = job->component->settings;
    comparers list = {0};
    if (job->component->path && settings->files) {
        add_comparer(job, &list, "files", job->component->path);
    }
    for (size_t i = 0; i < settings->pages.count; i++) {
        char *name = curl_easy_escape(NULL, job->component->name, 0);
        add_comparer(job, &list, i ? reeve_pool_format(&job->pool, "page %zu", i + 1) : "page",
                     reeve_template_fill(settings->pages.items[i], name, NULL, &job->pool));
        curl_free(name);
    }
    return list;
}

bool reeve_job_lacks_baseline(reeve_job *job)
{
    comparers list = list_comparers(job);
    for (size_t i = 0; i < list.count; i++) {
        if (!reeve_baseline_exists(&list.items[i].baseline, NULL)) {
            return true;
        }
    }
    return false;
}

/* In the child. It writes the summary on one line, and then any survey. */
static bool compare_and_print(void *user)
{
    comparer *probe = user;
    reeve_findings findings = {.pool = &(reeve_pool){0}};
    if (probe->saved.data) {
        probe->comparison.baseline = json_loadb(probe->saved.data, probe->saved.length, 0, NULL);
    }
    probe->compare(&probe->comparison, &findings);
    if (probe->saved.data && !probe->comparison.baseline && findings.survey) {
        reeve_findings_add(&findings, "damaged", "the baseline; check the site, then accept it",
                           "");
    }
    FILE *output = fdopen(STDOUT_FILENO, "w");
    return output && json_dumpf(reeve_findings_summarise(&findings), output, JSON_COMPACT) == 0 &&
           fputc('\n', output) != EOF &&
           (!findings.survey || json_dumpf(findings.survey, output, JSON_COMPACT) == 0) &&
           fflush(output) == 0;
}

static bool run_errand(reeve_job *job, reeve_errand errand, bool shuns_root,
                       reeve_errand_result *result, reeve_error *error)
{
    const reeve_config_component *settings = job->component->settings;
    reeve_identity identity;
    errand.identity = &identity;
    errand.timeout = (reeve_time)(errand.is_repair ? settings->repair_timeout : settings->timeout);
    errand.output_limit = errand.function ? SURVEY_SIZE_MAX : COMMAND_OUTPUT_MAX;
    return reeve_component_identity(job->component, shuns_root, &job->pool, &identity, error) &&
           reeve_errand_run(&errand, &job->pool, result, error);
}

static bool exited_well(const reeve_errand_result *result, reeve_error *error)
{
    if (result->status != 0) {
        reeve_errand_describe(result, error);
    }
    return result->status == 0;
}

static bool keep_survey(const comparer *probe, reeve_span survey, bool has_findings,
                        reeve_error *error)
{
    return survey.length == 0 || (reeve_baseline_propose(&probe->baseline, survey, error) &&
                                  (has_findings || reeve_baseline_accept(&probe->baseline, error)));
}

static json_t *summarise_failure(const reeve_error *error)
{
    return reeve_findings_summarise(&(reeve_findings){.trouble = *error});
}

static bool prepare(reeve_job *job, comparer *probe, reeve_error *error)
{
    reeve_baseline_withdraw(&probe->baseline);
    if (probe->compare == reeve_probe_files) {
        probe->comparison.checksums =
            reeve_checksums_read(&job->component->settings->checksums, job->component->path, error);
    }
    return (probe->compare != reeve_probe_files || probe->comparison.checksums) &&
           reeve_baseline_read(&probe->baseline, &probe->saved, error);
}

static json_t *run_comparer(reeve_job *job, comparer *probe)
{
    reeve_error error;
    reeve_errand errand = {.function = compare_and_print, .user = probe};
    reeve_errand_result result;
    if (!prepare(job, probe, &error) ||
        !run_errand(job, errand, probe->compare == reeve_probe_page, &result, &error) ||
        !exited_well(&result, &error)) {
        return summarise_failure(&error);
    }
    reeve_span line = reeve_span_cut(&result.output, '\n');
    json_t *summary = result.is_cut ? NULL : json_loadb(line.data, line.length, 0, NULL);
    if (!summary) {
        reeve_error_set(&error, "its survey is too large; split the component");
        return summarise_failure(&error);
    }
    bool has_findings = json_object_get(summary, "findings") != NULL;
    if (!keep_survey(probe, result.output, has_findings, &error)) {
        if (!has_findings) {
            return summarise_failure(&error);
        }
        json_object_set_new(summary, "note", reeve_json_text(error.text));
    } else if (has_findings && result.output.length > 0) {
        json_object_set_new(summary, "acceptable", json_true());
    }
    if (reeve_baseline_exists(&probe->baseline, NULL)) {
        json_object_set_new(summary, probe->saved.data ? "compared_with" : "recorded",
                            json_string(probe->baseline.name.text));
    }
    return summary;
}

static json_t *run_command(reeve_job *job, const reeve_config_command *command)
{
    reeve_findings findings = {.pool = &job->pool};
    reeve_errand errand = {.arguments = reeve_component_arguments(job->component, &command->run,
                                                                  &job->pool, &findings.trouble)};
    reeve_errand_result result;
    if (errand.arguments && run_errand(job, errand, false, &result, &findings.trouble)) {
        reeve_probe_command(command, job->component->path, &result, &findings);
    }
    return reeve_findings_summarise(&findings);
}

static json_t *run_probes(reeve_job *job, bool only_new)
{
    json_t *probes = json_object();
    comparers list = list_comparers(job);
    for (size_t i = 0; i < list.count; i++) {
        if (!only_new || !reeve_baseline_exists(&list.items[i].baseline, NULL)) {
            json_object_set_new(probes, list.items[i].name, run_comparer(job, &list.items[i]));
        }
    }
    const reeve_texts *commands = &job->component->settings->commands;
    for (size_t i = 0; !only_new && i < commands->count; i++) {
        const char *name = commands->items[i];
        json_object_set_new(probes, name,
                            run_command(job, reeve_config_find_command(job->config, name)));
    }
    return json_pack("{so so so}", "probes", probes, "suspects",
                     reeve_job_suspects(job, json_object_get(probes, "files")), "guesses",
                     reeve_job_guesses(job, probes));
}

static bool repair(reeve_job *job, reeve_error *error)
{
    const reeve_texts *words = &job->component->settings->repair;
    if (words->count == 0) {
        return REEVE_FAIL(error, "it has no repair command");
    }
    reeve_errand errand = {.is_repair = true,
                           .arguments =
                               reeve_component_arguments(job->component, words, &job->pool, error)};
    reeve_errand_result result;
    return errand.arguments && run_errand(job, errand, false, &result, error) &&
           exited_well(&result, error);
}

static bool accept_candidates(reeve_job *job, reeve_error *error)
{
    comparers list = list_comparers(job);
    for (size_t i = 0; i < list.count; i++) {
        if (!reeve_baseline_accept(&list.items[i].baseline, error)) {
            return false;
        }
    }
    return true;
}

json_t *reeve_job_run(reeve_job *job, reeve_task task)
{
    reeve_error error;
    const reeve_component *component = job->component;
    /* A repair that began under an earlier name must still be waited for. */
    const char *subject =
        component->path && component->settings->files ? component->path : component->name;
    bool locked = reeve_baselines_lock(job->baselines, subject, &error);
    if (locked && (task == REEVE_TASK_PROBE || task == REEVE_TASK_BASELINE)) {
        return run_probes(job, task == REEVE_TASK_BASELINE);
    }
    return locked && (task == REEVE_TASK_REPAIR ? repair : accept_candidates)(job, &error)
               ? json_object()
               : json_pack("{so}", "error", reeve_json_text(error.text));
}

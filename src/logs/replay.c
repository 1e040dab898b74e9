#include "logs/replay.h"

#include <limits.h>
#include <stdlib.h>

#include "logs/census.h"
#include "logs/engine.h"
#include "logs/proxies.h"
#include "logs/sites.h"
#include "logs/sorter.h"
#include "logs/warm_start.h"
#include "system/clock.h"
#include "system/json.h"
#include "system/memory.h"

#define PROGRESS_DELAY (REEVE_SECOND / 2)
#define PROGRESS_INTERVAL (REEVE_SECOND / 10)

enum {
    PROGRESS_LINES = 16384, /* between looks at the clock */
    PROGRESS_WIDTH = 40,
    FEW_BROWSERS = 100
};

typedef struct {
    const reeve_replay_options *options;
    reeve_log_set *logs;
    reeve_rules rules;
    reeve_warm_start state;
    reeve_engine engine;
    reeve_rebuilder rebuilder;
    reeve_census *census;
    reeve_sites sites;
    uint64_t requests, agentless;
    uint64_t assetless; /* visits of browsers */
    reeve_time progress_due;
    bool progress_shown;
    reeve_proxies proxies;
} replay;

static bool start(replay *run, reeve_error *error)
{
    const reeve_replay_options *options = run->options;
    const reeve_config *config = options->config;
    run->rules = config ? config->rules : REEVE_RULES_DEFAULT;
    run->rebuilder.habits = reeve_habits_new();
    run->census = reeve_census_new(&run->engine.filter, options->visits);
    run->sites = (reeve_sites){.only = options->site, .config = config};
    run->proxies.trusted = options->trusted;
    run->proxies.trusted_count = options->trusted_count;
    run->progress_due = reeve_clock_steady() + PROGRESS_DELAY;

    /* The secret is fixed, unless it is the state folder's, so that a replay can be repeated. */
    reeve_trainer_options trainer = {
        .judges_all = true, .on_outcome = reeve_census_judge, .user = run->census};
    if (config) {
        trainer.learner = config->learner;
        trainer.frozen = !config->learn;
    }
    if (options->state &&
        !reeve_warm_start_open(&run->state, options->state, config ? config->user : NULL,
                               &trainer.secret, error)) {
        return false;
    }
    reeve_engine_start(&run->engine, &trainer, &run->rules,
                       config ? config->memory : REEVE_MEMORY_DEFAULT);
    return !options->state || reeve_warm_start_load(&run->state, run->engine.trainer, error);
}

static void show_progress(replay *run, double share)
{
    FILE *terminal = run->options->progress;
    if (!terminal || reeve_clock_steady() < run->progress_due) {
        return;
    }
    run->progress_due = reeve_clock_steady() + PROGRESS_INTERVAL;
    run->progress_shown = true;
    char bar[PROGRESS_WIDTH + 16] = "";
    if (share >= 0) {
        snprintf(bar, sizeof bar, "[%*s] %3.0f%%  ", PROGRESS_WIDTH, "", 100 * share);
        memset(bar + 1, '#', (size_t)(share * PROGRESS_WIDTH));
    }
    fprintf(terminal, "\r%s%.1f million requests", bar, (double)run->requests / 1e6);
}

static void play(replay *run, reeve_entry *entry)
{
    reeve_exchange exchange;
    reeve_decision decision;
    reeve_proxies_resolve(&run->proxies, entry);
    reeve_engine_follow(&run->engine, entry->time);
    reeve_exchange_rebuild(&run->rebuilder, entry, run->engine.now, &exchange);
    exchange.request.site = reeve_sites_find(&run->sites, entry);
    reeve_engine_decide(&run->engine, &exchange, &decision);
    reeve_census_expect(run->census, &decision);
    reeve_engine_respond(&run->engine, &exchange, &decision);
    if (reeve_census_count(run->census, entry, &decision) && decision.reading.claims_browser) {
        reeve_proxies_note_browser(&run->proxies, &entry->address);
        run->assetless += !exchange.shows_assets;
    }
    run->agentless += !exchange.shows_agent;
}

static bool play_all(replay *run, reeve_error *error)
{
    reeve_entry *entry;
    reeve_read result;
    reeve_sorter *sorter = reeve_sorter_new(run->logs);
    while ((result = reeve_sorter_next(sorter, &entry, error)) == REEVE_READ_ONE) {
        play(run, entry);
        if (++run->requests % PROGRESS_LINES == 0) {
            show_progress(run, reeve_sorter_progress(sorter));
        }
    }
    reeve_sorter_free(sorter);
    if (run->progress_shown) {
        fputs("\r\033[K", run->options->progress);
    }
    reeve_engine_finish(&run->engine);
    return result == REEVE_READ_END;
}

static json_t *files_json(const reeve_log_set *logs)
{
    json_t *files = json_array();
    json_t *samples = json_array();
    uint64_t skipped = 0;
    const reeve_log_account *log;
    for (size_t i = 0; (log = reeve_log_set_account(logs, i)); i++) {
        json_array_append_new(files, json_pack("{so ss sI sI}", "path", reeve_json_text(log->path),
                                               "format", log->format ? log->format : "empty",
                                               "requests", (json_int_t)log->requests,
                                               "skipped_lines", (json_int_t)log->skipped));
        for (size_t j = 0; j < log->skipped && skipped + j < REEVE_SKIPPED_SAMPLES; j++) {
            json_array_append_new(samples,
                                  json_pack("{so sI ss}", "path", reeve_json_text(log->path),
                                            "line", (json_int_t)log->samples[j].number, "text",
                                            log->samples[j].text));
        }
        skipped += log->skipped;
    }
    return json_pack("{sI so so}", "skipped_lines", (json_int_t)skipped, "skipped", samples,
                     "files", files);
}

static json_t *warnings_json(const replay *run)
{
    json_t *warnings = json_array();
    json_t *proxy = reeve_proxies_warning(&run->proxies);
    if (proxy) {
        json_array_append_new(warnings, proxy);
    }
    if (2 * run->agentless > run->requests) {
        json_array_append_new(
            warnings, json_string("The log has no user agents, so a visit is an address, and only "
                                  "its own conduct counts. Swarms do not show here."));
    } else if (2 * run->assetless > run->proxies.browser_count &&
               run->proxies.browser_count > FEW_BROWSERS) {
        json_array_append_new(
            warnings, json_string("The log shows hardly any browser loading images, styles or "
                                  "scripts, so people cannot be told from a swarm that copies "
                                  "them. The live filter can, by its check."));
    }
    if (run->engine.jumps > 0) {
        json_array_append_new(warnings,
                              json_sprintf("Time runs back by minutes or more in %llu place(s), so "
                                           "these results are rough. If logs were "
                                           "joined, name the files instead, in any order; "
                                           "otherwise sort the log, oldest first.",
                                           (unsigned long long)run->engine.jumps));
    }
    const char *original;
    const char *copy = reeve_log_set_find_copy(run->logs, &original);
    if (copy) {
        char text[2 * PATH_MAX];
        snprintf(
            text, sizeof text,
            "%s seems a copy of %s, which doubles every visitor's pace. Name only one of them.",
            copy, original);
        json_array_append_new(warnings, reeve_json_text(text));
    }
    return warnings;
}

json_t *reeve_replay(reeve_log_set *logs, const reeve_replay_options *options, reeve_error *error)
{
    replay *run = reeve_allocate(sizeof *run);
    run->options = options;
    run->logs = logs;
    json_t *summary = NULL;
    if (start(run, error) && play_all(run, error) &&
        (!options->state ||
         reeve_warm_start_save(&run->state, run->engine.trainer, run->engine.now, error))) {
        summary = files_json(logs);
        json_object_set_new(summary, "warnings", warnings_json(run));
        json_object_update_new(summary, reeve_census_finish(run->census, &run->rules.settings));
    }
    reeve_warm_start_close(&run->state);
    reeve_engine_stop(&run->engine);
    free(run->rebuilder.habits);
    free(run->census);
    free(run);
    return summary;
}

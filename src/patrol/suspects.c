/* Tells an update from a break-in early, by naming the components that are worth a look. */
#include <libgen.h>
#include <sys/stat.h>

#include "patrol/baselines.h"
#include "patrol/job.h"

/* Escaped names cannot be looked up. */
static const char *choose_sample(const json_t *summary)
{
    const char *sample = NULL;
    size_t index;
    const json_t *finding;
    json_array_foreach (json_object_get(summary, "findings"), index, finding) {
        const char *subject = json_string_value(json_object_get(finding, "subject"));
        if (!sample && subject && !strchr(subject, '\\')) {
            sample = subject;
        }
    }
    return sample;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* `model` is NULL for a path that was removed; then the nearest folder above it has changed. */
static bool changed_alike(char *path, const struct stat *model, struct timespec since)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists != (model != NULL) || (model && status.st_size != model->st_size)) {
        return false;
    }
    while (!exists && strlen(path) > 1) {
        path = dirname(path);
        exists = lstat(path, &status) == 0;
    }
    return exists && !is_before(status.st_ctim, since);
}

json_t *reeve_job_suspects(reeve_job *job, const json_t *summary)
{
    json_t *suspects = json_array();
    const char *sample = choose_sample(summary);
    if (!sample) {
        return suspects;
    }
    struct stat model;
    bool exists =
        lstat(reeve_pool_format(&job->pool, "%s/%s", job->component->path, sample), &model) == 0;
    /* Twice as many as make an update, since some will have changed in other ways too. */
    size_t most = 2 * job->config->patrol_mass_update;
    for (size_t i = 0; i < job->components->count && json_array_size(suspects) < most; i++) {
        const reeve_component *peer = &job->components->items[i];
        if (peer == job->component || !peer->path || !peer->settings->files) {
            continue;
        }
        reeve_baseline baseline = reeve_baseline_of_files(job->baselines, peer->path);
        struct timespec written;
        if (reeve_baseline_exists(&baseline, &written) &&
            changed_alike(reeve_pool_format(&job->pool, "%s/%s", peer->path, sample),
                          exists ? &model : NULL, written)) {
            json_array_append_new(suspects, json_string(peer->name));
        }
    }
    return suspects;
}

static bool has_probe(const reeve_config_component *settings, const char *probe)
{
    bool has_it = settings->pages.count > 0 &&
                  (strcmp(probe, "page") == 0 || strncmp(probe, "page ", 5) == 0);
    for (size_t i = 0; i < settings->commands.count; i++) {
        has_it |= strcmp(settings->commands.items[i], probe) == 0;
    }
    return has_it;
}

/* Those of its own section are likelier to run the same software, and go first. */
static void add_guesses(const reeve_job *job, const char *probe, json_t *guesses)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < job->components->count &&
                           json_array_size(guesses) < job->config->patrol_mass_update;
             i++) {
            const reeve_component *peer = &job->components->items[i];
            bool is_kin = peer->settings == job->component->settings;
            if (peer != job->component && is_kin == (pass == 0) &&
                has_probe(peer->settings, probe)) {
                json_array_append_new(guesses, json_string(peer->name));
            }
        }
    }
}

json_t *reeve_job_guesses(const reeve_job *job, json_t *probes)
{
    json_t *guesses = json_array();
    const char *probe;
    json_t *summary;
    /* `files` comes first, and if it has findings its suspects say all. */
    json_object_foreach (probes, probe, summary) {
        if (json_object_get(summary, "findings")) {
            add_guesses(job, probe, guesses);
            break;
        }
    }
    if (json_array_size(guesses) + 1 < job->config->patrol_mass_update) {
        json_array_clear(guesses);
    }
    return guesses;
}

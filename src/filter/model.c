/* Looks things up in an opened model. */
#include "filter/model.h"

#include <stdlib.h>

/* Of modes or path rules, each of which begins with its site. */
static int compare_sites(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_cohorts(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void reeve_model_sort_paths(reeve_path_rule *paths, size_t count)
{
    qsort(paths, count, sizeof *paths, compare_sites);
}

void reeve_model_sort_modes(reeve_site_mode *modes, size_t count)
{
    qsort(modes, count, sizeof *modes, compare_sites);
}

void reeve_model_sort_cohorts(reeve_model_cohort *cohorts, size_t count)
{
    qsort(cohorts, count, sizeof *cohorts, compare_cohorts);
}

void reeve_model_set_cohorts(reeve_model *model, const reeve_model_cohort *cohorts, size_t count)
{
    model->cohorts = cohorts;
    model->cohort_count = count;
    memset(model->cohort_marks, 0, sizeof model->cohort_marks);
    for (size_t i = 0; i < count; i++) {
        size_t mark = cohorts[i].key % REEVE_COHORT_MARKS;
        model->cohort_marks[mark / 64] |= (uint64_t)1 << mark % 64;
    }
}

const reeve_model_cohort *reeve_model_find_cohort(const reeve_model *model, uint64_t key)
{
    /* Most requests belong to none, and each step of the search is a load from far away. */
    size_t mark = key % REEVE_COHORT_MARKS;
    if ((model->cohort_marks[mark / 64] >> mark % 64 & 1) == 0) {
        return NULL;
    }
    return bsearch(&key, model->cohorts, model->cohort_count, sizeof *model->cohorts,
                   compare_cohorts);
}

reeve_second reeve_model_find_record(const reeve_model *model, uint64_t key)
{
    if (model->records.length == 0) {
        return 0;
    }
    reeve_table records =
        reeve_table_view((void *)model->records.data, REEVE_RECORDS_CAPACITY, sizeof(reeve_second));
    const reeve_second *since = reeve_table_find(&records, key);
    return since ? *since : 0;
}

const reeve_site_mode *reeve_model_find_mode(const reeve_model *model, const char *site)
{
    const reeve_rules *rules = &model->rules;
    return rules->mode_count == 0 ? NULL
                                  : bsearch(site, rules->modes, rules->mode_count,
                                            sizeof *rules->modes, compare_sites);
}

static bool matches_path(reeve_span rule, reeve_span path)
{
    if (rule.length == 0) {
        return false;
    }
    char last = rule.data[rule.length - 1];
    rule.length -= last == '*';
    return reeve_span_starts(path, rule) &&
           (last == '*' || last == '/' || path.length == rule.length ||
            path.data[rule.length] == '/');
}

/* Of the site's rules from `rule` on. */
static unsigned effects_from(const reeve_rules *rules, const reeve_path_rule *rule,
                             const char *site, reeve_span path)
{
    unsigned effects = 0;
    for (; rule < rules->paths + rules->path_count && strcmp(rule->site, site) == 0; rule++) {
        effects |= matches_path(reeve_span_of(rule->path), path) ? rule->effect : 0;
    }
    return effects;
}

unsigned reeve_model_path_effects(const reeve_model *model, const char *site, reeve_span path)
{
    const reeve_rules *rules = &model->rules;
    if (rules->path_count == 0) {
        return 0;
    }
    const reeve_path_rule *own =
        site[0] ? bsearch(site, rules->paths, rules->path_count, sizeof *own, compare_sites) : NULL;
    while (own && own > rules->paths && strcmp(own[-1].site, site) == 0) {
        own--;
    }
    return effects_from(rules, rules->paths, "", path) |
           (own ? effects_from(rules, own, site, path) : 0);
}

reeve_time reeve_model_find_pardon(const reeve_model *model, const reeve_address *address)
{
    reeve_time latest = 0;
    for (size_t i = 0; i < model->pardon_count; i++) {
        if (reeve_network_contains(&model->pardons[i].network, address)) {
            latest = REEVE_MAX(latest, model->pardons[i].time);
        }
    }
    return latest;
}

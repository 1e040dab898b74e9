/* Looks things up in an opened model. */
#include "filter/model.h"

#include <stdlib.h>

static int compare_networks(const void *a, const void *b)
{
    return memcmp(&((const reeve_network_rule *)a)->network,
                  &((const reeve_network_rule *)b)->network, sizeof(reeve_network));
}

static int compare_modes(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_cohorts(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void reeve_model_sort_networks(reeve_network_rule *networks, size_t count)
{
    qsort(networks, count, sizeof *networks, compare_networks);
}

void reeve_model_sort_modes(reeve_site_mode *modes, size_t count)
{
    qsort(modes, count, sizeof *modes, compare_modes);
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
                                            sizeof *rules->modes, compare_modes);
}

static bool covers_site(const char *rule_site, const char *site)
{
    return rule_site[0] == '\0' || strcmp(rule_site, site) == 0;
}

static int precedence(const reeve_network_rule *rule)
{
    return (rule->effect != REEVE_NETWORK_CRAWLER) * 512 + rule->network.bits * 2 +
           (rule->site[0] != '\0');
}

/* The stronger of `best` and the rules in force for exactly the probe's network. */
static const reeve_network_rule *strongest(const reeve_rules *rules,
                                           const reeve_network_rule *probe, const char *site,
                                           reeve_time now, const reeve_network_rule *best)
{
    const reeve_network_rule *end = rules->networks + rules->network_count;
    const reeve_network_rule *rule =
        bsearch(probe, rules->networks, rules->network_count, sizeof *rule, compare_networks);
    while (rule && rule > rules->networks && compare_networks(rule - 1, probe) == 0) {
        rule--;
    }
    for (; rule && rule < end && compare_networks(rule, probe) == 0; rule++) {
        if (covers_site(rule->site, site) && (rule->expires == 0 || now < rule->expires) &&
            (!best || precedence(rule) > precedence(best))) {
            best = rule;
        }
    }
    return best;
}

const reeve_network_rule *reeve_model_find_network(const reeve_model *model, const char *site,
                                                   const reeve_address *address, reeve_time now)
{
    const reeve_network_rule *best = NULL;
    for (unsigned word = 0; word < REEVE_COUNT(model->prefix_lengths); word++) {
        for (uint64_t left = model->prefix_lengths[word]; left != 0; left &= left - 1) {
            unsigned bits = word * 64 + (unsigned)__builtin_ctzll(left);
            reeve_network_rule probe;
            probe.network = (reeve_network){reeve_address_mask(address, bits), (uint8_t)bits};
            best = strongest(&model->rules, &probe, site, now, best);
        }
    }
    return best;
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

bool reeve_model_marks_path(const reeve_model *model, const char *site, reeve_span path,
                            reeve_path_effect effect)
{
    for (size_t i = 0; i < model->rules.path_count; i++) {
        const reeve_path_rule *rule = &model->rules.paths[i];
        if (rule->effect == effect && covers_site(rule->site, site) &&
            matches_path(reeve_span_of(rule->path), path)) {
            return true;
        }
    }
    return false;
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

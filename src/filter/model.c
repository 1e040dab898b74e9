#include "filter/model.h"

#include <sodium.h>
#include <stdlib.h>

enum {
    MODEL_FORMAT = 0x50524d01
};

typedef enum {
    TEMPLATE,
    PATHS,
    NETWORKS,
    MODES,
    KINDS,
    PARDONS,
    COHORTS,
    RECORDS,
    LEARNER,
    SECTIONS
} section;

/* The sections follow in their order, each padded to 8 bytes. */
typedef struct {
    uint8_t checksum[16]; /* of all that follows it */
    uint64_t format;
    uint64_t sizes[SECTIONS];
    reeve_time published;
    reeve_keys keys;
    reeve_fleet_terms fleet;
    reeve_settings settings;
} model_header;

#define BYTES_OF(array, count) ((reeve_span){(const char *)(array), (count) * sizeof *(array)})

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static void list_sections(const reeve_model *model, reeve_span sections[SECTIONS])
{
    sections[TEMPLATE] = model->rules.page_template;
    sections[PATHS] = BYTES_OF(model->rules.paths, model->rules.path_count);
    sections[NETWORKS] = BYTES_OF(model->rules.networks, model->rules.network_count);
    sections[MODES] = BYTES_OF(model->rules.modes, model->rules.mode_count);
    sections[KINDS] = BYTES_OF(model->rules.kinds, model->rules.kind_count);
    sections[PARDONS] = BYTES_OF(model->pardons, model->pardon_count);
    sections[COHORTS] = BYTES_OF(model->cohorts, model->cohort_count);
    sections[RECORDS] = model->records;
    sections[LEARNER] = model->learner;
}

size_t reeve_model_size(const reeve_model *model)
{
    reeve_span sections[SECTIONS];
    list_sections(model, sections);
    size_t size = sizeof(model_header);
    for (int i = 0; i < SECTIONS; i++) {
        size += padded(sections[i].length);
    }
    return size;
}

static void checksum_of(const void *file, size_t size, uint8_t checksum[16])
{
    size_t start = offsetof(model_header, format);
    /* It guards against damage, not forgery, and SipHash is twice as fast as BLAKE2. */
    crypto_shorthash_siphashx24(checksum, (const uint8_t *)file + start, size - start,
                                (const uint8_t[16]){0});
}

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

void reeve_model_write(const reeve_model *model, void *bytes)
{
    reeve_span sections[SECTIONS];
    list_sections(model, sections);
    size_t size = reeve_model_size(model);
    model_header *header = memset(bytes, 0, size);
    header->format = MODEL_FORMAT;
    header->published = model->published;
    header->keys = model->keys;
    header->fleet = model->fleet;
    header->settings = model->rules.settings;
    char *starts[SECTIONS + 1] = {(char *)(header + 1)};
    for (int i = 0; i < SECTIONS; i++) {
        header->sizes[i] = sections[i].length;
        if (sections[i].length > 0) {
            memcpy(starts[i], sections[i].data, sections[i].length);
        }
        starts[i + 1] = starts[i] + padded(sections[i].length);
    }
    qsort(starts[NETWORKS], model->rules.network_count, sizeof(reeve_network_rule),
          compare_networks);
    qsort(starts[MODES], model->rules.mode_count, sizeof(reeve_site_mode), compare_modes);
    reeve_model_sort_cohorts((reeve_model_cohort *)starts[COHORTS], model->cohort_count);
    checksum_of(header, size, header->checksum);
}

static bool split_sections(reeve_span bytes, reeve_span sections[SECTIONS])
{
    const model_header *header = (const model_header *)bytes.data;
    if (bytes.length < sizeof *header || header->format != MODEL_FORMAT) {
        return false;
    }
    size_t offset = sizeof *header;
    for (int i = 0; i < SECTIONS; i++) {
        if (header->sizes[i] > bytes.length || padded(header->sizes[i]) > bytes.length - offset) {
            return false;
        }
        sections[i] = (reeve_span){bytes.data + offset, header->sizes[i]};
        offset += padded(header->sizes[i]);
    }
    uint8_t checksum[sizeof header->checksum];
    checksum_of(header, bytes.length, checksum);
    return offset == bytes.length && memcmp(checksum, header->checksum, sizeof checksum) == 0;
}

static bool rules_are_sound(const reeve_rules *rules)
{
    const reeve_settings *settings = &rules->settings;
    bool sound = REEVE_TEXT_IS_CLOSED(settings->operator_name) &&
                 REEVE_TEXT_IS_CLOSED(settings->contact) &&
                 settings->own_policy_count <= REEVE_OWN_POLICIES_MAX;
    for (size_t i = 0; i < REEVE_OWN_POLICIES_MAX; i++) {
        sound = sound && REEVE_TEXT_IS_CLOSED(settings->own_policies[i].name);
    }
    for (size_t i = 0; i < rules->path_count; i++) {
        sound = sound && REEVE_TEXT_IS_CLOSED(rules->paths[i].site) &&
                REEVE_TEXT_IS_CLOSED(rules->paths[i].path);
    }
    for (size_t i = 0; i < rules->network_count; i++) {
        sound = sound && REEVE_TEXT_IS_CLOSED(rules->networks[i].site) &&
                rules->networks[i].network.bits <= 128;
    }
    for (size_t i = 0; i < rules->mode_count; i++) {
        sound = sound && REEVE_TEXT_IS_CLOSED(rules->modes[i].site);
    }
    for (size_t i = 0; i < rules->kind_count; i++) {
        sound = sound && REEVE_TEXT_IS_CLOSED(rules->kinds[i].site) &&
                REEVE_TEXT_IS_CLOSED(rules->kinds[i].agent);
    }
    return sound;
}

static bool learner_is_sound(reeve_span bytes)
{
    const reeve_learner *learner = reeve_learner_open(bytes);
    return learner && reeve_learner_options_of(learner)->actions == REEVE_POLICIES_MAX;
}

bool reeve_model_open(reeve_span bytes, reeve_model *model)
{
    reeve_span sections[SECTIONS];
    if (!split_sections(bytes, sections)) {
        return false;
    }
    const model_header *header = (const model_header *)bytes.data;
    *model = (reeve_model){
        .published = header->published,
        .keys = header->keys,
        .fleet = header->fleet,
        .rules = {.settings = header->settings,
                  .page_template = sections[TEMPLATE],
                  .paths = (const reeve_path_rule *)sections[PATHS].data,
                  .path_count = sections[PATHS].length / sizeof(reeve_path_rule),
                  .networks = (const reeve_network_rule *)sections[NETWORKS].data,
                  .network_count = sections[NETWORKS].length / sizeof(reeve_network_rule),
                  .modes = (const reeve_site_mode *)sections[MODES].data,
                  .mode_count = sections[MODES].length / sizeof(reeve_site_mode),
                  .kinds = (const reeve_kind_rule *)sections[KINDS].data,
                  .kind_count = sections[KINDS].length / sizeof(reeve_kind_rule)},
        .pardons = (const reeve_pardon *)sections[PARDONS].data,
        .pardon_count = sections[PARDONS].length / sizeof(reeve_pardon),
        .records = sections[RECORDS],
        .learner = sections[LEARNER],
    };
    reeve_model_set_cohorts(model, (const reeve_model_cohort *)sections[COHORTS].data,
                            sections[COHORTS].length / sizeof(reeve_model_cohort));
    if (!rules_are_sound(&model->rules) ||
        (model->records.length != 0 && model->records.length != REEVE_RECORDS_SIZE) ||
        (model->learner.length != 0 && !learner_is_sound(model->learner))) {
        return false;
    }
    for (size_t i = 0; i < model->rules.network_count; i++) {
        unsigned bits = model->rules.networks[i].network.bits;
        model->prefix_lengths[bits / 64] |= (uint64_t)1 << (bits % 64);
    }
    return true;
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

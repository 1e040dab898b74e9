/* The model as a file: its layout, and writing and opening it. */
#include <sodium.h>

#include "filter/model.h"

enum {
    MODEL_FORMAT = 0x50524d02
};

typedef enum {
    TEMPLATE,
    PATHS,
    NETWORKS,
    NETWORK_KEYS,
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
    sections[NETWORK_KEYS] =
        (reeve_span){NULL, model->rules.network_count * sizeof(reeve_network_key)};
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

/* It guards against damage, not forgery. SipHash is twice as fast as BLAKE2; each sum keys the
 * next. */
void reeve_model_sum_slice(reeve_model_sum *sum, reeve_span file)
{
    const reeve_model_sum before = *sum;
    sum->length = REEVE_MIN(before.length + REEVE_MODEL_SLICE, file.length);
    reeve_span slice = reeve_span_after((reeve_span){file.data, sum->length},
                                        REEVE_MAX(before.length, offsetof(model_header, format)));
    crypto_shorthash_siphashx24(sum->value, (const uint8_t *)slice.data, slice.length,
                                before.value);
}

static reeve_model_sum sum_rest(reeve_model_sum sum, reeve_span file)
{
    while (sum.length < file.length) {
        reeve_model_sum_slice(&sum, file);
    }
    return sum;
}

void reeve_model_seal(void *bytes, size_t size)
{
    reeve_model_sum sum = sum_rest((reeve_model_sum){0}, (reeve_span){bytes, size});
    memcpy(bytes, sum.value, sizeof sum.value);
}

void reeve_model_write(const reeve_model *model, void *bytes)
{
    reeve_span sections[SECTIONS];
    list_sections(model, sections);
    size_t size = reeve_model_size(model);
    model_header *header = memset(bytes, 0, sizeof *header);
    header->format = MODEL_FORMAT;
    header->published = model->published;
    header->keys = model->keys;
    header->fleet = model->fleet;
    header->settings = model->rules.settings;
    char *starts[SECTIONS + 1] = {(char *)(header + 1)};
    for (int i = 0; i < SECTIONS; i++) {
        header->sizes[i] = sections[i].length;
        if (sections[i].data) {
            memcpy(starts[i], sections[i].data, sections[i].length);
        }
        starts[i + 1] = starts[i] + padded(sections[i].length);
        memset(starts[i] + sections[i].length, 0, padded(sections[i].length) - sections[i].length);
    }
    reeve_model_sort_paths((reeve_path_rule *)starts[PATHS], model->rules.path_count);
    reeve_networks_index((reeve_network_rule *)starts[NETWORKS], model->rules.network_count,
                         (reeve_network_key *)starts[NETWORK_KEYS]);
    reeve_model_sort_modes((reeve_site_mode *)starts[MODES], model->rules.mode_count);
    reeve_model_sort_cohorts((reeve_model_cohort *)starts[COHORTS], model->cohort_count);
    reeve_model_seal(bytes, size);
}

static bool split_sections(reeve_span bytes, reeve_model_sum sum, reeve_span sections[SECTIONS])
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
    sum = sum_rest(sum, bytes);
    return offset == bytes.length && memcmp(sum.value, header->checksum, sizeof sum.value) == 0;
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
    return reeve_model_open_summed(bytes, (reeve_model_sum){0}, model);
}

bool reeve_model_open_summed(reeve_span bytes, reeve_model_sum sum, reeve_model *model)
{
    reeve_span sections[SECTIONS];
    if (!split_sections(bytes, sum, sections)) {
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
        .network_keys = (const reeve_network_key *)sections[NETWORK_KEYS].data,
        .pardons = (const reeve_pardon *)sections[PARDONS].data,
        .pardon_count = sections[PARDONS].length / sizeof(reeve_pardon),
        .records = sections[RECORDS],
        .learner = sections[LEARNER],
    };
    reeve_model_set_cohorts(model, (const reeve_model_cohort *)sections[COHORTS].data,
                            sections[COHORTS].length / sizeof(reeve_model_cohort));
    return rules_are_sound(&model->rules) &&
           sections[NETWORK_KEYS].length ==
               model->rules.network_count * sizeof(reeve_network_key) &&
           reeve_networks_are_sound(&model->rules, model->network_keys) &&
           (model->records.length == 0 || model->records.length == REEVE_RECORDS_SIZE) &&
           (model->learner.length == 0 || learner_is_sound(model->learner));
}

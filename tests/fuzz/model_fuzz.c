/*
 * The model file. The input picks a genuine one and edits its parts; the checksum is then mended.
 * A model that nginx accepts must keep every promise that a genuine one does.
 */
#include <stdlib.h>

#include "node.h"

enum {
    CHECKSUM_SIZE = 16,
    SIZES_END = 104, /* the file begins with its format and the sizes of its sections */
    LEARNER_HEAD_SIZE = 128
};

/* A copy of each genuine model to be edited, and where its parts lie. */
static struct {
    reeve_span file;
    reeve_model parts;
} drafts[MODELS];

static void mend_checksum(reeve_span file)
{
    if (file.length >= CHECKSUM_SIZE) {
        reeve_model_seal((void *)file.data, file.length);
    }
}

static void edit_part(reeve_span *input, reeve_span file, const reeve_model *model)
{
    const reeve_rules *rules = &model->rules;
    const reeve_span parts[] = {
        {file.data, SIZES_END},
        {file.data, (size_t)(rules->page_template.data - file.data)},
        rules->page_template,
        BYTES_OF(rules->paths, rules->path_count),
        BYTES_OF(rules->networks, rules->network_count),
        BYTES_OF(model->network_keys, rules->network_count),
        BYTES_OF(rules->modes, rules->mode_count),
        BYTES_OF(rules->kinds, rules->kind_count),
        BYTES_OF(model->pardons, model->pardon_count),
        BYTES_OF(model->cohorts, model->cohort_count),
        model->records,
        {model->learner.data, REEVE_MIN(model->learner.length, LEARNER_HEAD_SIZE)},
        model->learner};
    fuzz_edit_part(input, parts, REEVE_COUNT(parts));
}

/* Reading on from an open text stays within the file, where ASan would not see it. */
static void check_texts(const reeve_rules *rules)
{
    const reeve_settings *settings = &rules->settings;
    EXPECT(REEVE_TEXT_IS_CLOSED(settings->operator_name) &&
           REEVE_TEXT_IS_CLOSED(settings->contact));
    for (size_t i = 0; i < settings->own_policy_count; i++) {
        EXPECT(REEVE_TEXT_IS_CLOSED(settings->own_policies[i].name));
    }
    for (size_t i = 0; i < rules->path_count; i++) {
        EXPECT(REEVE_TEXT_IS_CLOSED(rules->paths[i].site) &&
               REEVE_TEXT_IS_CLOSED(rules->paths[i].path));
    }
    for (size_t i = 0; i < rules->network_count; i++) {
        EXPECT(REEVE_TEXT_IS_CLOSED(rules->networks[i].site));
    }
    for (size_t i = 0; i < rules->mode_count; i++) {
        EXPECT(REEVE_TEXT_IS_CLOSED(rules->modes[i].site));
    }
    for (size_t i = 0; i < rules->kind_count; i++) {
        EXPECT(REEVE_TEXT_IS_CLOSED(rules->kinds[i].site) &&
               REEVE_TEXT_IS_CLOSED(rules->kinds[i].agent));
    }
}

void fuzz_prepare(void)
{
    for (fuzz_model which = 0; which < MODELS; which++) {
        size_t size = node_model(which).length;
        drafts[which].file = (reeve_span){memcpy(malloc(size), node_model(which).data, size), size};
        EXPECT(reeve_model_open(drafts[which].file, &drafts[which].parts));
    }
}

void fuzz_one(reeve_span input)
{
    fuzz_model which = fuzz_take(&input, 1) % MODELS;
    reeve_span resizing = {input.data, REEVE_MIN(input.length, 1)};
    input = reeve_span_after(input, 1);
    reeve_span file = drafts[which].file;
    memcpy((void *)file.data, node_model(which).data, file.length);
    while (input.length > 0) {
        edit_part(&input, file, &drafts[which].parts);
    }
    file = fuzz_resize(&resizing, file);
    mend_checksum(file);
    fuzz_node *node = node_start(file);
    if (node) {
        check_texts(&node->filter.model.rules);
        node_serve_everyone(node);
    }
}

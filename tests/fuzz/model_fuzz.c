/*
 * The model file. The input picks a genuine one and edits its parts; the checksum is then mended.
 * A model that nginx accepts must keep every promise that a genuine one does.
 */
#include <sodium.h>

#include "node.h"

enum {
    CHECKSUM_SIZE = 16,
    LEARNER_HEAD_SIZE = 128
};

static void mend_checksum(reeve_span file)
{
    if (file.length >= CHECKSUM_SIZE) {
        crypto_shorthash_siphashx24((uint8_t *)file.data,
                                    (const uint8_t *)file.data + CHECKSUM_SIZE,
                                    file.length - CHECKSUM_SIZE, (const uint8_t[16]){0});
    }
}

#define BYTES_OF(array, count) ((reeve_span){(const char *)(array), (count) * sizeof *(array)})

static void edit_part(reeve_span *input, reeve_span file, const reeve_model *model)
{
    const reeve_rules *rules = &model->rules;
    const reeve_span parts[] = {
        {file.data, (size_t)(rules->page_template.data - file.data)},
        rules->page_template,
        BYTES_OF(rules->paths, rules->path_count),
        BYTES_OF(rules->networks, rules->network_count),
        BYTES_OF(rules->modes, rules->mode_count),
        BYTES_OF(rules->kinds, rules->kind_count),
        BYTES_OF(model->pardons, model->pardon_count),
        BYTES_OF(model->cohorts, model->cohort_count),
        model->records,
        {model->learner.data, REEVE_MIN(model->learner.length, LEARNER_HEAD_SIZE)},
        model->learner};
    reeve_span part = parts[fuzz_take(input, 1) % REEVE_COUNT(parts)];
    fuzz_edit(input, (void *)part.data, part.length);
}

void fuzz_prepare(void)
{
    reeve_span file = fuzz_copy(node_model(MODEL_RULES));
    mend_checksum(file);
    EXPECT(reeve_span_equals(file, node_model(MODEL_RULES)));
    for (fuzz_model which = 0; which < MODELS; which++) {
        node_model(which);
    }
}

void fuzz_one(reeve_span input)
{
    reeve_span file = fuzz_copy(node_model(fuzz_take(&input, 1) % MODELS));
    reeve_span resizing = {input.data, REEVE_MIN(input.length, 1)};
    input = reeve_span_after(input, 1);
    reeve_model genuine;
    EXPECT(reeve_model_open(file, &genuine));
    while (input.length > 0) {
        edit_part(&input, file, &genuine);
    }
    file = fuzz_resize(&resizing, file);
    mend_checksum(file);
    fuzz_node *node = node_start(file);
    if (node) {
        node_serve_everyone(node);
    }
}

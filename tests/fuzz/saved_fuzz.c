/*
 * What the trainer saves, and hands to a node that joins. The input edits a genuine save, whose
 * checksum is then mended. Its tables are made small first, as another release might have them.
 * A save is signed, so its numbers are trusted: it is loaded and shown, but not computed with.
 */
#include <sodium.h>
#include <stdlib.h>

#include "filter/saving.h"
#include "filter/table.h"
#include "node.h"

enum {
    SMALL_CAPACITY = 16,
    LEARNER_HEAD_SIZE = 128
};

static reeve_span genuine;
static char *draft;
static size_t part_count;
static reeve_trainer_options options;

/* Returns the size. */
static size_t shrink_table(reeve_saved_part *part, reeve_span saved, char *to)
{
    reeve_table large =
        reeve_table_view((char *)saved.data + part->offset, part->capacity, part->size);
    reeve_table small = reeve_table_view(to, SMALL_CAPACITY, part->size);
    for (size_t place = 0; place < part->capacity; place++) {
        const void *value = reeve_table_at(&large, place);
        if (value) {
            memcpy(reeve_table_claim_like(&small, &large, place), value, part->size);
        }
    }
    part->capacity = SMALL_CAPACITY;
    return REEVE_TABLE_SIZE(SMALL_CAPACITY, (size_t)part->size);
}

static reeve_span shrink(reeve_span saved)
{
    char *bytes = calloc(1, saved.length);
    EXPECT(bytes);
    reeve_saved_header *header = memcpy(bytes, saved.data, sizeof *header);
    size_t size = sizeof *header;
    for (reeve_saved_part *part = header->parts; part->name[0]; part++, part_count++) {
        if (strchr(part->name, '.')) {
            continue;
        }
        size_t start = size;
        if (part->capacity > 0) {
            size += shrink_table(part, saved, bytes + start);
        } else {
            memcpy(bytes + start, saved.data + part->offset, part->size);
            size += part->size;
        }
        part->offset = (uint32_t)start;
    }
    return (reeve_span){bytes, size};
}

static void mend_checksum(reeve_span saved)
{
    size_t start = offsetof(reeve_saved_header, format);
    if (saved.length >= start) {
        crypto_shorthash_siphashx24((uint8_t *)saved.data, (const uint8_t *)saved.data + start,
                                    saved.length - start,
                                    reeve_keys_derive(&options.secret).signing.bytes);
    }
}

void fuzz_prepare(void)
{
    virtual_stage *stage = node_stage(MODEL_BESIEGED);
    options.secret = stage->options.secret;
    genuine = shrink(reeve_trainer_save(stage->trainer, stage->now));
    mend_checksum(genuine);
    draft = malloc(genuine.length);
    reeve_trainer *trainer = node_start_trainer(options);
    EXPECT(reeve_trainer_restore(trainer, genuine, NODE_TIME));
    EXPECT(reeve_trainer_alarms(trainer, NODE_TIME, &(reeve_alarm){0}, 1) == 1);
    stage_free(stage);
}

static void edit_part(reeve_span *input, reeve_span saved)
{
    const reeve_saved_header *header = (const reeve_saved_header *)saved.data;
    const reeve_saved_part *entry = &header->parts[fuzz_take(input, 1) % part_count];
    const char *tables = (const char *)(header + 1);
    const char *learner =
        saved.data + ((const reeve_saved_header *)genuine.data)->parts[part_count - 1].offset;
    const reeve_span parts[] = {{saved.data, offsetof(reeve_saved_header, parts)},
                                BYTES_OF(&entry->name, 1),
                                BYTES_OF(&entry->offset, 1),
                                BYTES_OF(&entry->size, 1),
                                BYTES_OF(&entry->capacity, 1),
                                {tables, (size_t)(learner - tables)},
                                {learner, LEARNER_HEAD_SIZE}};
    fuzz_edit_part(input, parts, REEVE_COUNT(parts));
}

void fuzz_one(reeve_span input)
{
    reeve_span resizing = {input.data, REEVE_MIN(input.length, 1)};
    input = reeve_span_after(input, 1);
    reeve_span saved = {memcpy(draft, genuine.data, genuine.length), genuine.length};
    while (input.length > 0) {
        edit_part(&input, saved);
    }
    saved = fuzz_resize(&resizing, saved);
    mend_checksum(saved);
    reeve_trainer *trainer = node_start_trainer(options);
    reeve_loaded loaded = reeve_trainer_load(trainer, saved);
    reeve_alarm alarms[SMALL_CAPACITY];
    for (size_t i = reeve_trainer_alarms(trainer, NODE_TIME, alarms, SMALL_CAPACITY); i-- > 0;) {
        EXPECT(loaded != REEVE_LOADED_NOTHING);
        EXPECT(*alarms[i].cause && reeve_context_is_valid(&alarms[i].example));
    }
}

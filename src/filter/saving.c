#include "filter/saving.h"

#include <sodium.h>
#include <stdalign.h>
#include <stdio.h>

#include "filter/saved_parts.h"

#define LEARNER_PART "learner"

enum {
    SAVED_FORMAT = 0x50524b02 /* of the header, and of the sets of a reeve_table */
};

_Static_assert(offsetof(reeve_knowledge, header) == 0, "the header comes first");
_Static_assert(offsetof(reeve_trainer, knowledge) + sizeof(reeve_knowledge) ==
                   sizeof(reeve_trainer),
               "the learner follows the knowledge directly");

static reeve_saved_part name_part(const char *table, const char *member)
{
    reeve_saved_part part = {0};
    snprintf(part.name, sizeof part.name, "%s%s%s", table, *member ? "." : "", member);
    return part;
}

static void list_part(reeve_saved_part *part, const char *table, const char *member, size_t offset,
                      size_t size)
{
    *part = name_part(table, member);
    part->offset = (uint32_t)offset;
    part->size = (uint32_t)size;
}

static void list_parts(reeve_trainer *trainer)
{
    reeve_saved_part *part = trainer->knowledge.header.parts;
    for (const reeve_saved_table *table = reeve_saved_tables; table->name; table++) {
        const reeve_table *view = reeve_saved_table_in(trainer, table);
        list_part(part, table->name, "",
                  (size_t)((const char *)view->sets - (const char *)&trainer->knowledge),
                  view->value_size);
        part++->capacity = (uint32_t)reeve_table_capacity(view);
        for (const reeve_value_member *member = table->members; member->name; member++) {
            list_part(part++, table->name, member->name, member->offset, member->size);
        }
    }
    list_part(part, LEARNER_PART, "", sizeof(reeve_knowledge), trainer->learner_size);
}

static void checksum_of(const reeve_trainer *trainer, reeve_span bytes, uint8_t checksum[16])
{
    reeve_span covered = reeve_span_after(bytes, offsetof(reeve_saved_header, format));
    crypto_shorthash_siphashx24(checksum, (const uint8_t *)covered.data, covered.length,
                                trainer->keys.signing.bytes);
}

reeve_span reeve_trainer_save(reeve_trainer *trainer, reeve_time now)
{
    reeve_saved_header *header = &trainer->knowledge.header;
    reeve_span bytes = {(const char *)&trainer->knowledge,
                        sizeof(reeve_knowledge) + trainer->learner_size};
    header->format = SAVED_FORMAT;
    header->time = now;
    list_parts(trainer);
    checksum_of(trainer, bytes, header->checksum);
    return bytes;
}

static const reeve_saved_header *header_of(reeve_span saved)
{
    return (const void *)saved.data;
}

static bool is_intact(const reeve_trainer *trainer, reeve_span saved)
{
    uint8_t checksum[sizeof header_of(saved)->checksum];
    if (saved.length < sizeof(reeve_saved_header) ||
        (uintptr_t)saved.data % alignof(reeve_saved_header) != 0) {
        return false;
    }
    checksum_of(trainer, saved, checksum);
    return memcmp(checksum, saved.data, sizeof checksum) == 0 &&
           header_of(saved)->format == SAVED_FORMAT;
}

/* A part that was not saved has no size. */
static reeve_saved_part find_part(reeve_span saved, const char *table, const char *member)
{
    const reeve_saved_part *parts = header_of(saved)->parts;
    reeve_saved_part wanted = name_part(table, member);
    for (size_t i = 0; i < REEVE_SAVED_PARTS_MAX; i++) {
        if (memcmp(parts[i].name, wanted.name, sizeof wanted.name) == 0) {
            return parts[i];
        }
    }
    return wanted;
}

static reeve_table saved_table(reeve_span saved, const char *name)
{
    reeve_saved_part part = find_part(saved, name, "");
    bool fits =
        part.offset % alignof(reeve_table_set) == 0 &&
        REEVE_TABLE_SIZE((uint64_t)part.capacity, 0) + (uint64_t)part.offset <= saved.length &&
        REEVE_TABLE_SIZE((uint64_t)part.capacity, part.size) <= saved.length - part.offset;
    return fits ? reeve_table_view((char *)saved.data + part.offset, part.capacity, part.size)
                : (reeve_table){0};
}

static void load_table(const reeve_table *view, const reeve_saved_table *table, reeve_span saved)
{
    reeve_table earlier = saved_table(saved, table->name);
    reeve_saved_part parts[REEVE_SAVED_PARTS_MAX] = {0};
    for (size_t i = 0; table->members[i].name; i++) {
        reeve_saved_part part = find_part(saved, table->name, table->members[i].name);
        if (part.size == table->members[i].size &&
            (size_t)part.offset + part.size <= earlier.value_size) {
            parts[i] = part;
        }
    }
    reeve_table_empty(view);
    for (size_t place = 0; place < reeve_table_capacity(&earlier); place++) {
        const char *from = reeve_table_at(&earlier, place);
        char *to = from ? reeve_table_claim_like(view, &earlier, place) : NULL;
        for (size_t i = 0; to && table->members[i].name; i++) {
            memcpy(to + table->members[i].offset, from + parts[i].offset, parts[i].size);
        }
    }
}

static const reeve_learner *saved_learner(const reeve_trainer *trainer, reeve_span saved)
{
    reeve_saved_part part = find_part(saved, LEARNER_PART, "");
    const reeve_learner *learner =
        part.size == trainer->learner_size && (size_t)part.offset + part.size <= saved.length
            ? reeve_learner_open((reeve_span){saved.data + part.offset, part.size})
            : NULL;
    const reeve_learner_options *own = reeve_learner_options_of(trainer->learner);
    return learner && reeve_learner_options_of(learner)->kind == own->kind &&
                   reeve_learner_options_of(learner)->actions == own->actions
               ? learner
               : NULL;
}

static void take_over_cohorts(reeve_trainer *trainer)
{
    trainer->watched_count = 0;
    for (size_t place = 0; place < REEVE_COHORTS_CAPACITY; place++) {
        reeve_cohort *cohort = reeve_table_at(&trainer->cohorts, place);
        if (cohort) {
            /* Another release may have had more of these. */
            cohort->cause = cohort->cause < REEVE_GAUGES ? cohort->cause : 0;
            cohort->kind = cohort->kind < REEVE_KINDS ? cohort->kind : 0;
            cohort->site[sizeof cohort->site - 1] = '\0';
            reeve_trainer_watch(trainer, cohort);
        }
    }
}

static void load(reeve_trainer *trainer, reeve_span saved, const reeve_learner *learner)
{
    for (const reeve_saved_table *table = reeve_saved_tables; table->name; table++) {
        load_table(reeve_saved_table_in(trainer, table), table, saved);
    }
    take_over_cohorts(trainer);
    if (learner) {
        memcpy(trainer->learner, learner, trainer->learner_size);
    }
    trainer->knowledge.header.time = header_of(saved)->time;
}

reeve_loaded reeve_trainer_load(reeve_trainer *trainer, reeve_span saved)
{
    if (!is_intact(trainer, saved)) {
        return REEVE_LOADED_NOTHING;
    }
    const reeve_learner *learner = saved_learner(trainer, saved);
    load(trainer, saved, learner);
    return learner ? REEVE_LOADED_ALL : REEVE_LOADED_BUT_LEARNER;
}

bool reeve_trainer_restore(reeve_trainer *trainer, reeve_span saved, reeve_time now)
{
    const reeve_learner *learner = is_intact(trainer, saved) ? saved_learner(trainer, saved) : NULL;
    if (learner) {
        load(trainer, saved, learner);
        reeve_trainer_resume(trainer, now);
    }
    return learner != NULL;
}

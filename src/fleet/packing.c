/* Each group of words is a mask that says which differ, and then those. */
#include "fleet/packing.h"

enum {
    WORD = REEVE_PACKED_WORD,
    GROUP = 32 * WORD
};

static uint32_t word_at(const char *place)
{
    uint32_t word;
    memcpy(&word, place, sizeof word);
    return word;
}

static char *pack_group(char *out, const char *group, const char *before, size_t size)
{
    char *end = out + WORD;
    uint32_t mask = 0;
    for (size_t at = 0; at < size; at += WORD) {
        if (word_at(group + at) != word_at(before + at)) {
            mask |= 1U << at / WORD;
            end = mempcpy(end, group + at, WORD);
        }
    }
    memcpy(out, &mask, sizeof mask);
    return end;
}

char *reeve_records_pack(char *out, const void *records, size_t count, size_t size)
{
    static const char zeros[GROUP];
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < size; at += GROUP) {
            const char *group = (const char *)records + i * size + at;
            out = pack_group(out, group, i > 0 ? group - size : zeros, REEVE_MIN(size - at, GROUP));
        }
    }
    return out;
}

static bool unpack_group(reeve_span *rest, char *group, size_t size)
{
    if (rest->length < WORD) {
        return false;
    }
    const char *word = rest->data + WORD;
    for (uint32_t mask = word_at(rest->data); mask != 0; mask &= mask - 1, word += WORD) {
        size_t at = (size_t)__builtin_ctz(mask) * WORD;
        if (at >= size || rest->data + rest->length - word < WORD) {
            return false;
        }
        memcpy(group + at, word, WORD);
    }
    *rest = reeve_span_after(*rest, (size_t)(word - rest->data));
    return true;
}

bool reeve_records_unpack(reeve_span *rest, void *records, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        char *record = (char *)records + i * size;
        if (i == 0) {
            memset(record, 0, size);
        } else {
            memcpy(record, record - size, size);
        }
        for (size_t at = 0; at < size; at += GROUP) {
            if (!unpack_group(rest, record + at, REEVE_MIN(size - at, GROUP))) {
                return false;
            }
        }
    }
    return true;
}

/* Writes each record as the words in which it differs from the one before, the first from zeros. */
#pragma once

#include <stdint.h>

#include "base/span.h"

enum {
    REEVE_PACKED_WORD = 4 /* bytes; a record's size must be a multiple */
};

/* Needs room for an eighth more than the records. Returns the end of what it wrote. */
char *reeve_records_pack(char *out, const void *records, size_t count, size_t size);

/* Takes what it has read off `rest`. False if that is malformed. */
REEVE_MUST_CHECK bool reeve_records_unpack(reeve_span *rest, void *records, size_t count,
                                           size_t size);

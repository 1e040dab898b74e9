/* What the fuzz targets share: their entry points, their assertion, and ways to read an input. */
#pragma once

#include <stdint.h>

#include "base/span.h"

/* Each target defines both. An input must leave nothing behind that changes the next one's fate. */
void fuzz_prepare(void);
void fuzz_one(reeve_span input);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
#define EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* Zeroed memory that lasts until the input is done. */
void *fuzz_allocate(size_t size);

/* A copy of exactly that size, so that reading one byte too many is seen. */
reeve_span fuzz_copy(reeve_span bytes);

/* Takes a number of that many bytes off the input; what is missing counts as zero. */
uint32_t fuzz_take(reeve_span *input, size_t bytes);

/*
 * Overwrites some bytes as the input's next few say. Binary formats are fuzzed as such edits to a
 * genuine sample, so that no stored input depends on their layout.
 */
void fuzz_edit(reeve_span *input, void *bytes, size_t size);

/* The same within one of the parts, so that a small part is hit as often as a large one. */
void fuzz_edit_part(reeve_span *input, const reeve_span *parts, size_t count);

#define BYTES_OF(array, count) ((reeve_span){(const char *)(array), (count) * sizeof *(array)})

/* The bytes, or a copy that is cut or padded with zeros, as the input's next byte says. */
reeve_span fuzz_resize(reeve_span *input, reeve_span bytes);

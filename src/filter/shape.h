/* A request's headers as the text that stands for their shape, and the hashes of recent ones. */
#pragma once

#include "base/hash.h"

enum {
    REEVE_SHAPES_REMEMBERED = 64
};

typedef struct {
    size_t length;
    char bytes[768];
} reeve_shape_text;

/* Starts zeroed. A shape is the longest text of a request, and few of them make up most traffic. */
typedef struct {
    struct reeve_hashed_shape {
        reeve_key key;
        uint64_t hash;
        reeve_shape_text text;
    } by_length[REEVE_SHAPES_REMEMBERED];
} reeve_shapes;

/* Adds a line, if it fits. */
static inline void reeve_shape_append(reeve_shape_text *shape, reeve_span line)
{
    if (line.length > 0 && line.length < sizeof shape->bytes - shape->length) {
        memcpy(shape->bytes + shape->length, line.data, line.length);
        shape->length += line.length;
        shape->bytes[shape->length++] = '\n';
    }
}

/* What reeve_hash_span gives for the text. */
uint64_t reeve_shapes_hash(reeve_shapes *shapes, const reeve_key *key,
                           const reeve_shape_text *shape);

#include "filter/shape.h"

uint64_t reeve_shapes_hash(reeve_shapes *shapes, const reeve_key *key,
                           const reeve_shape_text *shape)
{
    struct reeve_hashed_shape *last = &shapes->by_length[shape->length % REEVE_SHAPES_REMEMBERED];
    size_t size = offsetof(reeve_shape_text, bytes) + shape->length;
    if (last->hash == 0 || memcmp(&last->key, key, sizeof *key) != 0 ||
        memcmp(&last->text, shape, size) != 0) {
        last->key = *key;
        last->hash = reeve_hash_span(key, (reeve_span){shape->bytes, shape->length});
        memcpy(&last->text, shape, size);
    }
    return last->hash;
}

#include "learn/features.h"

#include <math.h>

enum {
    DEPTH_MAX = 5
};

typedef enum {
    BIAS,
    METHOD,
    FAMILY,
    KEY_ORDER,
    AGENT,
    SECTION,
    EXTENSION,
    REQUEST,
    FAMILY_EXTENSION,
    SHAPE,
    KEY,
    MAJOR_VERSION,
    WORD,
    FEATURE_KINDS
} feature_kind;

/* The larger a value, the more of a surprise its feature takes the blame for. */
static const float VALUES[FEATURE_KINDS] = {
    [BIAS] = 1,    [METHOD] = 1,        [FAMILY] = 1,  [KEY_ORDER] = 1,        [AGENT] = 1,
    [SECTION] = 1, [EXTENSION] = 1,     [REQUEST] = 1, [FAMILY_EXTENSION] = 1, [SHAPE] = 0.5F,
    [KEY] = 2,     [MAJOR_VERSION] = 1, [WORD] = 1};

static void add_with_value(reeve_description *description, feature_kind kind, uint64_t hash,
                           float value)
{
    reeve_description_add(description, reeve_hash_mix(hash, kind), value);
}

static void add(reeve_description *description, feature_kind kind, uint64_t hash)
{
    add_with_value(description, kind, hash, VALUES[kind]);
}

/* Of each of `siblings` features of a kind, which together weigh as much as a single one. */
static float shared_value(feature_kind kind, unsigned siblings)
{
    return VALUES[kind] / sqrtf((float)REEVE_MAX(siblings, 1));
}

static uint64_t hash_keys(const reeve_point *point, unsigned most)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < REEVE_MIN(point->key_count, most); i++) {
        hash = reeve_hash_mix(hash, point->keys[i]);
    }
    return hash;
}

static reeve_version major_of(reeve_version version)
{
    reeve_version major = 0;
    for (; version != 0 && version % 16 != REEVE_VERSION_DOT; version /= 16) {
        major = major * 16 + version % 16;
    }
    return major;
}

static void add_tokens(reeve_description *description)
{
    const reeve_point *point = &description->point;
    float key_value = shared_value(KEY, point->key_count);
    float version_value = shared_value(MAJOR_VERSION, point->version_count);
    float word_value = shared_value(WORD, point->word_count);
    for (unsigned i = 0; i < point->key_count; i++) {
        add_with_value(description, KEY, point->keys[i], key_value);
        if (point->versions[i] != 0) {
            uint64_t hash = reeve_hash_mix(point->keys[i], major_of(point->versions[i]));
            add_with_value(description, MAJOR_VERSION, hash, version_value);
        }
    }
    for (unsigned i = 0; i < point->word_count; i++) {
        add_with_value(description, WORD, point->words[i], word_value);
    }
}

static reeve_span extension_of(reeve_span path)
{
    size_t start = path.length;
    while (start > 0 && path.data[start - 1] != '.' && path.data[start - 1] != '/') {
        start--;
    }
    return start > 0 && path.data[start - 1] == '.' ? reeve_span_after(path, start)
                                                    : REEVE_SPAN("");
}

static unsigned depth_of(reeve_span path)
{
    unsigned depth = 0;
    for (size_t i = 0; i < path.length && depth < DEPTH_MAX; i++) {
        depth += path.data[i] == '/';
    }
    return depth;
}

void reeve_features_add(const reeve_key *key, reeve_span target, uint64_t agent_hash,
                        reeve_description *description)
{
    const reeve_point *point = &description->point;
    reeve_span query = target;
    reeve_span path = reeve_span_cut(&query, '?');
    reeve_span segments = reeve_span_after(path, 1);
    uint64_t family = hash_keys(point, 2);
    uint64_t extension = reeve_hash_span(key, extension_of(path));
    uint64_t request = reeve_hash_mix(reeve_hash_span(key, target), point->method);

    add(description, BIAS, 0);
    add(description, METHOD, point->method);
    add(description, FAMILY, family);
    add(description, KEY_ORDER, hash_keys(point, REEVE_POINT_KEYS_MAX));
    add(description, AGENT, agent_hash);
    add(description, SECTION, reeve_hash_span(key, reeve_span_cut(&segments, '/')));
    add(description, EXTENSION, extension);
    add(description, REQUEST, request);
    add(description, FAMILY_EXTENSION, reeve_hash_mix(family, extension));
    add(description, SHAPE, 2 * depth_of(path) + (query.length > 0));
    add_tokens(description);
}

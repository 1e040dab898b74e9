/* The paper's context as a point in its metric space: URL words, agent tokens, and a distance. */
#pragma once

#include "base/hash.h"

enum {
    REEVE_POINT_WORDS_MAX = 24,
    REEVE_POINT_KEYS_MAX = 24,
    REEVE_VERSION_DOT = 11
};

/* Up to 16 digits and dots, four bits each from the lowest: a digit plus 1, or the dot's code. */
typedef uint64_t reeve_version;

/* Words and keys are keyed hashes, each listed once. */
typedef struct {
    uint32_t method;
    uint8_t word_count, extra_characters, key_count, version_count;
    uint32_t words[REEVE_POINT_WORDS_MAX];
    uint32_t keys[REEVE_POINT_KEYS_MAX];
    reeve_version versions[REEVE_POINT_KEYS_MAX]; /* of each key; 0 for none */
} reeve_point;

/* Lists words and keys in the order of the text. */
void reeve_point_parse(const reeve_key *key, reeve_span method, reeve_span target, reeve_span agent,
                       reeve_point *point);

/* Orders words and keys by hash, as the distance needs them. */
void reeve_point_sort(reeve_point *point);

/* Whether its counts fit its arrays. */
bool reeve_point_is_valid(const reeve_point *point);

/* Between sorted points, in [0, 1]. It does not obey the triangle inequality. */
float reeve_point_distance(const reeve_point *a, const reeve_point *b);

/* A digest of a point, enough to tell that most others are far from it. */
typedef struct {
    uint64_t words, keys; /* one bit for each, chosen by its hash */
    float per_word, per_key;
} reeve_outline;

reeve_outline reeve_point_outline(const reeve_point *point);

/*
 * Writes the index of each of the `outlines` whose point may lie within its own `reaches` entry of
 * the point outlined by `from`, and returns how many there are. None that does is left out.
 */
unsigned reeve_outline_select(const reeve_outline *from, const reeve_outline *outlines,
                              const float *reaches, unsigned count, uint16_t *selected);

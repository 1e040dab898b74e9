/* The paper's context as a point in its metric space: URL words, agent tokens, and a distance. */
#pragma once

#include "base/hash.h"

enum {
    REEVE_POINT_WORDS_MAX = 24,
    REEVE_POINT_KEYS_MAX = 24,
    REEVE_VERSION_DOT = 11
};

/* Shares of the distance. The paper gives URL and agent half each, but not the URL's parts. */
#define REEVE_SHARE_WORD_COUNT (0.5F * 0.15F)
#define REEVE_SHARE_EXTRA (0.5F * 0.10F)
#define REEVE_SHARE_METHOD (0.5F * 0.15F)
#define REEVE_SHARE_WORDS (0.5F * 0.60F)
#define REEVE_SHARE_KEYS 0.25F
#define REEVE_SHARE_VERSIONS 0.25F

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

/* Makes a point, in this order. Keys and words are listed in the order of the text. */
void reeve_point_parse_agent(const reeve_key *key, reeve_span agent, reeve_point *point);
void reeve_point_add_request(const reeve_key *key, reeve_span method, reeve_span target,
                             reeve_point *point);

/* Orders words and keys by hash, as the distance needs them. */
void reeve_point_sort(reeve_point *point);

/* Whether its counts fit its arrays. */
bool reeve_point_is_valid(const reeve_point *point);

/* Between sorted points, in [0, 1]. It does not obey the triangle inequality. */
float reeve_point_distance(const reeve_point *a, const reeve_point *b);

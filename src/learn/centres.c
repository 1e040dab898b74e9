#include "learn/centres.h"

enum {
    WORDS,
    KEYS,
    VERSIONS
};

enum {
    BLOCK = 64 /* centres handled together, in loops that compilers turn into vector code */
};

_Static_assert(REEVE_CENTRES_MAX % BLOCK == 0, "the last block must be whole");
_Static_assert((int)REEVE_POINT_WORDS_MAX <= REEVE_POINT_KEYS_MAX, "a token list holds either");

static const float SHARES[REEVE_TOKEN_KINDS] = {REEVE_SHARE_WORDS, REEVE_SHARE_KEYS,
                                                REEVE_SHARE_VERSIONS};

/* Bounds are counted in 16 bits, with this many units to a distance of 1. */
static const float UNITS = 1 << 14;

typedef struct {
    unsigned count;
    uint8_t rows[REEVE_POINT_KEYS_MAX];
    uint8_t bits[REEVE_POINT_KEYS_MAX];
} token_list;

/* Rounded up, so that a bound stays below the distance. */
static int16_t token_share(const token_list *lists, unsigned kind)
{
    return (int16_t)(UNITS * SHARES[kind] / (float)lists[kind].count + 2);
}

static void add_token(token_list *lists, unsigned kind, uint64_t token)
{
    uint64_t hash = reeve_hash_mix(kind, token);
    token_list *list = &lists[kind];
    list->rows[list->count] = hash / 8 % REEVE_CENTRES_ROWS;
    list->bits[list->count++] = (uint8_t)(1U << hash % 8);
}

/*
 * Versions that are at all alike share their first character. As in the distance, keys stand in
 * where there is no version at all, and two empty lists match.
 */
static void list_tokens(const reeve_point *point, token_list *lists)
{
    for (unsigned i = 0; i < point->word_count; i++) {
        add_token(lists, WORDS, point->words[i]);
    }
    for (unsigned i = 0; i < point->key_count; i++) {
        add_token(lists, KEYS, point->keys[i]);
        if (point->versions[i] != 0 || point->version_count == 0) {
            add_token(lists, VERSIONS, (uint64_t)point->keys[i] * 16 + point->versions[i] % 16);
        }
    }
    for (unsigned kind = 0; kind < REEVE_TOKEN_KINDS; kind++) {
        if (lists[kind].count == 0) {
            add_token(lists, kind, 0);
        }
    }
}

void reeve_centres_put(reeve_centres *centres, unsigned index, const reeve_point *point,
                       float reach)
{
    centres->count += index == centres->count;
    centres->edition++;
    centres->reaches[index] = reach;
    centres->points[index] = *point;
    for (unsigned row = 0; row < REEVE_CENTRES_ROWS; row++) {
        centres->rows[row][index] = 0;
    }
    token_list lists[REEVE_TOKEN_KINDS] = {0};
    list_tokens(point, lists);
    for (unsigned kind = 0; kind < REEVE_TOKEN_KINDS; kind++) {
        centres->token_shares[kind][index] = token_share(lists, kind);
        for (unsigned i = 0; i < lists[kind].count; i++) {
            centres->rows[lists[kind].rows[i]][index] |= lists[kind].bits[i];
        }
    }
}

void reeve_centres_extend(reeve_centres *centres, unsigned index, float reach)
{
    if (reach > centres->reaches[index]) {
        centres->edition++;
        centres->reaches[index] = reach;
    }
}

static void lower_block(const reeve_centres *centres, size_t start, const token_list *lists,
                        unsigned kind, int16_t *restrict bounds)
{
    const token_list *list = &lists[kind];
    uint8_t shared[BLOCK] = {0};
    for (unsigned token = 0; token < list->count; token++) {
        const uint8_t *row = &centres->rows[list->rows[token]][start];
        uint8_t bit = list->bits[token];
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK; i++) {
            shared[i] = (uint8_t)(shared[i] + ((row[i] & bit) == bit));
        }
    }
    int16_t own_share = token_share(lists, kind);
    const int16_t *shares = &centres->token_shares[kind][start];
    for (size_t i = 0; i < BLOCK; i++) {
        bounds[i] = (int16_t)(bounds[i] - shared[i] * REEVE_MIN(shares[i], own_share));
    }
}

/* For each centre, a distance in units that the true one is no less than. */
static void bound_distances(const reeve_centres *centres, const reeve_point *point, int16_t *bounds)
{
    token_list lists[REEVE_TOKEN_KINDS] = {0};
    list_tokens(point, lists);
    for (size_t start = 0; start < centres->count; start += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++) {
            bounds[start + i] =
                (int16_t)(UNITS * (SHARES[WORDS] + SHARES[KEYS] + SHARES[VERSIONS]));
        }
        for (unsigned kind = 0; kind < REEVE_TOKEN_KINDS; kind++) {
            lower_block(centres, start, lists, kind, &bounds[start]);
        }
    }
}

void reeve_centres_find(const reeve_centres *centres, const reeve_point *point,
                        reeve_nearby *nearby)
{
    int16_t bounds[REEVE_CENTRES_MAX];
    bound_distances(centres, point, bounds);
    unsigned candidates = 0;
    for (unsigned i = 0; i < centres->count; i++) {
        nearby->indices[candidates] = (uint16_t)i;
        candidates += (float)bounds[i] <= UNITS * centres->reaches[i];
    }
    nearby->edition = centres->edition;
    nearby->count = 0;
    for (unsigned i = 0; i < candidates; i++) {
        uint16_t index = nearby->indices[i];
        float distance = reeve_point_distance(point, &centres->points[index]);
        nearby->indices[nearby->count] = index;
        nearby->distances[nearby->count] = distance;
        nearby->count += distance <= centres->reaches[index];
    }
}

unsigned reeve_centres_nearest(const reeve_centres *centres, const reeve_point *point, float within)
{
    int16_t bounds[REEVE_CENTRES_MAX];
    bound_distances(centres, point, bounds);
    unsigned count = centres->count;
    unsigned likeliest = 0;
    for (unsigned i = 1; i < count; i++) {
        likeliest = bounds[i] < bounds[likeliest] ? i : likeliest;
    }
    if (count > 0) {
        float distance = reeve_point_distance(point, &centres->points[likeliest]);
        within = REEVE_MIN(within, distance);
    }
    unsigned nearest = count;
    for (unsigned i = count; i-- > 0;) {
        float distance = (float)bounds[i] <= UNITS * within
                             ? reeve_point_distance(point, &centres->points[i])
                             : 2;
        if (distance <= within) {
            within = distance;
            nearest = i;
        }
    }
    return nearest;
}

bool reeve_centres_are_valid(const reeve_centres *centres)
{
    bool valid = centres->count <= REEVE_CENTRES_MAX;
    for (unsigned i = 0; valid && i < centres->count; i++) {
        valid = reeve_point_is_valid(&centres->points[i]);
    }
    return valid;
}

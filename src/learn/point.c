#include "learn/point.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_alphanumeric(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool is_in_word(char c)
{
    return is_alphanumeric(c) || c == '_' || c == '-';
}

static bool is_in_version(char c)
{
    return is_digit(c) || c == '.';
}

/* Removes and returns the leading characters for which `test` gives `wanted`. */
static inline reeve_span take(reeve_span *rest, bool (*test)(char), bool wanted)
{
    reeve_span run = {rest->data, 0};
    while (run.length < rest->length && test(rest->data[run.length]) == wanted) {
        run.length++;
    }
    *rest = reeve_span_after(*rest, run.length);
    return run;
}

/* Where `hash` is in the list, after appending it if need be. There must be room. */
static unsigned enlist(uint32_t *list, uint8_t *count, uint32_t hash)
{
    for (unsigned i = 0; i < *count; i++) {
        if (list[i] == hash) {
            return i;
        }
    }
    list[*count] = hash;
    return (*count)++;
}

/* Repeats use up the allowance of tokens too, which bounds the hashing. */
void reeve_point_add_request(const reeve_key *key, reeve_span method, reeve_span target,
                             reeve_point *point)
{
    point->method = (uint32_t)reeve_hash_span(key, method);
    size_t extra = 0;
    for (unsigned i = 0; i < REEVE_POINT_WORDS_MAX && target.length > 0; i++) {
        size_t gap = take(&target, is_in_word, false).length;
        reeve_span word = take(&target, is_in_word, true);
        extra += gap - (gap > 0 && word.length > 0);
        if (word.length > 0) {
            enlist(point->words, &point->word_count, (uint32_t)reeve_hash_span(key, word));
        }
    }
    point->extra_characters = (uint8_t)REEVE_MIN(extra, UINT8_MAX);
}

static reeve_version pack_version(reeve_span text)
{
    reeve_version version = 0;
    for (size_t i = 0; i < REEVE_MIN(text.length, 2 * sizeof version); i++) {
        unsigned code = text.data[i] == '.' ? REEVE_VERSION_DOT : text.data[i] - '0' + 1;
        version |= (reeve_version)code << (4 * i);
    }
    return version;
}

void reeve_point_parse_agent(const reeve_key *key, reeve_span agent, reeve_point *point)
{
    *point = (reeve_point){0};
    for (unsigned i = 0; i < REEVE_POINT_KEYS_MAX; i++) {
        take(&agent, is_alphanumeric, false);
        reeve_span name = take(&agent, is_alphanumeric, true);
        if (name.length == 0) {
            return;
        }
        unsigned at = enlist(point->keys, &point->key_count, (uint32_t)reeve_hash_span(key, name));
        if (agent.length < 2 || !is_digit(agent.data[1])) {
            continue;
        }
        agent = reeve_span_after(agent, 1);
        reeve_version version = pack_version(take(&agent, is_in_version, true));
        if (point->versions[at] == 0) {
            point->versions[at] = version;
            point->version_count++;
        }
    }
}

/* Sorts distinct `hashes`, and `versions` along with them unless that is NULL. */
static void sort_hashes(uint32_t *hashes, reeve_version *versions, unsigned count)
{
    for (unsigned sorted = 1; sorted < count; sorted++) {
        for (unsigned i = sorted; i > 0 && hashes[i - 1] > hashes[i]; i--) {
            uint32_t hash = hashes[i];
            hashes[i] = hashes[i - 1];
            hashes[i - 1] = hash;
            if (versions != NULL) {
                reeve_version version = versions[i];
                versions[i] = versions[i - 1];
                versions[i - 1] = version;
            }
        }
    }
}

void reeve_point_sort(reeve_point *point)
{
    sort_hashes(point->words, NULL, point->word_count);
    sort_hashes(point->keys, point->versions, point->key_count);
}

bool reeve_point_is_valid(const reeve_point *point)
{
    return point->word_count <= REEVE_POINT_WORDS_MAX && point->key_count <= REEVE_POINT_KEYS_MAX;
}

/* What `shared` lacks of the larger count, as a part of it. Nothing on either side is equal. */
static float unshared(float shared, unsigned a, unsigned b)
{
    unsigned larger = REEVE_MAX(a, b);
    return larger == 0 ? 0 : 1 - shared / (float)larger;
}

static float count_gap(unsigned a, unsigned b)
{
    return unshared((float)REEVE_MIN(a, b), a, b);
}

static float target_distance(const reeve_point *a, const reeve_point *b)
{
    unsigned shared = 0;
    for (unsigned i = 0, j = 0; i < a->word_count && j < b->word_count;) {
        uint32_t left = a->words[i];
        uint32_t right = b->words[j];
        shared += left == right;
        i += left <= right;
        j += left >= right;
    }
    return REEVE_SHARE_WORD_COUNT * count_gap(a->word_count, b->word_count) +
           REEVE_SHARE_EXTRA * count_gap(a->extra_characters, b->extra_characters) +
           REEVE_SHARE_METHOD * (float)(a->method != b->method) +
           REEVE_SHARE_WORDS * unshared((float)shared, a->word_count, b->word_count);
}

/* The common prefix as a part of the longer version. */
static float version_likeness(reeve_version a, reeve_version b)
{
    if (a == b) {
        return (float)(a != 0);
    }
    int common = __builtin_ctzll(a ^ b) / 4;
    int longer = 16 - __builtin_clzll(a | b) / 4;
    return (float)common / (float)longer;
}

static float agent_distance(const reeve_point *a, const reeve_point *b)
{
    unsigned shared = 0;
    float likeness = 0;
    for (unsigned i = 0, j = 0; i < a->key_count && j < b->key_count;) {
        uint32_t left = a->keys[i];
        uint32_t right = b->keys[j];
        if (left == right) {
            shared++;
            likeness += version_likeness(a->versions[i], b->versions[j]);
        }
        i += left <= right;
        j += left >= right;
    }
    float keys = unshared((float)shared, a->key_count, b->key_count);
    bool versioned = a->version_count > 0 || b->version_count > 0;
    float versions = versioned ? unshared(likeness, a->version_count, b->version_count) : keys;
    return REEVE_SHARE_KEYS * keys + REEVE_SHARE_VERSIONS * versions;
}

float reeve_point_distance(const reeve_point *a, const reeve_point *b)
{
    float distance = target_distance(a, b) + agent_distance(a, b);
    return REEVE_MIN(distance, 1.0F);
}

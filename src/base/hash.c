#include "base/hash.h"

#include <sodium.h>

uint64_t reeve_hash_span(const reeve_key *key, reeve_span span)
{
    uint64_t hash;
    const char *data = span.length > 0 ? span.data : "";
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)data, span.length, key->bytes);
    return hash;
}

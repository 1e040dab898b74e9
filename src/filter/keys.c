#include "filter/keys.h"

#include <sodium.h>

reeve_keys reeve_keys_derive(const reeve_secret *secret)
{
    reeve_keys keys;
    crypto_kdf_derive_from_key(keys.tables.bytes, sizeof keys.tables, 1, "portreev", secret->bytes);
    crypto_kdf_derive_from_key(keys.signing.bytes, sizeof keys.signing, 2, "portreev",
                               secret->bytes);
    return keys;
}

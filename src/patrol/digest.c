#include "patrol/digest.h"

#include <openssl/evp.h>
#include <sodium.h>
#include <stdlib.h>

/* Kept, because looking the algorithm up costs as much as hashing a small file. */
static EVP_MD *algorithm;
static EVP_MD_CTX *context;

/* Only lack of memory fails here, and a wrong digest would be taken for a finding. */
static void require(bool succeeded)
{
    if (!succeeded) {
        abort();
    }
}

void reeve_digest_begin(void)
{
    if (!context) {
        algorithm = EVP_MD_fetch(NULL, "SHA256", NULL);
        context = EVP_MD_CTX_new();
    }
    require(algorithm && context && EVP_DigestInit_ex(context, algorithm, NULL));
}

void reeve_digest_add(reeve_span bytes)
{
    require(EVP_DigestUpdate(context, bytes.data, bytes.length));
}

void reeve_digest_add_text(const char *text)
{
    reeve_digest_add((reeve_span){text, strlen(text) + 1});
}

reeve_digest reeve_digest_end(void)
{
    unsigned char bytes[REEVE_DIGEST_LENGTH / 2];
    reeve_digest digest;
    require(EVP_DigestFinal_ex(context, bytes, NULL));
    sodium_bin2hex(digest.text, sizeof digest.text, bytes, sizeof bytes);
    return digest;
}

reeve_digest reeve_digest_of(reeve_span bytes)
{
    reeve_digest_begin();
    reeve_digest_add(bytes);
    return reeve_digest_end();
}

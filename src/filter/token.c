#include "filter/token.h"

#include <sodium.h>

enum {
    MAC_SIZE = crypto_shorthash_siphashx24_BYTES,
    PAYLOAD_MAX = sizeof(reeve_challenge),
    NONCE_LENGTH_MAX = 20,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING
};

_Static_assert(sodium_base64_ENCODED_LEN(PAYLOAD_MAX + MAC_SIZE, BASE64) <= REEVE_TOKEN_SIZE,
               "a token fits its buffer");
_Static_assert(sizeof(reeve_clearance) != sizeof(reeve_challenge),
               "the payload's size, which is signed, tells the purposes apart");

static void sign(reeve_signer signer, const void *payload, size_t size, uint8_t mac[MAC_SIZE])
{
    uint8_t message[sizeof signer.site + PAYLOAD_MAX];
    memcpy(message, &signer.site, sizeof signer.site);
    memcpy(message + sizeof signer.site, payload, size);
    crypto_shorthash_siphashx24(mac, message, sizeof signer.site + size, signer.key->bytes);
}

static void seal(reeve_signer signer, const void *payload, size_t size, char *token)
{
    uint8_t bytes[PAYLOAD_MAX + MAC_SIZE];
    memcpy(bytes, payload, size);
    sign(signer, payload, size, bytes + size);
    sodium_bin2base64(token, REEVE_TOKEN_SIZE, bytes, size + MAC_SIZE, BASE64);
}

static bool unseal(reeve_signer signer, reeve_span token, void *payload, size_t size)
{
    uint8_t bytes[PAYLOAD_MAX + MAC_SIZE];
    uint8_t expected[MAC_SIZE];
    size_t length = 0;
    if (token.length == 0 ||
        sodium_base642bin(bytes, sizeof bytes, token.data, token.length, NULL, &length, NULL,
                          BASE64) != 0 ||
        length != size + MAC_SIZE) {
        return false;
    }
    memcpy(payload, bytes, size);
    sign(signer, payload, size, expected);
    bool genuine = crypto_verify_16(expected, bytes + size) == 0;
    for (int i = 0; !genuine && signer.also_accepted && i < REEVE_OTHER_KEYS; i++) {
        signer.key = &signer.also_accepted[i];
        sign(signer, payload, size, expected);
        genuine = crypto_verify_16(expected, bytes + size) == 0;
    }
    return genuine;
}

void reeve_challenge_seal(reeve_signer signer, const reeve_challenge *challenge,
                          char token[REEVE_TOKEN_SIZE])
{
    seal(signer, challenge, sizeof *challenge, token);
}

bool reeve_challenge_open(reeve_signer signer, reeve_span token, reeve_time now,
                          reeve_challenge *challenge)
{
    return unseal(signer, token, challenge, sizeof *challenge) &&
           reeve_second_within(challenge->issued, REEVE_CHALLENGE_LIFETIME, now);
}

bool reeve_challenge_is_solved(reeve_span token, reeve_span nonce, uint32_t bits)
{
    if (nonce.length == 0 || nonce.length > NONCE_LENGTH_MAX || bits == 0 || bits > 32) {
        return false;
    }
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, (const uint8_t *)token.data, token.length);
    crypto_hash_sha256_update(&state, (const uint8_t *)nonce.data, nonce.length);
    crypto_hash_sha256_final(&state, digest);
    uint32_t start = (uint32_t)digest[0] << 24 | (uint32_t)digest[1] << 16 |
                     (uint32_t)digest[2] << 8 | digest[3];
    return start >> (32 - bits) == 0;
}

void reeve_clearance_seal(reeve_signer signer, const reeve_clearance *clearance,
                          char token[REEVE_TOKEN_SIZE])
{
    seal(signer, clearance, sizeof *clearance, token);
}

bool reeve_clearance_open(reeve_signer signer, reeve_span token, reeve_time now,
                          reeve_clearance *clearance)
{
    return unseal(signer, token, clearance, sizeof *clearance) &&
           reeve_clearance_is_current(clearance, now);
}

bool reeve_clearance_is_current(const reeve_clearance *clearance, reeve_time now)
{
    return reeve_second_within((reeve_second)clearance->issued, REEVE_CLEARANCE_LIFETIME, now);
}

/* SHA-256 in hexadecimal. It is libcrypto's, which unlike libsodium's uses the CPU's own. */
#pragma once

#include "base/span.h"

enum {
    REEVE_DIGEST_LENGTH = 64
};

typedef struct {
    char text[REEVE_DIGEST_LENGTH + 1];
} reeve_digest;

/* One digest is under way at a time, from begin to end. */
void reeve_digest_begin(void);
void reeve_digest_add(reeve_span bytes);

/* Adds the closing NUL too, so that neighbouring texts cannot run together. */
void reeve_digest_add_text(const char *text);
reeve_digest reeve_digest_end(void);

reeve_digest reeve_digest_of(reeve_span bytes);

#include "fleet/charter.h"

#include <endian.h>
#include <sodium.h>

#include "filter/token.h"

/* A clearance must not outlive the key after its own. */
#define ROTATION_INTERVAL REEVE_CLEARANCE_LIFETIME

static void set_week(reeve_charter *charter, reeve_time now)
{
    uint32_t left = htobe32(UINT32_MAX - (uint32_t)(now / ROTATION_INTERVAL));
    memcpy(charter->weeks_left, &left, sizeof left);
}

reeve_charter reeve_charter_found(const reeve_secret *secret, reeve_time founded, reeve_time now)
{
    reeve_charter charter = {.secret = *secret, .signing = reeve_keys_derive(secret).signing};
    uint64_t time = htobe64((uint64_t)founded);
    memcpy(charter.founded, &time, sizeof time);
    set_week(&charter, now);
    randombytes_buf(&charter.previous, sizeof charter.previous);
    randombytes_buf(&charter.next, sizeof charter.next);
    return charter;
}

reeve_charter reeve_charter_renew(const reeve_charter *charter, reeve_time now)
{
    reeve_charter renewed = *charter;
    set_week(&renewed, now);
    if (memcmp(renewed.weeks_left, charter->weeks_left, sizeof charter->weeks_left) >= 0) {
        return *charter;
    }
    renewed.previous = charter->signing;
    renewed.signing = charter->next;
    randombytes_buf(&renewed.next, sizeof renewed.next);
    return renewed;
}

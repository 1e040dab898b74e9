#include "filter/policy.h"

#include <sodium.h>

#include "filter/rules.h"

static const struct {
    const char *name, *cause, *remedy;
} reasons[REEVE_REASONS] = {
    [REEVE_REASON_CALM] = {"calm", "Nothing spoke against the visit.",
                           "Its own misconduct, or abuse that looks like it, would restrict it."},
    [REEVE_REASON_EXEMPT] = {"exempt", "The path is exempt.",
                             "Only a denied address is refused there."},
    [REEVE_REASON_ALLOWED] = {"allowed", "The operator has allowed the address.",
                              "It is judged again once that override ends."},
    [REEVE_REASON_DENIED] = {"denied", "The operator has denied the address.",
                             "Only removing that override lets it in."},
    [REEVE_REASON_DIFFERS] = {"differs", "Abuse was under way, but the visit looked different.",
                              "It would be restricted if the abuse took on its looks."},
    [REEVE_REASON_RESEMBLES] = {"resembles",
                                "The visit looked like abuse coming from many other addresses.",
                                "A browser passes the check, and a tool that retries when told "
                                "goes first. It ends by itself within minutes of the abuse."},
    [REEVE_REASON_SAMPLED] = {"sampled",
                              "It was one of a few visits checked to learn whether its kind are "
                              "real browsers.",
                              "A browser passes by itself, and each pass makes checks rarer."},
    [REEVE_REASON_CLEARED] = {"cleared", "The visit had passed a check.",
                              "Its own misconduct would void the clearance."},
    [REEVE_REASON_PROBING] = {"probing", "It kept asking for paths that are not there.",
                              "The block ends by itself, and a browser can pass the check."},
    [REEVE_REASON_PACE] = {"pace", "It fetched more, and faster, than a person does.",
                           "The block ends by itself, and a browser can pass the check."},
    [REEVE_REASON_WRITING] = {"writing", "It kept sending forms or passwords.",
                              "The block ends by itself, and a browser can pass the check."},
    [REEVE_REASON_SHARED_ADDRESS] = {"shared-address",
                                     "Other visits from its address had misbehaved.",
                                     "A browser passes the check and goes on at a person's pace. "
                                     "It ends by itself once the address is quiet."},
    [REEVE_REASON_CRAWLER] = {"crawler", "It is a verified crawler, asked to wait when too fast.",
                              "It goes on after Retry-After."},
    [REEVE_REASON_KIND_ALLOWED] = {"kind-allowed", "The operator has allowed its kind of visitor.",
                                   "Its own misconduct would still block it."},
    [REEVE_REASON_KIND_DENIED] = {"kind-denied", "The operator has denied its kind of visitor.",
                                  "Removing that override, or allowing its address, lets it in."},
    [REEVE_REASON_KIND_CHECKED] =
        {"kind-checked", "The operator has denied its kind, which may be a person's browser.",
         "A browser that opens a page passes the check and goes on."},
};

const char *reeve_policy_name(reeve_policy policy)
{
    static const char *const names[] = {"pass", "sandbox", "throttle", "check", "block", "own"};
    return names[REEVE_MIN(policy, REEVE_POLICY_OWN)];
}

const char *reeve_settings_policy_name(const reeve_settings *settings, reeve_policy policy)
{
    bool own = policy >= REEVE_POLICY_OWN && policy - REEVE_POLICY_OWN < settings->own_policy_count;
    return own ? settings->own_policies[policy - REEVE_POLICY_OWN].name : reeve_policy_name(policy);
}

const char *reeve_reason_name(reeve_reason reason)
{
    return reasons[reason].name;
}

const char *reeve_reason_cause(reeve_reason reason)
{
    return reasons[reason].cause;
}

const char *reeve_reason_remedy(reeve_reason reason)
{
    return reasons[reason].remedy;
}

/* An id is hex: 4 bytes of time, 1 of policy and reason, 4 of the visit, 1 of checksum. */
enum {
    ID_BYTES = REEVE_DECISION_ID_LENGTH / 2,
    REASON_BITS = 5
};

static uint8_t id_checksum(const uint8_t bytes[ID_BYTES])
{
    uint8_t sum = 0x5a;
    for (int i = 0; i < ID_BYTES - 1; i++) {
        sum = (uint8_t)(sum * 37 + bytes[i]);
    }
    return sum;
}

void reeve_decision_id_format(const reeve_decision_id *id, char text[REEVE_DECISION_ID_LENGTH + 1])
{
    uint8_t bytes[ID_BYTES];
    for (int i = 0; i < 4; i++) {
        bytes[3 - i] = (uint8_t)(id->time / REEVE_SECOND >> 8 * i);
        bytes[8 - i] = (uint8_t)(id->visit >> 8 * i);
    }
    bytes[4] = (uint8_t)(id->policy << REASON_BITS | id->reason);
    bytes[ID_BYTES - 1] = id_checksum(bytes);
    sodium_bin2hex(text, REEVE_DECISION_ID_LENGTH + 1, bytes, sizeof bytes);
}

bool reeve_decision_id_parse(reeve_span text, reeve_decision_id *id)
{
    uint8_t bytes[ID_BYTES];
    if (text.length != REEVE_DECISION_ID_LENGTH ||
        sodium_hex2bin(bytes, sizeof bytes, text.data, text.length, NULL, NULL, NULL) != 0 ||
        bytes[ID_BYTES - 1] != id_checksum(bytes)) {
        return false;
    }
    *id = (reeve_decision_id){.policy = bytes[4] >> REASON_BITS,
                              .reason = bytes[4] & ((1U << REASON_BITS) - 1)};
    for (int i = 0; i < 4; i++) {
        id->time = id->time << 8 | bytes[i];
        id->visit = id->visit << 8 | bytes[5 + i];
    }
    id->time *= REEVE_SECOND;
    return id->reason < REEVE_REASONS;
}

/*
 * The clearance cookie and the two ways to pass a check. The input's lines are a query for the
 * solution's URL, one for the waiting URL, a Cookie header and a decision id. In the first three, #
 * stands for the next character of the genuine token, ~ skips one, * is the rest, and N is the
 * solution.
 */
#include <sodium.h>
#include <stdio.h>

#include "filter/traits.h"
#include "node.h"

enum {
    TEXT_MAX = 1024
};

static char challenge[REEVE_TOKEN_SIZE], clearance[REEVE_TOKEN_SIZE], nonce[16];
static virtual_client holder;

static reeve_signer signer_of(const fuzz_node *node)
{
    const reeve_keys *keys = &node->filter.model.keys;
    return (reeve_signer){&keys->signing, reeve_site_key(&keys->tables, SITE_NAME), NULL};
}

void fuzz_prepare(void)
{
    fuzz_node *node = node_start(node_model(MODEL_CALM));
    reeve_second issued = reeve_second_of(node->now) - REEVE_WAIT_SECONDS;
    holder = client_create(SOFTWARE_CHROME, &(reeve_random){1});
    reeve_challenge_seal(
        signer_of(node),
        &(reeve_challenge){.clearance = 1, .visit = 2, .budget = 3, .issued = issued, .bits = 8},
        challenge);
    reeve_clearance_seal(signer_of(node), &(reeve_clearance){4, issued}, clearance);
    for (int i = 0; !reeve_challenge_is_solved(reeve_span_of(challenge), reeve_span_of(nonce), 8);
         i++) {
        snprintf(nonce, sizeof nonce, "%d", i);
    }
}

static reeve_span expand(reeve_span pattern, const char *token)
{
    char text[TEXT_MAX + REEVE_TOKEN_SIZE];
    char *end = text;
    reeve_span left = reeve_span_of(token);
    for (size_t i = 0; i < pattern.length && end < text + TEXT_MAX; i++) {
        char byte = pattern.data[i];
        left = left.length > 0 ? left : reeve_span_of(token);
        size_t used = byte == '*' ? left.length : byte == '#' || byte == '~';
        reeve_span part = byte == 'N' ? reeve_span_of(nonce)
                          : used == 0 ? (reeve_span){&byte, 1}
                                      : (reeve_span){left.data, byte == '~' ? 0 : used};
        end = mempcpy(end, part.data, part.length);
        left = reeve_span_after(left, used);
    }
    return fuzz_copy((reeve_span){text, (size_t)(end - text)});
}

/* Each request comes from a new address, so that none stands in for another. */
static reeve_decision ask(fuzz_node *node, const char *path, reeve_span query, reeve_span cookie)
{
    reeve_header headers[CLIENT_HEADERS_MAX];
    reeve_request request = client_request(&holder, PURPOSE_PAGE, path, headers);
    request.address.bytes[15] = (uint8_t)strlen(path);
    request.query = query;
    headers[request.header_count++] = (reeve_header){REEVE_SPAN("Cookie"), cookie};
    return node_serve(node, &request, &(reeve_response){.status = 200});
}

static bool holds(reeve_span text, const char *name, const char *token)
{
    char pair[2 * REEVE_TOKEN_SIZE];
    snprintf(pair, sizeof pair, "%s=%s", name, token);
    return reeve_span_contains(text, reeve_span_of(pair));
}

/* Whether some parameter's value starts the challenge's hash with a zero byte. */
static bool holds_solution(reeve_span query)
{
    uint8_t digest[crypto_hash_sha256_BYTES] = {1};
    while (query.length > 0 && digest[0] != 0) {
        reeve_span value = reeve_span_cut(&query, '&');
        reeve_span_cut(&value, '=');
        uint8_t *text = fuzz_allocate(sizeof challenge + value.length);
        memcpy(mempcpy(text, challenge, strlen(challenge)), value.data, value.length);
        crypto_hash_sha256(digest, text, strlen(challenge) + value.length);
    }
    return digest[0] == 0;
}

static void expect_genuine(const fuzz_node *node, const reeve_decision *decision, reeve_span query)
{
    reeve_clearance given;
    EXPECT(holds(query, "token", challenge));
    EXPECT(
        reeve_clearance_open(signer_of(node), reeve_span_of(decision->token), node->now, &given));
    EXPECT(given.visit == 1);
}

/* Few texts have the right checksum, so the same bytes are also taken as an id's numbers. */
static void check_decision_id(reeve_span input)
{
    reeve_decision_id id;
    char text[REEVE_DECISION_ID_LENGTH + 1];
    if (reeve_decision_id_parse(fuzz_copy(input), &id)) {
        reeve_decision_id_format(&id, text);
        EXPECT(reeve_span_equals_caseless(input, reeve_span_of(text)));
    }
    reeve_decision_id made = {.policy = fuzz_take(&input, 1) % REEVE_POLICIES_MAX};
    made.reason = fuzz_take(&input, 1) % 32;
    made.time = fuzz_take(&input, 4) * REEVE_SECOND;
    made.visit = fuzz_take(&input, 4);
    reeve_decision_id_format(&made, text);
    EXPECT(reeve_decision_id_parse(reeve_span_of(text), &id) == (made.reason < REEVE_REASONS));
    EXPECT(made.reason >= REEVE_REASONS || (id.policy == made.policy && id.reason == made.reason &&
                                            id.time == made.time && id.visit == made.visit));
}

void fuzz_one(reeve_span input)
{
    fuzz_node *node = node_start(node_model(MODEL_CALM));
    reeve_span query = expand(reeve_span_cut(&input, '\n'), challenge);
    reeve_decision decision = ask(node, REEVE_OWN_PATHS "solve", query, REEVE_SPAN(""));
    if (decision.action != REEVE_ACTION_BAD_SOLUTION) {
        expect_genuine(node, &decision, query);
        EXPECT(holds_solution(query));
    }
    query = expand(reeve_span_cut(&input, '\n'), challenge);
    decision = ask(node, REEVE_OWN_PATHS "wait", query, REEVE_SPAN(""));
    if (decision.action != REEVE_ACTION_START_OVER) {
        expect_genuine(node, &decision, query);
    }
    reeve_span pattern = reeve_span_cut(&input, '\n');
    reeve_span cookie = expand(pattern, clearance);
    decision = ask(node, "/page/1", REEVE_SPAN(""), cookie);
    EXPECT(!decision.cleared ||
           (holds(cookie, REEVE_CLEARANCE_COOKIE, clearance) && decision.visit_key == 4));
    EXPECT(!ask(node, "/page/22", REEVE_SPAN(""), expand(pattern, challenge)).cleared ||
           holds(expand(pattern, challenge), REEVE_CLEARANCE_COOKIE, clearance));
    check_decision_id(input);
}

#include "answers.h"

#include <stdlib.h>

#define REQUIRE(condition, rule) \
    if (!(condition)) {          \
        return rule;             \
    }

static reeve_span header_of(const reeve_answer *answer, const char *name)
{
    for (size_t i = 0; i < answer->header_count; i++) {
        if (reeve_span_equals(answer->headers[i].name, reeve_span_of(name))) {
            return answer->headers[i].value;
        }
    }
    return REEVE_SPAN("");
}

static size_t count_of(reeve_span text, const char *bytes, size_t byte_count)
{
    size_t count = 0;
    for (size_t i = 0; i < byte_count; i++) {
        for (reeve_span rest = text; rest.length > 0 && memchr(rest.data, bytes[i], rest.length);
             count++) {
            reeve_span_cut(&rest, bytes[i]);
        }
    }
    return count;
}

/* In a buffer of exactly the size that it asks for, which the caller frees. */
static char *build(const reeve_filter *filter, const reeve_request *request,
                   const reeve_decision *decision, reeve_answer *answer)
{
    size_t size = reeve_answer_build(filter, request, decision, NULL, 0, answer);
    char *buffer = malloc(REEVE_MAX(size, 1));
    if (reeve_answer_build(filter, request, decision, buffer, size, answer) != size) {
        abort();
    }
    return buffer;
}

static bool adds_markup(const reeve_filter *filter, reeve_request request, reeve_decision decision,
                        reeve_span body)
{
    request.target = decision.way_back = REEVE_SPAN("/");
    reeve_answer harmless;
    char *buffer = build(filter, &request, &decision, &harmless);
    bool adds = count_of(body, "<>\"'", 4) != count_of(harmless.body, "<>\"'", 4);
    free(buffer);
    return adds;
}

static const char *check_headers(const reeve_answer *answer, const reeve_decision *decision)
{
    reeve_action action = decision->action;
    for (size_t i = 0; i < answer->header_count; i++) {
        REQUIRE(count_of(answer->headers[i].value, "\r\n\0", 3) == 0, "a header is one line");
    }
    REQUIRE(reeve_span_equals(header_of(answer, "Cache-Control"), REEVE_SPAN("no-store")),
            "no cache may keep an answer");
    reeve_span location = header_of(answer, "Location");
    REQUIRE(answer->status / 100 != 3 || (reeve_span_starts(location, REEVE_SPAN("/")) &&
                                          !reeve_span_starts(location, REEVE_SPAN("//")) &&
                                          !reeve_span_starts(location, REEVE_SPAN("/\\")) &&
                                          count_of(location, "\t ", 2) == 0),
            "a redirect stays on the site");
    REQUIRE((header_of(answer, "Set-Cookie").length > 0) ==
                (action == REEVE_ACTION_CLEAR || action == REEVE_ACTION_CLEAR_AND_RETURN ||
                 (action == REEVE_ACTION_CHECK && decision->tests_cookies)),
            "only a passed check, or a fleet's check, sets a cookie");
    REQUIRE(answer->status != 429 || header_of(answer, "Retry-After").length > 0,
            "a 429 says how long to wait");
    return NULL;
}

static const char *check_refusal(const reeve_decision *decision, const reeve_answer *answer)
{
    reeve_decision_id id;
    REQUIRE(answer->status >= 300, "a refusal is never a 2xx");
    REQUIRE(answer->status >= 400 || answer->status == 307, "a redirect keeps method and body");
    REQUIRE(reeve_decision_id_parse(header_of(answer, "Portreeve-Id"), &id) &&
                id.policy == decision->id.policy && id.reason == decision->id.reason &&
                reeve_second_of(id.time) == reeve_second_of(decision->id.time),
            "a refusal's id holds its time, policy and reason");
    REQUIRE(!reeve_span_starts(answer->content_type, REEVE_SPAN("text/html")) ||
                reeve_kind_shows_page(decision->context.kind) || decision->reading.reads_pages,
            "only a client that asked for a page gets one");
    return NULL;
}

static const char *check_decision(const reeve_decision *decision, bool own_path)
{
    reeve_reason reason = decision->id.reason;
    REQUIRE(reeve_context_is_valid(&decision->context), "the context is valid");
    REQUIRE(decision->id.policy != REEVE_POLICY_BLOCK ||
                (reason != REEVE_REASON_RESEMBLES && reason != REEVE_REASON_SAMPLED &&
                 reason != REEVE_REASON_DIFFERS && reason != REEVE_REASON_CALM),
            "resemblance never blocks");
    REQUIRE(decision->action != REEVE_ACTION_DENY || reason == REEVE_REASON_DENIED ||
                reason == REEVE_REASON_KIND_DENIED,
            "only the operator refuses with no way on");
    REQUIRE(own_path || !decision->observing ||
                (decision->action == REEVE_ACTION_PROCEED && decision->bytes_per_second == 0 &&
                 decision->delay == 0),
            "observing restricts nobody");
    REQUIRE(!own_path || decision->action != REEVE_ACTION_PROCEED,
            "the filter's own URLs never reach the site");
    return NULL;
}

const char *answer_breaks_promise(const reeve_filter *filter, const reeve_request *request,
                                  const reeve_decision *decision)
{
    bool own_path = reeve_span_starts(request->path, REEVE_SPAN(REEVE_OWN_PATHS));
    const char *broken = check_decision(decision, own_path);
    if (broken || decision->action == REEVE_ACTION_PROCEED) {
        return broken;
    }
    reeve_answer answer;
    char *buffer = build(filter, request, decision, &answer);
    broken = check_headers(&answer, decision);
    if (!broken && !own_path) {
        broken = check_refusal(decision, &answer);
    }
    if (!broken && adds_markup(filter, *request, *decision, answer.body)) {
        broken = "a visitor's text stays text";
    }
    free(buffer);
    return broken;
}

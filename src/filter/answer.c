#include "filter/answer.h"

#include "base/asset.h"
#include "filter/page.h"

#define PUT(literal) reeve_writer_put(&draft->writer, REEVE_SPAN(literal))

typedef struct {
    const reeve_rules *rules;
    const reeve_request *request;
    const reeve_decision *decision;
    reeve_answer *answer;
    reeve_writer writer;
} answer_draft;

static void add_header(answer_draft *draft, const char *name, reeve_span value)
{
    draft->answer->headers[draft->answer->header_count++] =
        (reeve_header){reeve_span_of(name), value};
}

static void add_location(answer_draft *draft, reeve_span target)
{
    size_t start = draft->writer.length;
    reeve_writer_put_local_url(&draft->writer, target, false);
    add_header(draft, "Location", reeve_writer_since(&draft->writer, start));
}

static void add_clearance(answer_draft *draft)
{
    size_t start = draft->writer.length;
    PUT(REEVE_CLEARANCE_COOKIE "=");
    reeve_writer_put(&draft->writer, reeve_span_of(draft->decision->token));
    PUT("; Path=/; HttpOnly; SameSite=Lax; Max-Age=");
    reeve_writer_put_number(&draft->writer, reeve_second_of(REEVE_CLEARANCE_LIFETIME));
    if (draft->decision->reading.secure) {
        PUT("; Secure");
    }
    add_header(draft, "Set-Cookie", reeve_writer_since(&draft->writer, start));
}

/* Names the decision, and returns its id. */
static reeve_span add_decision(answer_draft *draft)
{
    char text[REEVE_DECISION_ID_LENGTH + 1];
    reeve_decision_id_format(&draft->decision->id, text);
    size_t start = draft->writer.length;
    reeve_writer_put(&draft->writer, (reeve_span){text, REEVE_DECISION_ID_LENGTH});
    reeve_span id = reeve_writer_since(&draft->writer, start);
    add_header(draft, "Portreeve-Id", id);
    add_header(draft, "Portreeve-Policy",
               reeve_span_of(reeve_policy_name(draft->decision->id.policy)));
    return (reeve_span){id.length > 0 ? id.data : "--------------------", REEVE_DECISION_ID_LENGTH};
}

static void refuse(answer_draft *draft, unsigned status, bool as_page)
{
    const reeve_decision *decision = draft->decision;
    reeve_span id = add_decision(draft);
    size_t start = draft->writer.length;
    if (decision->retry_seconds > 0) {
        reeve_writer_put_number(&draft->writer, decision->retry_seconds);
        add_header(draft, "Retry-After", reeve_writer_since(&draft->writer, start));
    }
    start = draft->writer.length;
    if (as_page) {
        reeve_page_write(&draft->writer, draft->rules, draft->request, decision, id);
        draft->answer->content_type = REEVE_SPAN("text/html; charset=utf-8");
    } else {
        reeve_page_write_plain(&draft->writer, draft->rules, decision, id);
        draft->answer->content_type = REEVE_SPAN("text/plain; charset=utf-8");
    }
    draft->answer->status = status;
    draft->answer->body = reeve_writer_since(&draft->writer, start);
}

static bool is_printable(reeve_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] >= 0x7f) {
            return false;
        }
    }
    return text.length > 0;
}

static void ask_to_resend(answer_draft *draft)
{
    draft->answer->status = 307;
    add_decision(draft);
    add_location(draft, draft->request->target);
    /* A foreign script follows a redirect only if allowed. The site's answer has its own say. */
    if (is_printable(draft->decision->reading.origin)) {
        add_header(draft, "Access-Control-Allow-Origin", draft->decision->reading.origin);
        add_header(draft, "Access-Control-Allow-Credentials", REEVE_SPAN("true"));
    }
}

static void send_back(answer_draft *draft)
{
    draft->answer->status = 303;
    add_location(draft, draft->decision->way_back);
}

static void send_file(answer_draft *draft, reeve_span content_type, const char *name)
{
    draft->answer->status = 200;
    draft->answer->content_type = content_type;
    draft->answer->body = reeve_asset_find(reeve_assets_check, name)->content;
}

static void compose(answer_draft *draft)
{
    const reeve_decision *decision = draft->decision;
    bool shows_page = reeve_kind_shows_page(decision->context.kind) && !decision->crawler;
    switch (decision->action) {
    case REEVE_ACTION_CHECK:
        refuse(draft, 403, true);
        if (decision->tests_cookies) {
            add_header(draft, "Set-Cookie",
                       REEVE_SPAN("portreeve_test=1; Path=" REEVE_OWN_PATHS
                                  "; HttpOnly; SameSite=Lax; Max-Age=60"));
        }
        break;
    case REEVE_ACTION_DENY:
    case REEVE_ACTION_BAD_SOLUTION:
        refuse(draft, 403, shows_page);
        break;
    case REEVE_ACTION_LATER:
    case REEVE_ACTION_KEEP_WAITING:
        refuse(draft, 429, shows_page || decision->action == REEVE_ACTION_KEEP_WAITING);
        break;
    case REEVE_ACTION_RESEND:
        ask_to_resend(draft);
        break;
    case REEVE_ACTION_CLEAR:
        draft->answer->status = 204;
        add_clearance(draft);
        break;
    case REEVE_ACTION_CLEAR_AND_RETURN:
        add_clearance(draft);
        send_back(draft);
        break;
    case REEVE_ACTION_START_OVER:
        send_back(draft);
        break;
    case REEVE_ACTION_BEACON:
        send_file(draft, REEVE_SPAN("image/svg+xml"), "beacon.svg");
        break;
    case REEVE_ACTION_SCRIPT:
        send_file(draft, REEVE_SPAN("text/javascript"), "check.js");
        break;
    case REEVE_ACTION_PROCEED:
    case REEVE_ACTION_NOT_FOUND:
        draft->answer->status = 404;
        break;
    }
}

size_t reeve_answer_build(const reeve_filter *filter, const reeve_request *request,
                          const reeve_decision *decision, char *buffer, size_t capacity,
                          reeve_answer *answer)
{
    *answer = (reeve_answer){0};
    answer_draft draft = {&filter->model.rules, request, decision, answer, {buffer, capacity, 0}};
    add_header(&draft, "Cache-Control", REEVE_SPAN("no-store"));
    compose(&draft);
    return draft.writer.length;
}

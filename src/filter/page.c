#include "filter/page.h"

#include "base/asset.h"

#define PUT(literal) reeve_writer_put(writer, REEVE_SPAN(literal))

typedef struct {
    reeve_writer *writer;
    const reeve_settings *settings;
    const reeve_request *request;
    const reeve_decision *decision;
    reeve_span id;
} page_parts;

/* A withheld form stays in the browser, which sends it again on a reload but not on a redirect. */
static bool holds_form(const reeve_decision *decision)
{
    return decision->context.kind == REEVE_KIND_FORM;
}

static void put_title(const page_parts *page)
{
    reeve_writer *writer = page->writer;
    if (page->decision->action == REEVE_ACTION_DENY) {
        PUT("Access refused");
    } else if (page->decision->action == REEVE_ACTION_CHECK) {
        PUT("Checking your browser");
    } else {
        PUT("One moment, please");
    }
}

static void put_wait_url(const page_parts *page, reeve_span way_back)
{
    reeve_writer *writer = page->writer;
    PUT(REEVE_OWN_PATHS "wait?token=");
    reeve_writer_put(writer, reeve_span_of(page->decision->token));
    PUT("&amp;to=");
    reeve_writer_put_local_url(writer, way_back, true);
}

static void put_way_on(const page_parts *page)
{
    if (page->decision->action == REEVE_ACTION_CHECK) {
        put_wait_url(page, page->request->target);
    } else {
        reeve_writer_put_local_url(page->writer, page->request->target, true);
    }
}

static void put_head(const page_parts *page)
{
    reeve_writer *writer = page->writer;
    const reeve_decision *decision = page->decision;
    bool checks = decision->action == REEVE_ACTION_CHECK;
    if (decision->action != REEVE_ACTION_DENY && !holds_form(decision)) {
        PUT("<meta http-equiv=\"refresh\" content=\"");
        reeve_writer_put_number(writer, checks ? REEVE_WAIT_SECONDS : decision->retry_seconds);
        PUT(";url=");
        put_way_on(page);
        PUT("\">");
    }
    if (checks) {
        PUT("<script src=\"" REEVE_OWN_PATHS "check.js\" defer></script>");
    }
}

static void put_form_advice(const page_parts *page)
{
    reeve_writer *writer = page->writer;
    PUT("<p role=\"status\">Your form has not been sent yet, and your browser still has it. ");
    if (page->decision->action != REEVE_ACTION_CHECK) {
        PUT("Wait a few seconds, then reload this page to send it.</p>");
        return;
    }
    PUT("This check takes a moment.</p><p>If nothing happens, <a target=\"_blank\" href=\"");
    put_wait_url(page, REEVE_SPAN("/"));
    PUT("\">pass the check in a new tab</a>, then reload this page to send the form.</p>");
}

static void put_main(const page_parts *page)
{
    reeve_writer *writer = page->writer;
    const reeve_decision *decision = page->decision;
    PUT("<main");
    if (decision->action == REEVE_ACTION_CHECK) {
        PUT(" id=\"check\" data-token=\"");
        reeve_writer_put(writer, reeve_span_of(decision->token));
        PUT("\" data-bits=\"");
        reeve_writer_put_number(writer, REEVE_CHALLENGE_BITS);
        /* A script's reload counts as the site's own request, so a foreign form is not reloaded. */
        if (holds_form(decision) && !decision->reading.same_origin) {
            PUT("\" data-foreign-form=\"");
        }
        PUT("\"");
    }
    PUT("><h1>");
    put_title(page);
    PUT("</h1>");
    if (decision->action == REEVE_ACTION_DENY) {
        PUT("<p>The operator of this site has refused access from your network or program. If that "
            "is a mistake, send them the reference below.</p>");
    } else if (holds_form(decision)) {
        put_form_advice(page);
    } else {
        PUT("<p role=\"status\">This site is fending off automated traffic. You need do nothing: "
            "your page will open by itself within a few seconds.</p><p><a href=\"");
        put_way_on(page);
        PUT("\">Continue to the page</a></p>");
    }
    PUT("</main>");
}

static void put_contact(const page_parts *page)
{
    reeve_writer *writer = page->writer;
    reeve_span contact = reeve_span_of(page->settings->contact);
    bool web = reeve_span_starts(contact, REEVE_SPAN("https://")) ||
               reeve_span_starts(contact, REEVE_SPAN("http://"));
    bool mail = !web && reeve_span_contains(contact, REEVE_SPAN("@")) &&
                !reeve_span_contains(contact, REEVE_SPAN(" ")) &&
                !reeve_span_contains(contact, REEVE_SPAN(":"));
    if (web || mail) {
        PUT("<a href=\"");
        reeve_writer_put(writer, mail ? REEVE_SPAN("mailto:") : REEVE_SPAN(""));
        reeve_writer_put_html(writer, contact);
        PUT("\">");
    }
    reeve_writer_put_html(writer,
                          contact.length > 0 ? contact : REEVE_SPAN("the operator of this site"));
    if (web || mail) {
        PUT("</a>");
    }
}

static void put_name(const page_parts *page)
{
    reeve_writer_put_html(page->writer, reeve_span_of(page->settings->operator_name));
}

static void put_id(const page_parts *page)
{
    reeve_writer_put(page->writer, page->id);
}

/* Returns the placeholder's length, or 0 if `text` starts with none. */
static size_t fill_placeholder(const page_parts *page, reeve_span text)
{
    static const struct {
        const char *name;
        void (*put)(const page_parts *page);
    } placeholders[] = {{"{{title}}", put_title},     {"{{head}}", put_head},
                        {"{{main}}", put_main},       {"{{name}}", put_name},
                        {"{{contact}}", put_contact}, {"{{id}}", put_id}};
    for (size_t i = 0; i < REEVE_COUNT(placeholders); i++) {
        reeve_span name = reeve_span_of(placeholders[i].name);
        if (reeve_span_starts(text, name)) {
            placeholders[i].put(page);
            return name.length;
        }
    }
    return 0;
}

void reeve_page_write(reeve_writer *writer, const reeve_rules *rules, const reeve_request *request,
                      const reeve_decision *decision, reeve_span id)
{
    const page_parts page = {writer, &rules->settings, request, decision, id};
    reeve_span rest = rules->page_template.length > 0
                          ? rules->page_template
                          : reeve_asset_find(reeve_assets_check, "page.html")->content;
    while (rest.length > 0) {
        size_t filled = fill_placeholder(&page, rest);
        if (filled == 0) {
            const char *next = memmem(rest.data + 1, rest.length - 1, "{{", 2);
            filled = next ? (size_t)(next - rest.data) : rest.length;
            reeve_writer_put(writer, (reeve_span){rest.data, filled});
        }
        rest = reeve_span_after(rest, filled);
    }
}

void reeve_page_write_plain(reeve_writer *writer, const reeve_rules *rules,
                            const reeve_decision *decision, reeve_span id)
{
    if (decision->action == REEVE_ACTION_DENY) {
        PUT("The operator of this site has refused access from your network or program.");
    } else if (decision->action == REEVE_ACTION_BAD_SOLUTION) {
        PUT("That does not solve a current check. Reload the page to get another.");
    } else {
        PUT("This site is fending off automated traffic. Try again in ");
        reeve_writer_put_number(writer, decision->retry_seconds);
        PUT(" seconds.");
    }
    PUT("\nReference: ");
    reeve_writer_put(writer, id);
    if (rules->settings.contact[0]) {
        PUT("\nContact: ");
        reeve_writer_put(writer, reeve_span_of(rules->settings.contact));
    }
    PUT("\n");
}

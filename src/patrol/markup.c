#include "patrol/markup.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "patrol/destination.h"
#include "patrol/html.h"
#include "patrol/script.h"

enum {
    SUBJECT_SIZE = 256,
    EXCERPT_SIZE = 100,
    WORD_LEAST = 3, /* bytes */
    WORD_SIZE = 48,
    BUILD_STAMP_LEAST = 8 /* characters of a hash in a file's name */
};

typedef struct {
    const char *url;
    const reeve_config_component *settings;
    reeve_pool pool; /* lasts for one element */
    json_t *items, *title, *text, *layout;
} surveyor;

/* What an element inherits. */
typedef struct {
    bool is_hidden, in_article;
    json_t *words; /* where its text goes; NULL for nowhere */
} surroundings;

static const struct {
    GumboTag tag;
    const char *attribute, *kind;
} references[] = {
    {GUMBO_TAG_SCRIPT, "src", "script"}, {GUMBO_TAG_SCRIPT, "href", "script"},
    {GUMBO_TAG_IFRAME, "src", "frame"},  {GUMBO_TAG_FRAME, "src", "frame"},
    {GUMBO_TAG_EMBED, "src", "frame"},   {GUMBO_TAG_OBJECT, "data", "frame"},
    {GUMBO_TAG_FORM, "action", "form"},  {GUMBO_TAG_BUTTON, "formaction", "form"},
    {GUMBO_TAG_BASE, "href", "base"},    {GUMBO_TAG_INPUT, "formaction", "form"},
    {GUMBO_TAG_A, "href", "link"},       {GUMBO_TAG_AREA, "href", "link"},
};

static const char *attribute_of(const GumboElement *element, const char *name)
{
    const GumboAttribute *attribute = gumbo_get_attribute(&element->attributes, name);
    return attribute ? attribute->value : "";
}

static void add_item(surveyor *s, const char *kind, const char *subject, const char *identity)
{
    char shown[SUBJECT_SIZE];
    char key[2 * SUBJECT_SIZE];
    reeve_text_printable(reeve_span_of(subject), shown, sizeof shown);
    reeve_text_printable(reeve_span_of(reeve_pool_format(&s->pool, "%s %s", kind, identity)), key,
                         sizeof key);
    json_object_set_new(s->items, key, json_pack("[ss]", kind, shown));
}

/* Without version numbers, ids and the hashes that bundlers put into names. */
static const char *without_stamps(surveyor *s, const char *text)
{
    char *plain = reeve_pool_allocate(&s->pool, strlen(text) + 1);
    for (char *end = plain; *text;) {
        size_t length = 0;
        bool has_digit = false;
        for (; isalnum((unsigned char)text[length]); length++) {
            has_digit |= isdigit((unsigned char)text[length]) != 0;
        }
        if (has_digit && (length >= BUILD_STAMP_LEAST || isdigit((unsigned char)*text))) {
            *end++ = '#';
        } else {
            length = REEVE_MAX(length, 1);
            end = mempcpy(end, text, length);
        }
        text += length;
    }
    return plain;
}

static reeve_destination resolve(surveyor *s, const char *reference)
{
    return reeve_destination_of(reference, s->url, &s->settings->trusted_hosts, &s->pool);
}

static void survey_code(surveyor *s, const char *code)
{
    reeve_script script = reeve_script_read(code);
    char excerpt[EXCERPT_SIZE];
    code += strspn(code, " \t\r\n");
    reeve_span_copy((reeve_span){code, strcspn(code, "\r\n")}, excerpt, sizeof excerpt);
    add_item(s, "script", reeve_pool_format(&s->pool, "inline: %s", excerpt), script.shape.text);
    json_t *hosts = json_object();
    if (script.loads) {
        reeve_script_hosts(code, hosts);
    }
    const char *host;
    json_t *unused;
    json_object_foreach (hosts, host, unused) {
        reeve_destination destination = resolve(s, reeve_pool_format(&s->pool, "//%s", host));
        if (!destination.is_own && !destination.is_trusted) {
            add_item(s, "script", reeve_pool_format(&s->pool, "inline code names %s", host), host);
        }
    }
    json_decref(hosts);
}

/* Authors and commenters add links all the time, but they neither hide them nor edit the frame. */
static bool is_watched_link(surveyor *s, const GumboElement *element, surroundings around)
{
    const char *rel = attribute_of(element, "rel");
    bool is_content = around.in_article || strcasestr(rel, "ugc") || strcasestr(rel, "nofollow") ||
                      strcasestr(rel, "sponsored");
    return around.is_hidden || strcmp(s->settings->links, "all") == 0 ||
           (strcmp(s->settings->links, "template") == 0 && !is_content);
}

static void survey_reference(surveyor *s, const char *kind, const char *reference, bool is_watched)
{
    reeve_destination to = resolve(s, reference);
    bool is_script = strcmp(kind, "script") == 0;
    bool is_embedded = is_script || strcmp(kind, "frame") == 0;
    if (strncasecmp(to.text, "javascript:", strlen("javascript:")) == 0) {
        survey_code(s, to.text);
    } else if (!is_watched || to.is_trusted) {
        return;
    } else if (!to.is_web) {
        if (is_embedded && strcasecmp(to.text, "about:blank") != 0) {
            add_item(s, kind, to.text, reeve_digest_of(reeve_span_of(to.text)).text);
        }
    } else if (is_embedded || !to.is_own) {
        const char *path = is_script || to.is_own ? without_stamps(s, to.path) : "";
        add_item(s, kind, to.text,
                 reeve_pool_format(&s->pool, "%s%s", to.is_own ? "" : to.host, path));
    }
}

static void survey_refresh(surveyor *s, const char *content)
{
    content += strspn(content, " 0123456789.;,");
    const char *equals = strchr(content, '=');
    if (equals && strncasecmp(content, "url", strlen("url")) == 0) {
        content = equals + strspn(equals, "= ");
    }
    survey_reference(s, "redirect", content + strspn(content, "'\""), true);
}

static void survey_attributes(surveyor *s, const GumboElement *element, surroundings around)
{
    for (size_t i = 0; i < REEVE_COUNT(references); i++) {
        const char *value =
            element->tag == references[i].tag ? attribute_of(element, references[i].attribute) : "";
        if (*value) {
            bool is_link = strcmp(references[i].kind, "link") == 0;
            survey_reference(s, is_link && around.is_hidden ? "hidden link" : references[i].kind,
                             value, !is_link || is_watched_link(s, element, around));
        }
    }
    for (unsigned i = 0; i < element->attributes.length; i++) {
        const GumboAttribute *attribute = element->attributes.data[i];
        if (strncmp(attribute->name, "on", 2) == 0 || strcmp(attribute->name, "srcdoc") == 0) {
            survey_code(s, attribute->value);
        }
    }
    if (strcasecmp(attribute_of(element, "http-equiv"), "refresh") == 0) {
        survey_refresh(s, attribute_of(element, "content"));
    } else if (strcasestr(attribute_of(element, "rel"), "stylesheet")) {
        survey_reference(s, "style", attribute_of(element, "href"), true);
    }
}

static bool hides(reeve_span property, const char *value)
{
    static const char *const vanishing[] = {"opacity", "font-size", "height", "width"};
    static const char *const moving[] = {"left", "top", "right", "text-indent", "margin-left"};
    static const double off_screen = -500; /* pixels */
    char *end;
    double number = strtod(value, &end);
    bool hidden = (reeve_span_equals_caseless(property, REEVE_SPAN("display")) &&
                   strncasecmp(value, "none", 4) == 0) ||
                  (reeve_span_equals_caseless(property, REEVE_SPAN("visibility")) &&
                   strncasecmp(value, "hidden", 6) == 0);
    for (size_t i = 0; i < REEVE_COUNT(vanishing); i++) {
        hidden |= reeve_span_equals_caseless(property, reeve_span_of(vanishing[i])) &&
                  end > value && (number == 0 || (number <= 1 && strncasecmp(end, "px", 2) == 0));
    }
    for (size_t i = 0; i < REEVE_COUNT(moving); i++) {
        hidden |=
            reeve_span_equals_caseless(property, reeve_span_of(moving[i])) && number < off_screen;
    }
    return hidden;
}

static bool is_hidden(const GumboElement *element)
{
    for (reeve_span style = reeve_span_of(attribute_of(element, "style")); style.length > 0;) {
        reeve_span value = reeve_span_cut(&style, ';');
        reeve_span property = reeve_span_trim(reeve_span_cut(&value, ':'));
        if (value.length > 0 && hides(property, value.data + strspn(value.data, " \t\n"))) {
            return true;
        }
    }
    return gumbo_get_attribute(&element->attributes, "hidden") != NULL;
}

static void add_words(json_t *words, const char *text)
{
    while (*text) {
        size_t length = 0;
        char word[WORD_SIZE];
        for (; isalpha((unsigned char)*text) || (unsigned char)*text >= 0x80; text++) {
            if (length < sizeof word) {
                word[length++] = (char)tolower((unsigned char)*text);
            }
        }
        if (length >= WORD_LEAST) {
            char key[WORD_SIZE];
            json_object_set(words, reeve_text_printable((reeve_span){word, length}, key, WORD_SIZE),
                            json_true());
        }
        text += length == 0;
    }
}

/* Any other type marks a block of data, which browsers do not run. */
static bool is_code(const GumboElement *script)
{
    const char *type = attribute_of(script, "type");
    return !type[strspn(type, " \t\r\n")] || strcasestr(type, "script") ||
           strcasestr(type, "module") || strcasestr(type, "importmap");
}

static void survey_layout(surveyor *s, const GumboElement *element)
{
    reeve_span classes = reeve_span_of(attribute_of(element, "class"));
    reeve_span first = reeve_span_cut(&classes, ' ');
    const char *name = reeve_pool_format(
        &s->pool, "%s.%.*s", gumbo_normalized_tagname(element->tag), (int)first.length, first.data);
    char key[WORD_SIZE];
    if (element->tag != GUMBO_TAG_HTML && element->tag != GUMBO_TAG_HEAD &&
        element->tag != GUMBO_TAG_BODY) {
        reeve_text_printable(reeve_span_of(without_stamps(s, name)), key, sizeof key);
        json_object_set(s->layout, key, json_true());
    }
}

static void survey_element(surveyor *s, const GumboElement *element, surroundings around)
{
    around.is_hidden |= is_hidden(element);
    around.in_article |= element->tag == GUMBO_TAG_ARTICLE;
    if (element->tag == GUMBO_TAG_TITLE && element->tag_namespace == GUMBO_NAMESPACE_HTML) {
        around.words = s->title;
    } else if (element->tag == GUMBO_TAG_SCRIPT || element->tag == GUMBO_TAG_STYLE) {
        around.words = NULL;
    }
    survey_attributes(s, element, around);
    if (!around.in_article) {
        survey_layout(s, element);
    }
    reeve_pool_free(&s->pool);
    bool holds_code = element->tag == GUMBO_TAG_SCRIPT && is_code(element);
    for (unsigned i = 0; i < element->children.length; i++) {
        const GumboNode *node = element->children.data[i];
        bool is_text = node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_CDATA;
        if (reeve_html_element(node)) {
            survey_element(s, &node->v.element, around);
        } else if (is_text && holds_code) {
            survey_code(s, node->v.text.text);
        } else if (is_text && around.words) {
            add_words(around.words, node->v.text.text);
        }
    }
}

json_t *reeve_markup_survey(reeve_span text, const char *url,
                            const reeve_config_component *settings, reeve_error *error)
{
    reeve_html html;
    if (!reeve_html_parse(text, &html, error)) {
        reeve_html_free(&html);
        return NULL;
    }
    surveyor s = {url, settings, {0}, json_object(), json_object(), json_object(), json_object()};
    survey_element(&s, html.root, (surroundings){.words = s.text});
    reeve_html_free(&html);
    reeve_pool_free(&s.pool);
    return json_pack("{so so so so}", "items", s.items, "title", s.title, "text", s.text, "layout",
                     s.layout);
}

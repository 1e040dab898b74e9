/* The types of setting that have nothing to do with networks. */
#include <confuse.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>

#include "config/setting.h"
#include "config/text_file.h"

#define DIGITS "0123456789"
#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-_."

static bool parse_switch(const reeve_value *value, void *member, reeve_error *error)
{
    int on = cfg_parse_boolean(value->text);
    *(bool *)member = on == 1;
    return on >= 0 || REEVE_FAIL(error, "takes true or false, not '%s'", value->text);
}

static bool read_scaled(const reeve_value *value, size_t digits, unsigned shift, uint64_t *number)
{
    errno = 0;
    uint64_t read = strtoull(value->text, NULL, 10);
    *number = read << shift;
    return digits > 0 && errno == 0 && read <= value->setting->most >> shift &&
           *number >= value->setting->least;
}

static bool parse_number(const reeve_value *value, void *member, reeve_error *error)
{
    size_t digits = strspn(value->text, DIGITS);
    return (!value->text[digits] && read_scaled(value, digits, 0, member)) ||
           REEVE_FAIL(error, "takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                      value->setting->least, value->setting->most, value->text);
}

static bool parse_size(const reeve_value *value, void *member, reeve_error *error)
{
    static const char *const units[] = {"", "k", "m", "g"};
    size_t digits = strspn(value->text, DIGITS);
    for (unsigned i = 0; i < REEVE_COUNT(units); i++) {
        if (strcasecmp(value->text + digits, units[i]) == 0 &&
            read_scaled(value, digits, 10 * i, member)) {
            return true;
        }
    }
    return REEVE_FAIL(error, "takes a size from %" PRIu64 "m to %" PRIu64 "g, not '%s'",
                      value->setting->least >> 20, value->setting->most >> 30, value->text);
}

static bool parse_duration(const reeve_value *value, void *member, reeve_error *error)
{
    static const struct {
        const char *name;
        uint64_t length;
    } units[] = {
        {"ms", 1}, {"", REEVE_SECOND}, {"s", REEVE_SECOND}, {"m", REEVE_MINUTE}, {"h", REEVE_HOUR}};
    const reeve_setting *setting = value->setting;
    size_t digits = strspn(value->text, DIGITS);
    uint64_t count = strtoull(value->text, NULL, 10);
    for (size_t i = 0; digits > 0 && i < REEVE_COUNT(units); i++) {
        if (strcmp(value->text + digits, units[i].name) == 0 &&
            count <= setting->most / units[i].length && count * units[i].length >= setting->least) {
            *(uint64_t *)member = count * units[i].length;
            return true;
        }
    }
    return REEVE_FAIL(
        error, "takes a time from %" PRIu64 "ms to %" PRIu64 "h, such as 30s or 5m, not '%s'",
        setting->least, setting->most / REEVE_HOUR, value->text);
}

static bool parse_share(const reeve_value *value, void *member, reeve_error *error)
{
    char *end;
    double share = strtod(value->text, &end);
    *(double *)member = share;
    return (end != value->text && !*end && share >= 0 && share <= 1) ||
           REEVE_FAIL(error, "takes a number from 0 to 1, such as 0.25, not '%s'", value->text);
}

static bool choose(const reeve_value *value, unsigned *index, reeve_error *error)
{
    const char *const *choices = value->setting->choices;
    const char *all = choices[0];
    for (*index = 0; choices[*index]; ++*index) {
        if (strcmp(choices[*index], value->text) == 0) {
            return true;
        }
        if (*index > 0) {
            all = reeve_pool_format(value->pool, "%s, %s", all, choices[*index]);
        }
    }
    return REEVE_FAIL(error, "takes one of %s, not '%s'", all, value->text);
}

/* A file saved as Latin-1 or Windows-1252 would show as garbage in pages and notifications. */
static bool check_utf8(const char *text, reeve_error *error)
{
    json_t *string = json_string(text);
    bool is_utf8 = string != NULL;
    json_decref(string);
    return is_utf8 || REEVE_FAIL(error, "is not UTF-8; save its file as UTF-8");
}

static bool parse_text(const reeve_value *value, void *member, reeve_error *error)
{
    unsigned index;
    if (!check_utf8(value->text, error) ||
        (value->setting->choices && !choose(value, &index, error))) {
        return false;
    }
    if (value->setting->most && strlen(value->text) > value->setting->most) {
        return REEVE_FAIL(error, "is too long; keep it within %" PRIu64 " bytes",
                          value->setting->most);
    }
    *(const char **)member = reeve_pool_copy(value->pool, reeve_span_of(value->text));
    return true;
}

static bool parse_word(const reeve_value *value, void *member, reeve_error *error)
{
    if (!value->text[0] || value->text[strspn(value->text, WORD_BYTES)]) {
        return REEVE_FAIL(error, "takes one word of letters, digits, '-', '_' and '.', not '%s'",
                          value->text);
    }
    return parse_text(value, member, error);
}

const char *reeve_value_path(const reeve_value *value)
{
    const char *text = value->text;
    if (text[0] == '~') {
        char *expanded = cfg_tilde_expand(text);
        text = expanded ? reeve_pool_copy(value->pool, reeve_span_of(expanded)) : text;
        free(expanded);
    }
    while (text[0] == '.' && text[1] == '/' && text[2] != '/') {
        text += 2;
    }
    bool from_top = text[0] == '/' || strcmp(value->folder, "/") == 0;
    return reeve_pool_format(value->pool, "%s%s%s", from_top ? "" : value->folder,
                             text[0] == '/' ? "" : "/", text);
}

static bool parse_path(const reeve_value *value, void *member, reeve_error *error)
{
    const char *path = reeve_value_path(value);
    *(const char **)member = path;
    if (!value->text[0]) {
        return REEVE_FAIL(error, "is empty; give it a path");
    }
    return strlen(path) < PATH_MAX - NAME_MAX || REEVE_FAIL(error, "is too long for a path");
}

/* nginx would take a `$` for a variable, and has no escape for one. */
static bool parse_pem(const reeve_value *value, void *member, reeve_error *error)
{
    return parse_path(value, member, error) &&
           (!strchr(*(const char **)member, '$') ||
            REEVE_FAIL(error, "cannot have a '$' in its path; move the file, or link to it"));
}

static bool parse_template(const reeve_value *value, void *member, reeve_error *error)
{
    reeve_span *page = member;
    if (!reeve_text_file_read(value->pool, reeve_value_path(value), REEVE_TEMPLATE_SIZE_MAX, page,
                              error)) {
        return REEVE_FAIL(error, "is unusable: %s", error->text);
    }
    if (!strstr(page->data, "{{head}}") || !strstr(page->data, "{{main}}")) {
        return REEVE_FAIL(error,
                          "lacks {{head}} or {{main}}, so nobody could pass a check; add both");
    }
    if (!strstr(page->data, "{{id}}")) {
        return REEVE_FAIL(error, "lacks {{id}}, which a refused visitor is asked to quote; add it");
    }
    return check_utf8(page->data, error);
}

static bool parse_learner(const reeve_value *value, void *member, reeve_error *error)
{
    unsigned index;
    if (!choose(value, &index, error)) {
        return false;
    }
    *(reeve_learner_kind *)member = (reeve_learner_kind)index;
    return true;
}

const reeve_value_type reeve_value_switch = {"BOOL", sizeof(bool), parse_switch};
const reeve_value_type reeve_value_number = {"N", sizeof(uint64_t), parse_number};
const reeve_value_type reeve_value_size = {"SIZE", sizeof(uint64_t), parse_size};
const reeve_value_type reeve_value_duration = {"TIME", sizeof(uint64_t), parse_duration};
const reeve_value_type reeve_value_share = {"SHARE", sizeof(double), parse_share};
const reeve_value_type reeve_value_text = {"TEXT", sizeof(char *), parse_text};
const reeve_value_type reeve_value_word = {"NAME", sizeof(char *), parse_word};
const reeve_value_type reeve_value_file = {"FILE", sizeof(char *), parse_path};
const reeve_value_type reeve_value_pem = {"FILE", sizeof(char *), parse_pem};
const reeve_value_type reeve_value_folder = {"DIR", sizeof(char *), parse_path};
const reeve_value_type reeve_value_template = {"FILE", sizeof(reeve_span), parse_template};
const reeve_value_type reeve_value_learner = {"NAME", sizeof(reeve_learner_kind), parse_learner};

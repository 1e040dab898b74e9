#include "patrol/script.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    HOST_SIZE = 256
};

static bool is_one_of(reeve_span name, const char *words)
{
    for (reeve_span rest = reeve_span_of(words); rest.length > 0;) {
        if (reeve_span_equals(name, reeve_span_cut(&rest, ' '))) {
            return true;
        }
    }
    return false;
}

static bool is_name_part(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* Code inside a template literal is left to be read as code. */
static const char *after_string(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && (quote == '`' || *at != '\n'); at++) {
        if (quote == '`' && at[0] == '$' && at[1] == '{') {
            return at;
        }
        at += at[0] == '\\' && at[1];
    }
    return at + (*at != '\0');
}

/* The end of the token at `at`. */
static const char *after_token(const char *at)
{
    if (*at == '"' || *at == '\'' || *at == '`') {
        return after_string(at);
    }
    if (strncmp(at, "//", 2) == 0) {
        return at + strcspn(at, "\r\n");
    }
    if (strncmp(at, "/*", 2) == 0) {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    const char *end = at;
    while (is_name_part(*end)) {
        end++;
    }
    return end > at ? end : at + 1;
}

/* Numbers are data, and a name with a digit is often made anew for each page. */
static bool is_lasting_name(reeve_span token)
{
    for (size_t i = 0; i < token.length; i++) {
        if (!is_name_part(token.data[i]) || isdigit((unsigned char)token.data[i])) {
            return false;
        }
    }
    return !is_one_of(token, "true false null undefined");
}

reeve_script reeve_script_read(const char *code)
{
    reeve_script script = {0};
    json_t *names = json_object();
    for (const char *end; *code; code = end) {
        end = after_token(code);
        reeve_span token = {code, (size_t)(end - code)};
        if (is_lasting_name(token)) {
            json_object_setn_nocheck(names, token.data, token.length, json_true());
            script.loads |= is_one_of(token, "src href location fetch open import write writeln "
                                             "innerHTML setAttribute sendBeacon WebSocket");
        }
    }
    char *sorted = json_dumps(names, JSON_SORT_KEYS | JSON_COMPACT);
    script.shape = reeve_digest_of(reeve_span_of(sorted ? sorted : ""));
    free(sorted);
    json_decref(names);
    return script;
}

static void add_host(reeve_span rest, json_t *hosts)
{
    char host[HOST_SIZE];
    size_t length = 0;
    for (; length < rest.length && length < HOST_SIZE; length++) {
        char c = rest.data[length];
        if (!isalnum((unsigned char)c) && c != '.' && c != '-') {
            break;
        }
        host[length] = (char)tolower((unsigned char)c);
    }
    if (length > 2 && memchr(host + 1, '.', length - 2)) {
        json_object_setn_nocheck(hosts, host, length, json_true());
    }
}

void reeve_script_hosts(const char *code, json_t *hosts)
{
    const reeve_span openings[] = {REEVE_SPAN("//"), REEVE_SPAN("\\/\\/")};
    for (const char *end; *code; code = end) {
        end = after_token(code);
        reeve_span rest = {code, *code == '/' ? 0 : (size_t)(end - code)};
        for (; rest.length > 0; rest = reeve_span_after(rest, 1)) {
            for (size_t i = 0; i < REEVE_COUNT(openings); i++) {
                if (reeve_span_starts(rest, openings[i])) {
                    add_host(reeve_span_after(rest, openings[i].length), hosts);
                }
            }
        }
    }
}

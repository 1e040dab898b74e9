#include "config/syntax.h"

#include <limits.h>
#include <stdlib.h>

/* libConfuse's time grows with the square of a token's length. */
enum {
    TOKEN_BYTES_MAX = 64 << 10
};

static bool refuse(const char *text, const char *place, const char *cause, reeve_error *error)
{
    int line = 1;
    for (; text < place; text++) {
        line += *text == '\n';
    }
    return REEVE_FAIL(error, "%d: %s", line, cause);
}

/* NULL if the quote is still open at the end of its line. */
static char *after_quote(char *quote)
{
    for (char *at = quote + 1; *at && *at != '\n'; at++) {
        if (*at == *quote) {
            return at + 1;
        }
        at += at[0] == '\\' && at[1];
    }
    return NULL;
}

/* Whether a `${NAME}` starts before `end` that is not closed, or has neither value nor default. */
static bool names_unset_variable(const char *at, const char *end)
{
    for (; at < end; at += at[0] == '\\' ? 2 : 1) {
        if (at[0] == '$' && at[1] == '{') {
            char name[PATH_MAX];
            reeve_span rest = {at + 2, strnlen(at + 2, sizeof name)};
            reeve_span inside = reeve_span_cut(&rest, '}');
            reeve_span_copy(inside, name, sizeof name);
            if (inside.data[inside.length] != '}' || (!strstr(name, ":-") && !getenv(name))) {
                return true;
            }
        }
    }
    return false;
}

/* What is wrong with the quoted text or single byte at `at`, which ends at `end`; else NULL. */
static const char *fault_of(const char *at, const char *end)
{
    if (*at != '\'' && names_unset_variable(at, end)) {
        return "an environment variable is not set; set it, or use single quotes";
    }
    if (*at == '*' || (at[0] == '+' && at[1] != '=')) {
        return "put a value with '*' or '+' in quotes; comments start with '#'";
    }
    if (*at == '=' && strchr("\n#", at[1 + strspn(at + 1, " \t")]) &&
        at[1 + strspn(at + 1, " \t\n")] != '{') {
        return "a value is missing after '='; give one, or remove the line";
    }
    if (strncmp(at, "\xc2\xa0", 2) == 0 || strncmp(at, "\xe2\x80", 2) == 0) {
        return "a no-break space or typographic sign stands outside quotes; retype it in ASCII";
    }
    return NULL;
}

bool reeve_syntax_prepare(char *text, reeve_error *error)
{
    const char *outermost = NULL;
    const char *separator = text;
    int depth = 0;
    for (char *at = text; *at;) {
        bool starts_word = at == text || strchr(" \t\n{}=,", at[-1]);
        if (*at == '#' || (starts_word && at[0] == '/' && at[1] == '/')) {
            memset(at, ' ', strcspn(at, "\n"));
        }
        char *end = *at == '"' || *at == '\'' ? after_quote(at) : at + 1;
        const char *fault = end ? fault_of(at, end) : "a quote is not closed on its line; close it";
        separator = *at == ',' || *at == '\n' ? at : separator;
        if (!fault && end - separator > TOKEN_BYTES_MAX) {
            fault = "over 64 KiB pass without a comma or line end; break the line";
        }
        if (fault) {
            return refuse(text, at, fault, error);
        }
        outermost = *at == '{' && depth == 0 ? at : outermost;
        depth += (*at == '{') - (*at == '}');
        at = end;
    }
    return depth <= 0 || refuse(text, outermost, "this '{' is never closed; add its '}'", error);
}

int reeve_syntax_pass_section(reeve_syntax_cursor *cursor)
{
    int opened = 0;
    int depth = 0;
    for (char last = ' '; *cursor->at && (opened == 0 || depth > 0);) {
        char *at = cursor->at;
        opened = *at == '{' && depth == 0 && !strchr("=$", last) ? cursor->line : opened;
        depth += (*at == '{') - (*at == '}');
        if (!strchr(" \t\n", *at)) {
            last = *at;
        }
        char *end = *at == '"' || *at == '\'' ? after_quote(at) : at + 1;
        for (; cursor->at < end; cursor->at++) {
            cursor->line += *cursor->at == '\n';
        }
    }
    return opened;
}

#include "config/syntax.h"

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

bool reeve_syntax_prepare(char *text, reeve_error *error)
{
    const char *outermost = NULL;
    int depth = 0;
    for (char *at = text; *at;) {
        bool starts_word = at == text || strchr(" \t\n{}=,", at[-1]);
        if (*at == '"' || *at == '\'') {
            char *end = after_quote(at);
            if (!end) {
                return refuse(text, at, "a quote is not closed on its line; close it", error);
            }
            at = end;
        } else if (*at == '#' || (starts_word && at[0] == '/' && at[1] == '/')) {
            size_t length = strcspn(at, "\n");
            at = (char *)memset(at, ' ', length) + length;
        } else if (*at == '*' || (at[0] == '+' && at[1] != '=')) {
            return refuse(text, at,
                          "put a value with '*' or '+' in quotes; comments start with '#'", error);
        } else {
            outermost = *at == '{' && depth == 0 ? at : outermost;
            depth += (*at == '{') - (*at == '}');
            at++;
        }
    }
    return depth <= 0 || refuse(text, outermost, "this '{' is never closed; add its '}'", error);
}

#include "config/text_file.h"

#include <errno.h>
#include <stdio.h>

static size_t end_lines_in_lf(char *text, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] != '\r') {
            text[kept++] = text[i];
        } else if (text[i + 1] != '\n') {
            text[kept++] = '\n';
        }
    }
    text[kept] = '\0';
    return kept;
}

bool reeve_text_file_read(reeve_pool *pool, const char *path, size_t most, reeve_span *text,
                          reeve_error *error)
{
    FILE *file = fopen(path, "rbe");
    char *bytes = reeve_pool_allocate(pool, most + 2);
    size_t length = file ? fread(bytes, 1, most + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file) {
        fclose(file);
    }
    if (cause) {
        return REEVE_FAIL(error, "cannot read %s: %s; check its path and permissions", path,
                          strerror(cause));
    }
    if (length > most) {
        return REEVE_FAIL(error, "%s is too large; keep it within %zu KiB", path, most / 1024);
    }
    if (memchr(bytes, '\0', length)) {
        return REEVE_FAIL(error, "%s is UTF-16 or not text; save it as UTF-8", path);
    }
    const reeve_span mark = REEVE_SPAN("\xef\xbb\xbf");
    *text = (reeve_span){bytes, end_lines_in_lf(bytes, length)};
    if (reeve_span_starts(*text, mark)) {
        *text = reeve_span_after(*text, mark.length);
    }
    return true;
}

#include "patrol/checksums.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "config/text_file.h"
#include "patrol/tree.h"

enum {
    FILE_SIZE_MAX = 64 << 20,
    PAIR_SIZE = REEVE_DIGEST_LENGTH + REEVE_PRINTABLE_SIZE(PATH_MAX)
};

bool reeve_checksums_vouch(const json_t *checksums, const char *key, const char *digest)
{
    char pair[PAIR_SIZE];
    return *digest && snprintf(pair, sizeof pair, "%s%s", digest, key) < PAIR_SIZE &&
           json_object_get(checksums, pair);
}

static bool is_digest(const char *text)
{
    return strspn(text, "0123456789abcdefABCDEF") == REEVE_DIGEST_LENGTH;
}

/* Undoes what sha256sum does to a name with a backslash or a line break. */
static void unescape(char *path)
{
    for (const char *from = path; (*path = *from); from++, path++) {
        if (*from == '\\' && from[1]) {
            from++;
            *path = *from == 'n' ? '\n' : *from == 'r' ? '\r' : *from;
        }
    }
}

/* Reads "DIGEST  PATH", "DIGEST *PATH" or "SHA256 (PATH) = DIGEST"; returns the path or NULL. */
static char *split(char *line, const char **digest)
{
    static const char opening[] = "SHA256 (";
    static const char closing[] = ") = ";
    size_t length = strlen(line);
    if (is_digest(line) && isblank((unsigned char)line[REEVE_DIGEST_LENGTH])) {
        char *path = line + REEVE_DIGEST_LENGTH + 1;
        *digest = line;
        return path + (*path == ' ' || *path == '*');
    }
    size_t tail = strlen(closing) + REEVE_DIGEST_LENGTH;
    if (length <= strlen(opening) + tail || strncmp(line, opening, strlen(opening)) != 0) {
        return NULL;
    }
    char *end = line + length - tail;
    *digest = end + strlen(closing);
    if (strncmp(end, closing, strlen(closing)) != 0 || !is_digest(*digest)) {
        return NULL;
    }
    *end = '\0';
    return line + strlen(opening);
}

static bool add_line(json_t *checksums, char *line, const char *root)
{
    bool is_escaped = *line == '\\';
    const char *digest;
    char *path = split(line + is_escaped, &digest);
    if (!path || !*path) {
        return false;
    }
    if (is_escaped) {
        unescape(path);
    }
    if (root && strncmp(path, root, strlen(root)) == 0 && path[strlen(root)] == '/') {
        path += strlen(root) + 1;
    }
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    char pair[PAIR_SIZE];
    for (size_t i = 0; i < REEVE_DIGEST_LENGTH; i++) {
        pair[i] = (char)tolower((unsigned char)digest[i]);
    }
    reeve_tree_key(reeve_span_of(path), pair + REEVE_DIGEST_LENGTH,
                   sizeof pair - REEVE_DIGEST_LENGTH);
    return json_object_set_nocheck(checksums, pair, json_true()) == 0;
}

static bool read_file(json_t *checksums, const char *name, const char *root, reeve_error *error)
{
    reeve_pool pool = {0};
    reeve_span text;
    bool succeeded = reeve_text_file_read(&pool, name, FILE_SIZE_MAX, &text, error);
    for (int number = 1; succeeded && text.length > 0; number++) {
        char *line = reeve_pool_copy(&pool, reeve_span_trim(reeve_span_cut(&text, '\n')));
        succeeded = !*line || *line == '#' || add_line(checksums, line, root) ||
                    REEVE_FAIL(error,
                               "%s:%d: expected a SHA-256 sum and a path, as sha256sum "
                               "writes them",
                               name, number);
    }
    reeve_pool_free(&pool);
    return succeeded;
}

json_t *reeve_checksums_read(const reeve_texts *patterns, const char *root, reeve_error *error)
{
    json_t *checksums = json_object();
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < patterns->count; i++) {
        glob_t files = {0};
        glob(patterns->items[i], GLOB_NOMAGIC, NULL, &files);
        for (size_t j = 0; succeeded && j < files.gl_pathc; j++) {
            succeeded = read_file(checksums, files.gl_pathv[j], root, error);
        }
        globfree(&files);
    }
    if (!succeeded) {
        json_decref(checksums);
    }
    return succeeded ? checksums : NULL;
}

#include "sim/sheet_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "system/memory.h"

enum {
    FILE_BYTES_MAX = 256 << 20,
    BLOCK_BYTES = 64 << 10
};

static bool load(const char *path, char **text, size_t *length, reeve_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return REEVE_FAIL(error, "cannot read %s: %s; check its path and permissions", path,
                          strerror(errno));
    }
    FILE *copy = open_memstream(text, length);
    char block[BLOCK_BYTES];
    /* A file that is known to be too large is not read at all. */
    struct stat facts;
    bool too_large = fstat(fileno(file), &facts) == 0 && facts.st_size > FILE_BYTES_MAX;
    size_t total = too_large ? SIZE_MAX : 0;
    bool copied = copy != NULL;
    while (copied && !feof(file) && total <= FILE_BYTES_MAX) {
        size_t count = fread(block, 1, sizeof block, file);
        copied = !ferror(file) && fwrite(block, 1, count, copy) == count;
        total += count;
    }
    int cause = errno;
    fclose(file);
    if (!copy || fclose(copy) != 0 || !copied) {
        return REEVE_FAIL(error, "cannot read %s: %s", path, strerror(cause));
    }
    return total <= FILE_BYTES_MAX ||
           REEVE_FAIL(error, "%s is larger than %d MiB; use a part of it", path,
                      FILE_BYTES_MAX >> 20);
}

/* Replaces UTF-16, which spreadsheets call Unicode text, by UTF-8. */
static bool decode(const char *path, char **text, size_t *length, reeve_error *error)
{
    reeve_span raw = {*text, *length};
    if (reeve_span_starts(raw, REEVE_SPAN("\xff\xfe")) ||
        reeve_span_starts(raw, REEVE_SPAN("\xfe\xff"))) {
        size_t room = 2 * raw.length;
        char *decoded = reeve_allocate(room);
        char *in = *text;
        char *out = decoded;
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        bool converted = iconv(converter, &in, length, &out, &room) != (size_t)-1;
        iconv_close(converter);
        free(*text);
        *text = decoded;
        *length = 2 * raw.length - room;
        if (!converted) {
            return REEVE_FAIL(error, "%s is not valid UTF-16; save it as CSV in UTF-8", path);
        }
    }
    return !memchr(*text, 0, *length) ||
           REEVE_FAIL(error,
                      "%s is not text (is it a workbook, or compressed?); save it as CSV in UTF-8",
                      path);
}

bool reeve_sheet_file_read(const char *path, char **text, size_t *length, reeve_error *error)
{
    *text = NULL;
    return load(path, text, length, error) && decode(path, text, length, error);
}

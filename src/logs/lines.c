#include "logs/lines.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "system/memory.h"

enum {
    BLOCK_SIZE = 64 << 10
};

struct reeve_lines {
    const char *path;
    gzFile file;
    struct archive *archive;
    reeve_span block; /* what is left of libarchive's */
    bool ended, has_line_feeds;
    size_t held; /* bytes of a line that began in an earlier block */
    char holder[REEVE_LINE_MAX];
    char input[BLOCK_SIZE];
};

static bool fail(const reeve_lines *lines, reeve_error *error)
{
    const char *cause = archive_error_string(lines->archive);
    if (archive_errno(lines->archive) == EISDIR) {
        return REEVE_FAIL(error, "%s is a folder; name the logs in it, as in %s/access.log*",
                          lines->path, lines->path);
    }
    return REEVE_FAIL(error, "%s is damaged or cut short (%s); copy it again, or leave it out",
                      lines->path, cause ? cause : "its compressed data ends early");
}

/* libarchive ignores gzip's checksum. zlib verifies it, and passes other files on as they are. */
static la_ssize_t read_input(struct archive *archive, void *user, const void **data)
{
    reeve_lines *lines = user;
    *data = lines->input;
    int size = gzread(lines->file, lines->input, sizeof lines->input);
    int fault;
    gzerror(lines->file, &fault);
    if (fault == Z_ERRNO) {
        archive_set_error(archive, errno, "%s", strerror(errno));
    } else if (fault != Z_OK) {
        archive_set_error(archive, EILSEQ, "its compressed data %s",
                          fault == Z_BUF_ERROR ? "ends early" : "is not as it was written");
    }
    return fault == Z_OK ? size : -1;
}

static bool start(reeve_lines *lines, reeve_error *error)
{
    struct archive *archive = lines->archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    struct archive_entry *member;
    int result = archive_read_open(archive, lines, NULL, read_input, NULL);
    result = result == ARCHIVE_OK ? archive_read_next_header(archive, &member) : result;
    lines->ended = result == ARCHIVE_EOF;
    return result == ARCHIVE_OK || lines->ended || fail(lines, error);
}

reeve_lines *reeve_lines_open(const char *path, reeve_error *error)
{
    bool standard = strcmp(path, "-") == 0;
    int descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    gzFile file = gzdopen(descriptor, "r");
    if (!file) {
        reeve_error_set(error, "cannot read %s: %s; check its name and permissions", path,
                        strerror(errno));
        return NULL;
    }
    reeve_lines *lines = reeve_allocate(sizeof *lines);
    lines->path = standard ? "the standard input" : path;
    lines->file = file;
    if (!start(lines, error)) {
        reeve_lines_close(lines);
        return NULL;
    }
    return lines;
}

static bool fetch_block(reeve_lines *lines, reeve_error *error)
{
    const void *data;
    size_t size;
    la_int64_t offset;
    int result = archive_read_data_block(lines->archive, &data, &size, &offset);
    lines->ended = result == ARCHIVE_EOF;
    lines->block = result == ARCHIVE_OK ? (reeve_span){data, size} : REEVE_SPAN("");
    return result == ARCHIVE_OK || lines->ended || fail(lines, error);
}

/* A log that was truncated under its writer begins with a hole, which reads as NULs. */
static reeve_span hold(reeve_lines *lines, reeve_span piece)
{
    while (lines->held == 0 && piece.length > 0 && piece.data[0] == '\0') {
        piece = reeve_span_after(piece, 1);
    }
    size_t length = REEVE_MIN(piece.length, sizeof lines->holder - lines->held);
    memcpy(lines->holder + lines->held, piece.data, length);
    lines->held += length;
    return (reeve_span){lines->holder, lines->held};
}

static reeve_span tidy(reeve_span line)
{
    const reeve_span byte_order_mark = REEVE_SPAN("\xef\xbb\xbf");
    if (reeve_span_starts(line, byte_order_mark)) {
        line = reeve_span_after(line, byte_order_mark.length);
    }
    while (line.length > 0 && line.data[line.length - 1] == '\r') {
        line.length--;
    }
    return reeve_span_trim((reeve_span){line.data, REEVE_MIN(line.length, REEVE_LINE_MAX)});
}

static reeve_read check_last(const reeve_lines *lines, reeve_span line, reeve_error *error)
{
    if (lines->has_line_feeds || !reeve_span_contains(line, REEVE_SPAN("\r"))) {
        return REEVE_READ_ONE;
    }
    reeve_error_set(error, "the lines of %s end in CR alone; convert it with `tr '\\r' '\\n'`",
                    lines->path);
    return REEVE_READ_FAILED;
}

reeve_read reeve_lines_next(reeve_lines *lines, reeve_span *line, reeve_error *error)
{
    lines->held = 0;
    for (;;) {
        size_t available = lines->block.length;
        reeve_span piece = reeve_span_cut(&lines->block, '\n');
        bool whole = piece.length < available;
        if (available > 0 && (!whole || lines->held > 0 || piece.data[0] == '\0')) {
            piece = hold(lines, piece);
        }
        if (whole) {
            lines->has_line_feeds = true;
            *line = tidy(piece);
            return REEVE_READ_ONE;
        }
        if (lines->ended) {
            *line = tidy((reeve_span){lines->holder, lines->held});
            return lines->held > 0 ? check_last(lines, *line, error) : REEVE_READ_END;
        }
        if (!fetch_block(lines, error)) {
            return REEVE_READ_FAILED;
        }
    }
}

uint64_t reeve_lines_position(const reeve_lines *lines)
{
    return (uint64_t)REEVE_MAX(gzoffset(lines->file), 0);
}

void reeve_lines_close(reeve_lines *lines)
{
    if (lines) {
        archive_read_free(lines->archive);
        gzclose(lines->file);
        free(lines);
    }
}

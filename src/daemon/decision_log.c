#include "daemon/decision_log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/outcome_json.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/json.h"

#define LINE_START "{\"time\":\""

typedef struct {
    char text[NAME_MAX + sizeof REEVE_DECISION_LOG_OLD];
} old_name;

static old_name old_name_of(const reeve_decision_log *log)
{
    old_name name;
    snprintf(name.text, sizeof name.text, "%s" REEVE_DECISION_LOG_OLD, log->name);
    return name;
}

/* `owner` may be NULL. It may be a pipe, whose reader must not hold up the daemon. */
static int open_file(const reeve_decision_log *log, const reeve_account *owner)
{
    int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC;
    int file = openat(log->folder, log->name, flags | O_CREAT | O_EXCL, 0600);
    if (file >= 0 && owner && geteuid() == 0 && !reeve_file_give(file, owner, 0600)) {
        reeve_descriptor_close(&file);
    } else if (file < 0 && errno == EEXIST) {
        file = openat(log->folder, log->name, flags | O_NOFOLLOW);
    }
    return file;
}

bool reeve_decision_log_open(reeve_decision_log *log, const char *path, const reeve_account *owner,
                             reeve_error *error)
{
    reeve_decision_log fresh = REEVE_DECISION_LOG_NONE;
    if (path) {
        char copy[PATH_MAX];
        reeve_span_copy(reeve_span_of(path), copy, sizeof copy);
        reeve_span_copy(reeve_span_of(basename(copy)), fresh.name, sizeof fresh.name);
        fresh.folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
        fresh.file = fresh.folder < 0 ? -1 : open_file(&fresh, owner);
        if (fresh.file < 0) {
            reeve_decision_log_close(&fresh);
            return REEVE_FAIL(error,
                              "cannot open the decision log %s: %s; name a file, not a link, that "
                              "user %u can write",
                              path, strerror(errno), owner->user);
        }
    }
    reeve_decision_log_close(log);
    *log = fresh;
    return true;
}

void reeve_decision_log_close(reeve_decision_log *log)
{
    reeve_descriptor_close(&log->file);
    reeve_descriptor_close(&log->folder);
}

static bool rotate(reeve_decision_log *log, reeve_error *error)
{
    bool moved = renameat(log->folder, log->name, log->folder, old_name_of(log).text) == 0;
    int file = moved || errno == ENOENT ? open_file(log, NULL) : -1;
    log->is_overdue = file < 0;
    if (file < 0) {
        return REEVE_FAIL(error,
                          "cannot rotate the decision log, so it takes no more lines: %s; let user "
                          "%u write in its folder",
                          strerror(errno), geteuid());
    }
    close(log->file);
    log->file = file;
    return true;
}

static bool starts_before(const reeve_decision_log *log, const char *name, reeve_time time)
{
    char limit[REEVE_TIME_TEXT_SIZE];
    char line[sizeof LINE_START + sizeof limit] = "";
    int file = openat(log->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool is_ours = pread(file, line, sizeof line - 1, 0) == sizeof line - 1 &&
                   reeve_span_starts(reeve_span_of(line), REEVE_SPAN(LINE_START));
    reeve_descriptor_close(&file);
    return is_ours && strcmp(line + strlen(LINE_START), reeve_clock_format(time, limit)) < 0;
}

bool reeve_decision_log_expire(reeve_decision_log *log, reeve_time now, reeve_time retention,
                               reeve_error *error)
{
    struct stat status;
    if (fstat(log->file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return true;
    }
    log->is_overdue = false;
    bool is_current = !starts_before(log, log->name, now - retention / 2) || rotate(log, error);
    old_name old = old_name_of(log);
    if (starts_before(log, old.text, now - retention)) {
        unlinkat(log->folder, old.text, 0);
    }
    return is_current;
}

/* A line is written whole or not at all: a pipe takes this much at once, and a file is cut back. */
static bool write_line(int log, const reeve_outcome *outcome, const reeve_settings *settings)
{
    char line[PIPE_BUF];
    json_t *object = reeve_outcome_json(outcome, settings);
    size_t length = json_dumpb(object, line, sizeof line,
                               JSON_COMPACT | JSON_REAL_PRECISION(REEVE_JSON_DIGITS));
    json_decref(object);
    length = REEVE_MIN(length, sizeof line - 1);
    line[length++] = '\n';
    ssize_t written = write(log, line, length);
    if (written >= 0 && (size_t)written < length &&
        ftruncate(log, lseek(log, 0, SEEK_END) - written) == 0) {
        errno = ENOSPC;
    }
    return written == (ssize_t)length;
}

bool reeve_decision_log_write(reeve_decision_log *log, const reeve_sample *sample,
                              const reeve_settings *settings, reeve_error *error)
{
    bool is_full = lseek(log->file, 0, SEEK_END) >= REEVE_DECISION_LOG_BYTES_MAX;
    if ((is_full || log->is_overdue) && !rotate(log, error)) {
        return false;
    }
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        for (size_t i = 0; i < reeve_sample_count(sample, shelf); i++) {
            if (!write_line(log->file, &sample->kept[shelf][i], settings)) {
                return REEVE_FAIL(error,
                                  "cannot write the decision log: %s; check its disk or reader",
                                  strerror(errno));
            }
        }
    }
    return true;
}

#include "daemon/decision_log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "store/outcome_json.h"
#include "system/file.h"
#include "system/json.h"

bool reeve_decision_log_open(int *log, const char *path, const reeve_account *owner,
                             reeve_error *error)
{
    int file = -1;
    if (path) {
        /* It may be a pipe, whose reader must not hold up the daemon. */
        int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC;
        file = open(path, flags | O_CREAT | O_EXCL, 0600);
        if (file >= 0 && geteuid() == 0 && fchown(file, owner->user, owner->group) != 0) {
            reeve_descriptor_close(&file);
        } else if (file < 0 && errno == EEXIST) {
            file = open(path, flags | O_NOFOLLOW);
        }
        if (file < 0) {
            return REEVE_FAIL(error,
                              "cannot open the decision log %s: %s; name a file, not a link, that "
                              "user %u can write",
                              path, strerror(errno), owner->user);
        }
    }
    reeve_descriptor_close(log);
    *log = file;
    return true;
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

bool reeve_decision_log_write(int log, const reeve_sample *sample, const reeve_settings *settings,
                              reeve_error *error)
{
    for (reeve_shelf shelf = 0; shelf < REEVE_SHELVES; shelf++) {
        for (size_t i = 0; i < reeve_sample_count(sample, shelf); i++) {
            if (!write_line(log, &sample->kept[shelf][i], settings)) {
                return REEVE_FAIL(error,
                                  "cannot write the decision log: %s; check its disk or reader",
                                  strerror(errno));
            }
        }
    }
    return true;
}

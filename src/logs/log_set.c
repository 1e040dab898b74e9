#include "logs/log_set.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "logs/parser.h"
#include "system/memory.h"

/* What is no log is refused without being read to its end. */
enum {
    PREAMBLE_LINES_MAX = 100000,
    PREAMBLE_BYTES_MAX = 32 << 20
};

typedef struct {
    reeve_log_account account;
    struct stat file;
    reeve_lines *lines; /* NULL while it waits for its turn, and after its end */
    reeve_parser *parser;
    reeve_entry next;
    bool finished;
} log_file;

struct reeve_log_set {
    const reeve_pattern *given;
    log_file *logs;
    size_t count;
    log_file **queue; /* those with requests left, the next one last */
    size_t queued;
    bool started;
};

static const char *name_of(const log_file *log)
{
    return strcmp(log->account.path, "-") == 0 ? "the standard input" : log->account.path;
}

static const char *why_unreadable(const reeve_log_set *set, const char *line)
{
    if (strncmp(line, "\\xff\\xfe", 8) == 0 || strncmp(line, "\\xfe\\xff", 8) == 0) {
        return "it is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`";
    }
    if (strncmp(line, "PK\\x03\\x04", 10) == 0) {
        return "it is a zip archive; unpack it first";
    }
    if (strstr(line, "error]") || strstr(line, "notice]") || strstr(line, "warn]")) {
        return "it is an error log; name only access logs";
    }
    if (set->given) {
        return "it does not match --format; compare the two";
    }
    if (line[0] == '{') {
        return "its JSON lacks the time, client address, request or status under a usual key; "
               "give its nginx log_format with --format";
    }
    reeve_span rest = reeve_span_of(line);
    reeve_span client = reeve_span_cut(&rest, ' ');
    if (reeve_span_starts(rest, REEVE_SPAN("- - [")) &&
        !reeve_entry_set(&REEVE_ENTRY_BLANK, REEVE_FIELD_ADDRESS, client)) {
        return "its lines do not begin with an IP address; have the server log the client's "
               "(Apache: HostnameLookups Off; nginx: real_ip_header)";
    }
    return "it is no access log of a known format; give its nginx log_format with --format";
}

static bool refuse_as_unreadable(const reeve_log_set *set, const log_file *log, reeve_error *error)
{
    const reeve_skipped_line *first = &log->account.samples[0];
    return REEVE_FAIL(error, "no line of %s can be read (%llu tried): %s. Line %llu: %s",
                      name_of(log), (unsigned long long)log->account.skipped,
                      why_unreadable(set, first->text), (unsigned long long)first->number,
                      first->text);
}

static void skip(reeve_log_account *account, reeve_span line)
{
    if (account->skipped < REEVE_SKIPPED_SAMPLES) {
        reeve_skipped_line *sample = &account->samples[account->skipped];
        sample->number = account->lines;
        reeve_text_printable(line, sample->text, sizeof sample->text);
    }
    account->skipped++;
}

static void put_down(log_file *log)
{
    reeve_lines_close(log->lines);
    reeve_parser_free(log->parser);
    log->lines = NULL;
    log->parser = NULL;
}

static reeve_read advance(log_file *log, reeve_error *error)
{
    reeve_span line;
    reeve_read result;
    while ((result = reeve_lines_next(log->lines, &line, error)) == REEVE_READ_ONE) {
        log->account.lines++;
        log->account.bytes += line.length;
        reeve_line_sort sort = reeve_parser_read(log->parser, line, &log->next);
        if (sort == REEVE_LINE_REQUEST) {
            log->account.requests++;
            return result;
        }
        if (sort == REEVE_LINE_UNREADABLE) {
            skip(&log->account, line);
        }
        if (log->account.requests == 0 && (log->account.skipped >= PREAMBLE_LINES_MAX ||
                                           log->account.bytes >= PREAMBLE_BYTES_MAX)) {
            result = REEVE_READ_END;
            break;
        }
    }
    put_down(log);
    log->finished = true;
    return result;
}

static bool take_up(const reeve_log_set *set, log_file *log, reeve_error *error)
{
    log->account = (reeve_log_account){.path = log->account.path};
    log->lines = reeve_lines_open(log->account.path, error);
    if (!log->lines) {
        return false;
    }
    log->parser = reeve_parser_new(set->given);
    reeve_read result = advance(log, error);
    if (result == REEVE_READ_ONE) {
        log->account.format = reeve_parser_format(log->parser);
        log->account.first_time = log->next.time;
    }
    return result == REEVE_READ_ONE ||
           (result == REEVE_READ_END &&
            (log->account.skipped == 0 || refuse_as_unreadable(set, log, error)));
}

static bool holds(const reeve_log_set *set, const struct stat *file)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->logs[i].file.st_ino == file->st_ino && set->logs[i].file.st_dev == file->st_dev) {
            return true;
        }
    }
    return false;
}

static bool add(reeve_log_set *set, const char *path, reeve_error *error)
{
    struct stat file = {0};
    bool standard = strcmp(path, "-") == 0;
    if ((standard ? fstat(STDIN_FILENO, &file) : stat(path, &file)) == 0 && holds(set, &file)) {
        return true;
    }
    log_file *log = &set->logs[set->count++];
    *log = (log_file){.account.path = path, .file = file};
    if (!take_up(set, log, error)) {
        return false;
    }
    if (!log->finished) {
        set->queue[set->queued++] = log;
    }
    /* A year of rotated logs then needs the memory of one. */
    if (!standard && S_ISREG(file.st_mode)) {
        put_down(log);
    }
    return true;
}

/* Rotation numbers grow with age, so of two logs that begin together the later name goes first. */
static int compare_later_first(const void *a, const void *b)
{
    const log_file *first = *(log_file *const *)a;
    const log_file *second = *(log_file *const *)b;
    if (first->next.time != second->next.time) {
        return first->next.time > second->next.time ? -1 : 1;
    }
    return strverscmp(first->account.path, second->account.path);
}

reeve_log_set *reeve_log_set_open(char *const *paths, size_t count, const reeve_pattern *given,
                                  reeve_error *error)
{
    /* The logs of a thousand sites are all open at once. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    }
    reeve_log_set *set = reeve_allocate(sizeof *set);
    set->given = given;
    set->logs = reeve_allocate(count * sizeof *set->logs);
    set->queue = reeve_allocate(count * sizeof(log_file *));
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++) {
        sound = add(set, paths[i], error);
    }
    if (sound && set->queued == 0) {
        sound = REEVE_FAIL(error, "%s empty; name a log that holds requests",
                           set->count > 1 ? "all the logs are" : "the log is");
    }
    if (!sound) {
        reeve_log_set_close(set);
        return NULL;
    }
    qsort(set->queue, set->queued, sizeof(log_file *), compare_later_first);
    return set;
}

void reeve_log_set_close(reeve_log_set *set)
{
    if (set) {
        for (size_t i = 0; i < set->count; i++) {
            put_down(&set->logs[i]);
        }
        free(set->logs);
        free(set->queue);
        free(set);
    }
}

static void requeue_last(reeve_log_set *set)
{
    log_file **place = &set->queue[set->queued - 1];
    log_file *log = *place;
    if (log->finished) {
        set->queued--;
        return;
    }
    for (; place > set->queue && place[-1]->next.time < log->next.time; place--) {
        place[0] = place[-1];
    }
    *place = log;
}

reeve_read reeve_log_set_next(reeve_log_set *set, reeve_entry **entry, reeve_error *error)
{
    if (set->started && set->queued > 0) {
        if (advance(set->queue[set->queued - 1], error) == REEVE_READ_FAILED) {
            return REEVE_READ_FAILED;
        }
        requeue_last(set);
    }
    set->started = true;
    while (set->queued > 0 && !set->queue[set->queued - 1]->lines) {
        if (!take_up(set, set->queue[set->queued - 1], error)) {
            return REEVE_READ_FAILED;
        }
        requeue_last(set);
    }
    if (set->queued == 0) {
        return REEVE_READ_END;
    }
    *entry = &set->queue[set->queued - 1]->next;
    return REEVE_READ_ONE;
}

double reeve_log_set_progress(const reeve_log_set *set)
{
    double read = 0;
    double total = 0;
    for (const log_file *log = set->logs; log < set->logs + set->count; log++) {
        if (!S_ISREG(log->file.st_mode)) {
            return -1;
        }
        total += (double)log->file.st_size;
        read += log->finished ? (double)log->file.st_size
                : log->lines  ? (double)reeve_lines_position(log->lines)
                              : 0;
    }
    return read < total ? read / total : 1;
}

const reeve_log_account *reeve_log_set_account(const reeve_log_set *set, size_t index)
{
    return index < set->count ? &set->logs[index].account : NULL;
}

static bool are_alike(const reeve_log_account *a, const reeve_log_account *b)
{
    return a->first_time == b->first_time && a->requests == b->requests && a->requests > 1 &&
           a->bytes == b->bytes;
}

const char *reeve_log_set_find_copy(const reeve_log_set *set, const char **original)
{
    for (const log_file *log = set->logs; log < set->logs + set->count; log++) {
        for (const log_file *other = set->logs; other < log; other++) {
            if (are_alike(&log->account, &other->account)) {
                *original = other->account.path;
                return log->account.path;
            }
        }
    }
    return NULL;
}

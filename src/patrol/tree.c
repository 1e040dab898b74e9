#include "patrol/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "system/clock.h"

enum {
    ENTRIES_MAX = 1000000,
    PATHS_SIZE_MAX = 128 << 20, /* bytes of all keys */
    DEPTH_MAX = 128,            /* each level holds a descriptor */
    KEY_SIZE = (DEPTH_MAX + 2) * REEVE_PRINTABLE_SIZE(NAME_MAX),
    READ_SIZE = 128 * 1024,
    OWNER_OFFSET = sizeof "f 0644 " - 1,
    OPEN_FLAGS = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC
};

typedef struct {
    reeve_tree *tree;
    const reeve_texts *ignore;
    reeve_time deadline;
    size_t paths_size;
    char key[KEY_SIZE];
    char buffer[READ_SIZE];
} walk;

size_t reeve_tree_key(reeve_span path, char *key, size_t size)
{
    size_t used = 0;
    for (;;) {
        size_t length = path.length;
        reeve_span part = reeve_span_cut(&path, '\\');
        used += strlen(reeve_text_printable(part, key + used, size - used));
        if (part.length == length || used + sizeof "\\x5c" > size) {
            return used;
        }
        used += (size_t)sprintf(key + used, "\\x5c");
    }
}

/* A wildcard hides no folder's contents, or a folder named x.jpg could hide anything. */
static reeve_ignoring match(const char *pattern, const char *key, bool is_folder)
{
    char bare[PATH_MAX];
    size_t length = strlen(pattern);
    bool folders_only = length > 1 && pattern[length - 1] == '/';
    reeve_span_copy((reeve_span){pattern, length - folders_only}, bare, sizeof bare);
    const char *last_slash = strrchr(bare, '/');
    const char *name = strrchr(key, '/');
    const char *anchored = bare + (bare[0] == '/' ? 1 : strncmp(bare, "./", 2) == 0 ? 2 : 0);
    if ((folders_only && !is_folder) ||
        fnmatch(anchored, last_slash || !name ? key : name + 1, 0) != 0) {
        return REEVE_IGNORE_NOTHING;
    }
    bool is_wild = strpbrk(last_slash ? last_slash : bare, "*?[") != NULL;
    bool matches_all_below = last_slash && bare[strlen(bare) - 1] == '*';
    return is_wild && !folders_only && !matches_all_below ? REEVE_IGNORE_ENTRY
                                                          : REEVE_IGNORE_SUBTREE;
}

reeve_ignoring reeve_tree_ignores(const reeve_texts *patterns, const char *key, bool is_folder)
{
    reeve_ignoring most = REEVE_IGNORE_NOTHING;
    for (size_t i = 0; i < patterns->count; i++) {
        reeve_ignoring ignoring = match(patterns->items[i], key, is_folder);
        most = REEVE_MAX(most, ignoring);
    }
    return most;
}

bool reeve_entry_parse(const json_t *value, reeve_entry *entry)
{
    const char *text = json_string_value(value);
    const char *gap =
        json_string_length(value) > OWNER_OFFSET ? strchr(text + OWNER_OFFSET, ' ') : NULL;
    if (gap) {
        reeve_span owner = {text + OWNER_OFFSET, (size_t)(gap - text - OWNER_OFFSET)};
        *entry = (reeve_entry){text[0], (unsigned)strtoul(text + 2, NULL, 8), owner, gap + 1};
    }
    return gap != NULL;
}

bool reeve_entry_is_folder(const reeve_entry *entry)
{
    return entry->type == REEVE_ENTRY_FOLDER || entry->type == REEVE_ENTRY_EMPTY_FOLDER ||
           entry->type == REEVE_ENTRY_CLOSED_FOLDER;
}

static void record(walk *w, char type, const struct stat *status, const char *digest)
{
    char entry[128];
    snprintf(entry, sizeof entry, "%c %04o %u:%u %s", type, status->st_mode & ALLPERMS,
             status->st_uid, status->st_gid, digest);
    w->paths_size += strlen(w->key);
    json_object_set_new_nocheck(w->tree->survey, *w->key ? w->key : ".",
                                json_string_nocheck(entry));
}

static bool has_room(const walk *w)
{
    return json_object_size(w->tree->survey) <= ENTRIES_MAX && w->paths_size <= PATHS_SIZE_MAX;
}

static void note_unread(walk *w, const char *cause)
{
    if (w->tree->unread++ == 0) {
        char name[256];
        reeve_text_printable(reeve_span_of(w->key), name, sizeof name);
        reeve_error_set(&w->tree->first_unread, "%s: %s", name, cause);
    }
}

/* NULL, or why it failed. The name may have been given to something else since it was looked at. */
static const char *digest_file(walk *w, int file, struct stat *status, reeve_digest *digest)
{
    if (file < 0 || fstat(file, status) != 0) {
        return strerror(errno);
    }
    if (!S_ISREG(status->st_mode)) {
        return "it was replaced during the probe";
    }
    reeve_digest_begin();
    off_t total = 0;
    ssize_t count;
    do {
        if (reeve_clock_steady() >= w->deadline) {
            return "the `timeout` is nearly over";
        }
        count = read(file, w->buffer, READ_SIZE);
        if (count < 0) {
            return strerror(errno);
        }
        reeve_digest_add((reeve_span){w->buffer, (size_t)count});
        total += count;
    } while (count == READ_SIZE || (count > 0 && total != status->st_size));
    *digest = reeve_digest_end();
    return NULL;
}

static void survey_file(walk *w, int folder, const char *name, struct stat *status)
{
    int file = openat(folder, name, OPEN_FLAGS);
    if (file < 0 && errno == ENOENT) {
        return;
    }
    reeve_digest digest = {""};
    const char *failure = digest_file(w, file, status, &digest);
    if (failure) {
        note_unread(w, failure);
    }
    record(w, REEVE_ENTRY_FILE, status, digest.text);
    if (file >= 0) {
        close(file);
    }
}

static void survey_link(walk *w, int folder, const char *name, const struct stat *status)
{
    ssize_t length = readlinkat(folder, name, w->buffer, READ_SIZE);
    reeve_digest digest = {""};
    if (length < 0) {
        note_unread(w, strerror(errno));
    } else {
        digest = reeve_digest_of((reeve_span){w->buffer, (size_t)length});
    }
    record(w, REEVE_ENTRY_LINK, status, digest.text);
}

static char survey_folder(walk *w, int folder, int depth);

/* False if the entry is there but cannot be looked at. */
static bool survey_entry(walk *w, int folder, const char *name, int depth)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return errno == ENOENT;
    }
    reeve_ignoring ignoring = reeve_tree_ignores(w->ignore, w->key, S_ISDIR(status.st_mode));
    if (S_ISDIR(status.st_mode) && ignoring != REEVE_IGNORE_SUBTREE) {
        char type = survey_folder(w, openat(folder, name, OPEN_FLAGS | O_DIRECTORY), depth + 1);
        if (ignoring == REEVE_IGNORE_NOTHING || type == REEVE_ENTRY_CLOSED_FOLDER) {
            record(w, type, &status, "");
        }
    } else if (ignoring != REEVE_IGNORE_NOTHING) {
        return true;
    } else if (S_ISREG(status.st_mode)) {
        survey_file(w, folder, name, &status);
    } else if (S_ISLNK(status.st_mode)) {
        survey_link(w, folder, name, &status);
    } else {
        record(w, REEVE_ENTRY_SPECIAL, &status, "");
    }
    return true;
}

static char survey_listing(walk *w, DIR *listing, int depth)
{
    size_t length = strlen(w->key);
    size_t start = length + (length > 0);
    char type = REEVE_ENTRY_EMPTY_FOLDER;
    while (has_room(w)) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            return errno == 0 ? type : REEVE_ENTRY_CLOSED_FOLDER;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) {
            continue;
        }
        type = REEVE_ENTRY_FOLDER;
        w->key[length] = '/';
        reeve_tree_key(reeve_span_of(entry->d_name), w->key + start, KEY_SIZE - start);
        bool seen = survey_entry(w, dirfd(listing), entry->d_name, depth);
        w->key[length] = '\0';
        if (!seen) {
            return REEVE_ENTRY_CLOSED_FOLDER;
        }
    }
    return type;
}

/* Closes the descriptor, which may be -1 with errno set, and returns the folder's type. */
static char survey_folder(walk *w, int folder, int depth)
{
    DIR *listing = folder >= 0 && depth <= DEPTH_MAX ? fdopendir(folder) : NULL;
    char type = listing ? survey_listing(w, listing, depth) : REEVE_ENTRY_CLOSED_FOLDER;
    if (type == REEVE_ENTRY_CLOSED_FOLDER) {
        note_unread(w, depth > DEPTH_MAX ? "folders are nested too deeply" : strerror(errno));
    }
    if (listing) {
        closedir(listing);
    } else if (folder >= 0) {
        close(folder);
    }
    return type;
}

bool reeve_tree_survey(const char *root, const reeve_texts *ignore, reeve_time patience,
                       reeve_tree *tree, reeve_error *error)
{
    *tree = (reeve_tree){.survey = json_object()};
    struct stat status;
    int folder = stat(root, &status) == 0 ? open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        return REEVE_FAIL(error, "cannot open %s: %s; check `path` and `user`", root,
                          strerror(errno));
    }
    reeve_pool pool = {0};
    walk *w = reeve_pool_allocate(&pool, sizeof *w);
    w->tree = tree;
    w->ignore = ignore;
    w->deadline = reeve_clock_steady() + patience;
    record(w, survey_folder(w, folder, 0), &status, "");
    bool fits = has_room(w);
    reeve_pool_free(&pool);
    return fits ||
           REEVE_FAIL(error,
                      "%s has over %d entries or %d MiB of paths; split it or `ignore` a part",
                      root, ENTRIES_MAX, PATHS_SIZE_MAX >> 20);
}

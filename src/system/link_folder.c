/* The module is built with this file too, so it uses nothing else of src/system. */
#include "system/link_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 100,
    LOCK_RETRY_MICROSECONDS = 10000
};

static bool is_name(const char *text)
{
    return strspn(text, "0123456789abcdef") == REEVE_LINK_NAME_LENGTH &&
           text[REEVE_LINK_NAME_LENGTH] == '\0';
}

static int is_inner(const struct dirent *entry)
{
    return is_name(entry->d_name);
}

static int is_foreign(const struct dirent *entry)
{
    return !is_inner(entry) && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* -1 if it cannot be listed. If the first of them is an inner folder, `first` gets its name. */
static int count_entries(int folder, int (*counts)(const struct dirent *), reeve_link_name *first)
{
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, counts, alphasort);
    if (count > 0 && is_inner(entries[0])) {
        memcpy(first->text, entries[0]->d_name, sizeof first->text);
    }
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    return count;
}

bool reeve_link_folder_find(int folder, reeve_link_name *name)
{
    int count = count_entries(folder, is_inner, name);
    errno = count == 0 ? ENOENT : errno;
    return count > 0;
}

bool reeve_link_folder_is_dedicated(int folder)
{
    struct stat status;
    return fstat(folder, &status) == 0 && !(status.st_mode & S_ISVTX) &&
           count_entries(folder, is_foreign, &(reeve_link_name){0}) == 0;
}

int reeve_link_folder_open(const char *path)
{
    int outer = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (outer < 0) {
        return -1;
    }
    reeve_link_name name;
    int inner = reeve_link_folder_find(outer, &name)
                    ? openat(outer, name.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                    : -1;
    close(outer);
    return inner;
}

static bool make(int folder, reeve_link_name *name)
{
    if (!is_name(name->text)) {
        uint8_t bytes[REEVE_LINK_NAME_LENGTH / 2];
        randombytes_buf(bytes, sizeof bytes);
        sodium_bin2hex(name->text, sizeof name->text, bytes, sizeof bytes);
    }
    return mkdirat(folder, name->text, REEVE_LINK_INNER_MODE) == 0;
}

int reeve_link_folder_enter(int folder, reeve_link_name *name)
{
    /* Both may start at once, but nginx must not wait long for a daemon that is stuck. */
    for (int i = 0; i < LOCK_TRIES && flock(folder, LOCK_EX | LOCK_NB) != 0; i++) {
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    bool exists = reeve_link_folder_find(folder, name) || make(folder, name);
    flock(folder, LOCK_UN);
    return exists ? openat(folder, name->text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                  : -1;
}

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

bool reeve_link_folder_find(int folder, reeve_link_name *name)
{
    struct dirent **entries;
    int count = scandirat(folder, ".", &entries, NULL, alphasort);
    if (count < 0) {
        return false;
    }
    bool found = false;
    for (int i = 0; i < count; i++) {
        if (!found && is_name(entries[i]->d_name)) {
            memcpy(name->text, entries[i]->d_name, sizeof name->text);
            found = true;
        }
        free(entries[i]);
    }
    free(entries);
    errno = ENOENT;
    return found;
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

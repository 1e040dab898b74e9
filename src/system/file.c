#include "system/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A parent that cannot be made shows in the error of the last step. */
static bool make_with_parents(const char *path, mode_t mode)
{
    char parent[PATH_MAX];
    reeve_span_copy(reeve_span_of(path), parent, sizeof parent);
    int failure = 0;
    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash > parent && !failure && mkdir(parent, 0755) != 0 && errno != EEXIST) {
            failure = errno;
        }
        *slash = '/';
    }
    if (mkdir(path, mode) == 0 || errno == EEXIST) {
        return true;
    }
    errno = failure ? failure : errno;
    return false;
}

static bool is_empty(const char *path)
{
    DIR *listing = opendir(path);
    if (!listing) {
        return false;
    }
    const struct dirent *entry;
    do {
        entry = readdir(listing);
    } while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    closedir(listing);
    return !entry;
}

int reeve_folder_open(const char *path, const char *role, const reeve_account *owner, mode_t mode,
                      reeve_error *error)
{
    int folder =
        make_with_parents(path, mode) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    struct stat status;
    if (folder < 0 || faccessat(folder, ".", W_OK, AT_EACCESS) != 0 ||
        fstat(folder, &status) != 0) {
        reeve_error_set(error, "cannot use the %s %s: %s; name a folder that you can write to",
                        role, path, strerror(errno));
    } else if (!(status.st_mode & S_ISVTX) && (geteuid() == 0 || geteuid() == status.st_uid) &&
               is_empty(path)) {
        if (reeve_file_give(folder, owner, mode)) {
            return folder;
        }
        reeve_error_set(error, "cannot give the %s %s to user %u and group %u: %s; chown it", role,
                        path, owner->user, owner->group, strerror(errno));
    } else if (status.st_mode & S_IWOTH) {
        reeve_error_set(error, "every user can write to the %s %s; name a folder of its own", role,
                        path);
    } else {
        return folder;
    }
    reeve_descriptor_close(&folder);
    return -1;
}

static bool write_all(int file, reeve_span content)
{
    while (content.length > 0) {
        ssize_t written = write(file, content.data, content.length);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        content = reeve_span_after(content, (size_t)REEVE_MAX(written, 0));
    }
    return true;
}

bool reeve_file_replace(int folder, const char *name, reeve_span content, mode_t mode,
                        const reeve_account *owner)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.new", name) >= (int)sizeof draft) {
        errno = ENAMETOOLONG;
        return false;
    }
    unlinkat(folder, draft, 0);
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) {
        return false;
    }
    bool written = (!owner || fchown(file, owner->user, owner->group) == 0) &&
                   fchmod(file, mode) == 0 && write_all(file, content);
    if (close(file) == 0 && written && renameat(folder, draft, folder, name) == 0) {
        return true;
    }
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

bool reeve_file_give(int file, const reeve_account *owner, mode_t mode)
{
    return fchown(file, owner->user, owner->group) == 0 && fchmod(file, mode) == 0;
}

void reeve_descriptor_close(int *descriptor)
{
    if (*descriptor >= 0) {
        int cause = errno;
        close(*descriptor);
        *descriptor = -1;
        errno = cause;
    }
}

bool reeve_folder_lacks(int folder, const char *name)
{
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT;
}

#include "patrol/baselines.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/file.h"

typedef struct {
    char text[REEVE_DIGEST_LENGTH + sizeof ".candidate"];
} file_name;

static file_name name_with(const reeve_digest *name, const char *suffix)
{
    file_name full;
    snprintf(full.text, sizeof full.text, "%s%s", name->text, suffix);
    return full;
}

static bool fail(const char *verb, reeve_error *error)
{
    return REEVE_FAIL(error, "cannot %s the baseline: %s; check the state folder's disk", verb,
                      strerror(errno));
}

int reeve_baselines_open(const char *state, reeve_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" REEVE_BASELINES_FOLDER, state);
    int folder = mkdir(path, S_IRWXU) == 0 || errno == EEXIST
                     ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                     : -1;
    struct stat status;
    if (folder < 0) {
        reeve_error_set(error, "cannot open %s: %s; start as the user who made it", path,
                        strerror(errno));
    } else if (fstat(folder, &status) != 0 || status.st_uid != geteuid() ||
               status.st_mode & (S_IWGRP | S_IWOTH)) {
        reeve_error_set(error,
                        "another user can change the baselines in %s; chown -R it to user %u and "
                        "chmod it to 700",
                        path, geteuid());
        close(folder);
        folder = -1;
    }
    return folder;
}

bool reeve_baselines_lock(int folder, const char *component, reeve_error *error)
{
    reeve_digest name = reeve_digest_of(reeve_span_of(component));
    int file = openat(folder, name_with(&name, ".lock").text, O_RDWR | O_CREAT | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    return (file >= 0 && flock(file, LOCK_EX) == 0) || fail("lock", error);
}

reeve_baseline reeve_baseline_of_page(int folder, const char *component, const char *url)
{
    reeve_digest_begin();
    reeve_digest_add_text(component);
    reeve_digest_add_text(url);
    return (reeve_baseline){folder, reeve_digest_end()};
}

reeve_baseline reeve_baseline_of_files(int folder, const char *path)
{
    return (reeve_baseline){folder, reeve_digest_of(reeve_span_of(path))};
}

bool reeve_baseline_exists(const reeve_baseline *baseline, struct timespec *written)
{
    struct stat status;
    if (fstatat(baseline->folder, baseline->name.text, &status, 0) != 0) {
        return false;
    }
    if (written) {
        *written = status.st_mtim;
    }
    return true;
}

bool reeve_baseline_read(const reeve_baseline *baseline, reeve_span *content, reeve_error *error)
{
    *content = (reeve_span){0};
    int file = openat(baseline->folder, baseline->name.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || fail("read", error);
    }
    off_t size = lseek(file, 0, SEEK_END);
    const char *bytes = size == 0 ? "" : mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0);
    *content = (reeve_span){bytes, (size_t)size};
    bool is_read = bytes != MAP_FAILED || fail("read", error);
    close(file);
    return is_read;
}

bool reeve_baseline_propose(const reeve_baseline *baseline, reeve_span content, reeve_error *error)
{
    return reeve_file_replace(baseline->folder, name_with(&baseline->name, ".candidate").text,
                              content, S_IRUSR | S_IWUSR, NULL) ||
           fail("write", error);
}

void reeve_baseline_withdraw(const reeve_baseline *baseline)
{
    unlinkat(baseline->folder, name_with(&baseline->name, ".candidate").text, 0);
}

bool reeve_baseline_accept(const reeve_baseline *baseline, reeve_error *error)
{
    int folder = baseline->folder;
    file_name candidate = name_with(&baseline->name, ".candidate");
    int file = openat(folder, candidate.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || fail("replace", error);
    }
    bool accepted =
        (fsync(file) == 0 && renameat(folder, candidate.text, folder, baseline->name.text) == 0 &&
         fsync(folder) == 0) ||
        fail("replace", error);
    close(file);
    return accepted;
}

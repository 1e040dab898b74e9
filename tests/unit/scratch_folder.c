#include "scratch_folder.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "test.h"

static char folder[PATH_MAX];

int scratch_folder_enter(void **state)
{
    (void)state;
    umask(022);
    snprintf(folder, sizeof folder, "/tmp/reeve-XXXXXX");
    return !mkdtemp(folder) || chmod(folder, 0755) != 0 || chdir(folder) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int scratch_remove(const char *path)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int scratch_folder_leave(void **state)
{
    (void)state;
    return chdir("/") != 0 || scratch_remove(folder) != 0;
}

const char *scratch_folder(void)
{
    return folder;
}

void scratch_write(const char *path, const char *content)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0755);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(content, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

#include "scratch_file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test.h"

const char *scratch_file(reeve_span contents)
{
    static int file = -1;
    static char path[32];
    if (file >= 0) {
        close(file);
    }
    file = memfd_create("scratch", MFD_CLOEXEC);
    assert_int_equal(write(file, contents.data, contents.length), contents.length);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

/* A temporary folder that is the working directory for the length of one test. */
#pragma once

int scratch_folder_enter(void **state);
int scratch_folder_leave(void **state);

#define TEST_IN_FOLDER(name) \
    cmocka_unit_test_setup_teardown(name, scratch_folder_enter, scratch_folder_leave)

/* Absolute. */
const char *scratch_folder(void);

/* Creates or replaces a file, and the folders above it. */
void scratch_write(const char *path, const char *content);

/* Removes any folder with all that it holds, and returns 0 if it could. */
int scratch_remove(const char *path);

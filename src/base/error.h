/* One line for the user that names what went wrong and how to cure it. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[1024];
} reeve_error;

void reeve_error_set(reeve_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the error and is false, for `return REEVE_FAIL(error, ...)`. */
#define REEVE_FAIL(error, ...) (reeve_error_set(error, __VA_ARGS__), false)

/* Allocation of bounded sizes, for a program that cannot go on without them. */
#pragma once

#include <stddef.h>

/* Zeroed memory, to be freed. Running out of it ends the program with a message. */
void *reeve_allocate(size_t size) __attribute__((malloc, returns_nonnull));

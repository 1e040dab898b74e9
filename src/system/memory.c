#include "system/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *reeve_allocate(size_t size)
{
    void *memory = calloc(1, size > 0 ? size : 1);
    if (!memory) {
        fputs("portreeve: out of memory; raise the limit on this process\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

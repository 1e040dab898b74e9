#include "logs/huge.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "system/memory.h"

void *reeve_allocate_huge(size_t size)
{
    char *memory = reeve_allocate(size);
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    madvise(memory - into_page, size + into_page, MADV_HUGEPAGE);
    return memory;
}

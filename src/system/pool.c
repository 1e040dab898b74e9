#include "system/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "system/memory.h"

struct reeve_pool_block {
    struct reeve_pool_block *older;
    max_align_t bytes[];
};

void *reeve_pool_allocate(reeve_pool *pool, size_t size)
{
    struct reeve_pool_block *block = reeve_allocate(sizeof *block + size);
    block->older = pool->newest;
    pool->newest = block;
    return block->bytes;
}

void *reeve_pool_append(reeve_pool *pool, void *list, size_t item_size)
{
    REEVE_LIST(char) any;
    memcpy(&any, list, sizeof any);
    if (any.count == 0) {
        any.items = reeve_pool_allocate(pool, item_size);
    } else if ((any.count & (any.count - 1)) == 0) {
        size_t used = any.count * item_size;
        any.items = memcpy(reeve_pool_allocate(pool, 2 * used), any.items, used);
    }
    char *item = any.items + any.count++ * item_size;
    memcpy(list, &any, sizeof any);
    return memset(item, 0, item_size);
}

char *reeve_pool_copy(reeve_pool *pool, reeve_span span)
{
    char *text = reeve_pool_allocate(pool, span.length + 1);
    reeve_span_copy(span, text, span.length + 1);
    return text;
}

char *reeve_pool_format(reeve_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = reeve_pool_allocate(pool, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void reeve_pool_free(reeve_pool *pool)
{
    while (pool->newest) {
        struct reeve_pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}

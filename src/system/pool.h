/* Memory that is freed all at once. Running out of it ends the program with a message. */
#pragma once

#include "base/span.h"

/* Starts zeroed. */
typedef struct {
    struct reeve_pool_block *newest;
} reeve_pool;

/* Starts zeroed, and grows by REEVE_LIST_ADD alone. */
#define REEVE_LIST(type)         \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
    }

/* Appends a zeroed item and yields its address. Earlier items may move. */
#define REEVE_LIST_ADD(pool, list) \
    ((__typeof__((list)->items))reeve_pool_append(pool, list, sizeof *(list)->items))

void *reeve_pool_allocate(reeve_pool *pool, size_t size);
void *reeve_pool_append(reeve_pool *pool, void *list, size_t item_size);
char *reeve_pool_copy(reeve_pool *pool, reeve_span span);
char *reeve_pool_format(reeve_pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void reeve_pool_free(reeve_pool *pool);

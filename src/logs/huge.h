/* Memory for tables that are read all over. */
#pragma once

#include <stddef.h>

/* As reeve_allocate, but on huge pages where the kernel has them, which spares most TLB misses. */
void *reeve_allocate_huge(size_t size) __attribute__((malloc, returns_nonnull));

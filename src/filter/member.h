/* Describes the members of a table's values, for code that walks them by name or by type. */
#pragma once

#include <stddef.h>

typedef enum {
    REEVE_MEMBER_PLAIN,
    REEVE_MEMBER_TIME,  /* a reeve_time, or 0 */
    REEVE_MEMBER_SECOND /* a reeve_second, or 0 */
} reeve_member_type;

typedef struct {
    const char *name; /* NULL ends a list */
    size_t offset, size;
    reeve_member_type type;
} reeve_value_member;

#define REEVE_MEMBER(owner, member, type)                                                      \
    {                                                                                          \
#member, offsetof(owner, member), sizeof(((owner *)NULL)->member), REEVE_MEMBER_##type \
    }

/* The tables and members of reeve_knowledge that are saved, under names that outlast releases. */
#pragma once

#include "filter/knowledge.h"
#include "filter/member.h"

typedef struct {
    const char *name;
    size_t view; /* where its reeve_table lies in the trainer */
    const reeve_value_member *members;
} reeve_saved_table;

/* Ends with a table without a name. */
extern const reeve_saved_table reeve_saved_tables[];

static inline const reeve_table *reeve_saved_table_in(const reeve_trainer *trainer,
                                                      const reeve_saved_table *table)
{
    return (const reeve_table *)((const char *)trainer + table->view);
}

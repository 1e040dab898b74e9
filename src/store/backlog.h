/* The notifications that wait for one channel: in memory, and in the store whenever that works. */
#pragma once

#include "store/db.h"

enum {
    REEVE_BACKLOG_SIZE = 256
};

typedef struct {
    const char *channel;
    size_t count;
    struct {
        int64_t id; /* rises */
        json_t *message;
    } entries[REEVE_BACKLOG_SIZE];
    int64_t last_id, last_saved_id;
    bool is_unsaved;
} reeve_backlog;

/* Into a backlog that has its channel and nothing else. The caller finishes the run. */
void reeve_backlog_load(reeve_backlog *backlog, reeve_db *db);

/* Never waits or fails: while the store is busy or full, a later call catches up. */
void reeve_backlog_save(reeve_backlog *backlog, reeve_db *db);

/* A full backlog drops its oldest but the first, which may be on its way. */
void reeve_backlog_add(reeve_backlog *backlog, json_t *message);
void reeve_backlog_remove_first(reeve_backlog *backlog);
void reeve_backlog_clear(reeve_backlog *backlog);

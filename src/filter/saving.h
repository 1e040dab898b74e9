/*
 * The form in which the trainer's knowledge is saved. It begins with a list of its parts, so that a
 * release with other structs still finds each member by its name.
 */
#pragma once

#include "filter/trainer.h"

enum {
    REEVE_SAVED_PARTS_MAX = 128
};

/* The layout of these two never changes. */
typedef struct {
    char name[52];     /* "TABLE", "TABLE.MEMBER" or "learner"; empty past the last part */
    uint32_t offset;   /* in the saved bytes, or for a member in its table's values */
    uint32_t size;     /* for a table, of one value */
    uint32_t capacity; /* of a table */
} reeve_saved_part;

typedef struct {
    uint8_t checksum[16]; /* of all that follows it, keyed */
    uint64_t format;
    reeve_time time; /* up to which it has learnt */
    reeve_saved_part parts[REEVE_SAVED_PARTS_MAX];
} reeve_saved_header;

typedef enum {
    REEVE_LOADED_NOTHING,     /* the bytes are damaged, or signed with another secret */
    REEVE_LOADED_BUT_LEARNER, /* that is of another kind or format, so relearn */
    REEVE_LOADED_ALL
} reeve_loaded;

/* reeve_trainer_restore in steps: load, retrace each outcome since the save, and resume. */
reeve_loaded reeve_trainer_load(reeve_trainer *trainer, reeve_span saved);
void reeve_trainer_retrace(reeve_trainer *trainer, const reeve_outcome *outcome);
void reeve_trainer_resume(reeve_trainer *trainer, reeve_time now);

/* After the clock was set by `step`: moves each remembered time along with it. */
void reeve_trainer_follow_clock(reeve_trainer *trainer, reeve_time step);

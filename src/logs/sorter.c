#include "logs/sorter.h"

#include <stdlib.h>

#include "system/memory.h"

/* The older half of a window is handed on, so a line may be out of place by half of one. */
enum {
    WINDOW_LINES = 32768,
    WINDOW_BYTES = 32 << 20,
    USUAL_TEXT_BYTES = 400 /* room of this size is used again */
};

typedef struct {
    reeve_entry entry;
    size_t capacity;
    char texts[];
} entry_copy;

typedef struct {
    reeve_time time;
    uint64_t serial;
    entry_copy *copy;
} place;

struct reeve_sorter {
    reeve_log_set *logs;
    uint64_t serial;
    reeve_time last_read;
    bool ended, disorderly;
    size_t bytes;
    size_t next, due, count; /* places from `next` to `due` are handed on; past `count`, spare */
    place places[WINDOW_LINES];
};

reeve_sorter *reeve_sorter_new(reeve_log_set *logs)
{
    reeve_sorter *sorter = reeve_allocate(sizeof *sorter);
    sorter->logs = logs;
    return sorter;
}

void reeve_sorter_free(reeve_sorter *sorter)
{
    for (size_t i = 0; i < WINDOW_LINES; i++) {
        free(sorter->places[i].copy);
    }
    free(sorter);
}

static void hold(reeve_sorter *sorter, const reeve_entry *entry)
{
    place *held = &sorter->places[sorter->count++];
    size_t capacity = REEVE_MAX(reeve_entry_text_length(entry), USUAL_TEXT_BYTES);
    if (!held->copy || capacity > USUAL_TEXT_BYTES) {
        free(held->copy);
        held->copy = reeve_allocate(sizeof *held->copy + capacity);
        held->copy->capacity = capacity;
    }
    reeve_entry_copy(entry, &held->copy->entry, held->copy->texts);
    held->time = entry->time;
    held->serial = sorter->serial++;
    sorter->bytes += capacity;
}

static void drop_handed_on(reeve_sorter *sorter)
{
    for (place *done = sorter->places; done < sorter->places + sorter->due; done++) {
        sorter->bytes -= done->copy->capacity;
        if (done->copy->capacity > USUAL_TEXT_BYTES) {
            free(done->copy);
            done->copy = NULL;
        }
    }
    sorter->count -= sorter->due;
    for (size_t i = 0; i < sorter->count; i++) {
        entry_copy *spare = sorter->places[i].copy;
        sorter->places[i] = sorter->places[sorter->due + i];
        sorter->places[sorter->due + i].copy = spare;
    }
    sorter->next = sorter->due = 0;
}

static int compare_places(const void *a, const void *b)
{
    const place *first = a;
    const place *second = b;
    if (first->time != second->time) {
        return first->time < second->time ? -1 : 1;
    }
    return first->serial < second->serial ? -1 : 1;
}

static reeve_read read_one(reeve_sorter *sorter, reeve_entry **entry, reeve_error *error)
{
    reeve_read result = reeve_log_set_next(sorter->logs, entry, error);
    sorter->ended = result != REEVE_READ_ONE;
    if (!sorter->ended) {
        sorter->disorderly |= (*entry)->time < sorter->last_read;
        sorter->last_read = (*entry)->time;
    }
    return result;
}

/* Logs that filled a window in order are not copied, until a line is out of place. */
static bool seems_sorted(const reeve_sorter *sorter)
{
    return !sorter->disorderly && sorter->serial >= WINDOW_LINES;
}

static bool refill(reeve_sorter *sorter, reeve_error *error)
{
    drop_handed_on(sorter);
    reeve_read result = REEVE_READ_ONE;
    while (!sorter->ended && !seems_sorted(sorter) && sorter->count < WINDOW_LINES &&
           sorter->bytes < WINDOW_BYTES) {
        reeve_entry *entry;
        result = read_one(sorter, &entry, error);
        if (result == REEVE_READ_ONE) {
            hold(sorter, entry);
        }
    }
    if (sorter->disorderly) {
        qsort(sorter->places, sorter->count, sizeof(place), compare_places);
    }
    sorter->due = (sorter->count + 1) / 2;
    return result != REEVE_READ_FAILED;
}

reeve_read reeve_sorter_next(reeve_sorter *sorter, reeve_entry **entry, reeve_error *error)
{
    if (sorter->next == sorter->due && !refill(sorter, error)) {
        return REEVE_READ_FAILED;
    }
    if (sorter->count == 0) {
        return sorter->ended ? REEVE_READ_END : read_one(sorter, entry, error);
    }
    *entry = &sorter->places[sorter->next++].copy->entry;
    return REEVE_READ_ONE;
}
